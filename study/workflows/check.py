"""The contract check of a config's parts, or of one class."""

from collections.abc import Sequence
from pathlib import Path

from study.components.base import Component
from study.components.loader import Loader
from study.config.catalog import KINDS, import_part
from study.config.reading import Source, read_config
from study.errors import InputError
from study.evaluation.contract import Promise, check_parts


def check(target: Source, overrides: Sequence[str]) -> list[Promise]:
    """`target` is a config, or a class as `module:Class`, which is then tried alone on the `orl` preset."""
    if not (isinstance(target, str) and ":" in target and not Path(target).exists()):
        return check_parts(read_config(target, overrides))
    kind = import_part("part", target, Component, Loader(Path.cwd()))
    section = next((section for section, (_, base) in KINDS.items() if issubclass(kind, base)), None)
    if not section:
        raise InputError(f"{target} is no method, recogniser, metric or degradation")
    naming = f"metrics=['{target}']" if section == "metrics" else f"{section}.name={target}"
    config = read_config("orl", ["method.name=bicubic", naming, *overrides])
    return check_parts(config, only=target)
