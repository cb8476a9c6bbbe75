"""Refusing work that no node could ever run, which Ray would keep waiting without a word."""

from collections.abc import Mapping, Sequence

import psutil

from study.components.resources import GIB, Resources
from study.config.catalog import build
from study.config.schema import Config
from study.errors import InputError
from study.execution import ray_internals
from study.execution.task import demand_of

Amounts = Mapping[str, float]
"""By Ray's names: CPU, GPU, and memory in bytes."""


def amounts_of(demand: Resources) -> Amounts:
    return {"CPU": demand.cpus, "GPU": demand.gpus, "memory": round(demand.memory * GIB)}


def is_met(wanted: Amounts, nodes: Sequence[Amounts]) -> bool:
    return any(all(node.get(name, 0) >= amount for name, amount in wanted.items()) for node in nodes)


def refuse_unmet(demand: Resources, nodes: Sequence[Amounts], who: str) -> None:
    if not is_met(wanted := amounts_of(demand), nodes):
        kinds = "; ".join(sorted(set(map(_in_words, nodes))))
        raise InputError(
            f"{who} needs {_in_words(wanted)} on one node, and no node has that ({kinds}). "
            "Lower its demand, or run it on a cluster with such a node."
        )


def _in_words(amounts: Amounts) -> str:
    cpus, gpus, memory = (amounts.get(name, 0) for name in ("CPU", "GPU", "memory"))
    return f"{cpus:g} × CPU, {gpus:g} × GPU" + (f", {memory / GIB:.4g} GiB" if memory else "")


def this_machine() -> Amounts:
    memory = psutil.virtual_memory().total
    return {"CPU": ray_internals.usable_cores(), "GPU": ray_internals.gpu_count(), "memory": memory}


def demands(config: Config) -> dict[str, Resources]:
    """By name, for the parts that need something other than one CPU."""
    found = {
        f"the {section} {values['name']}": demand_of(build(section, values, config.loader))
        for section, values in config.parts
    }
    return {name: demand for name, demand in found.items() if demand != Resources()}
