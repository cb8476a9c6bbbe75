"""An unpacked study's own folder, and the rule that its code runs only when a command names it."""

from collections.abc import Iterable
from pathlib import Path
from shlex import quote
from typing import Any

from study.config.overrides import parse_overrides
from study.config.yaml_text import render
from study.errors import InputError
from study.files import write_whole
from study.search.record import StudyRecord
from study.tracking.experiments import STUDY_TAG
from study.tracking.tracker import UNPACKED_TAG
from study.workflows.packs.sources import own_parts
from study.workspace import Workspace

CODE_FOLDER = "packed.code"
"""A module's name is split at its dots, so none leads into this folder from one above it."""
CONFIG, REQUIREMENTS, FILES_FOLDER = "config.yaml", "requirements.txt", "packed.files"


def write_config(record: StudyRecord, workspace: Workspace) -> None:
    """The config that extends the study. Its code's folder is for the user to add."""
    config = {key: value for key, value in record.config.items() if key != "method_folder"}
    write_whole(workspace.unpacked(record.id) / CONFIG, render(config).encode(), private=True)


def check_trusted(tags: dict[str, str], config: Any, overrides: Iterable[str], workspace: Workspace) -> None:
    """Without a `method_folder`, a pack's config would choose what to import from the current folder."""
    if UNPACKED_TAG not in tags or (config | dict(parse_overrides(overrides))).get("method_folder"):
        return
    if names := own_parts(config):
        folder = workspace.unpacked(tags[STUDY_TAG]) / CODE_FOLDER
        raise InputError(
            f"this study came from a pack, and would run its code ({', '.join(names)}) with all your rights. "
            f"Read the code; if you trust it, add {trusting(folder)}"
        )


def trusting(folder: Path) -> str:
    return quote(f"method_folder={folder}")
