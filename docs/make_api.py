"""Prints docs/api.md from the signatures and docstrings in the source; `make docs` saves it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import griffe

import study

OPENING = """\
# Python API

Every public name of `study`, and the types that they take and give. [Commands](commands.md#python) shows
them in use.

```python
import study

result = study.sweep("orl", "search.trials=12")
print(result.scores)
```

`config` is a preset's name, a YAML file or a dict, `overrides` are `KEY=VALUE` strings, and a `Place` is a
path. `Arrays` is a dict of numeric numpy arrays. `make docs` generates this page from the source.
"""
GIVEN = [
    "dashboards.compared.result.Comparison",
    "dashboards.report.Report",
    "study.workflows.reproduce.Reproduction",
    "study.evaluation.contract.Promise",
    "study.workflows.packs.pack.Packed",
    "study.workflows.packs.unpack.Unpacked",
]
FOR_PARTS = [
    "study.components.base.Component",
    "study.metrics.base.AnyMetric",
    "study.components.base.Setting",
    "fsr_core.camera.Camera",
    "study.metrics.base.Probes",
    "study.metrics.pairs.Pairs",
]
INTERNAL = {
    "stages",
    "declared_parameters",
    "at",
    "assumed",
    "describe",
    "order",
    "on_request",
    "of",
    "figures",
}
INTERNAL |= {
    "scorecard",
    "table",
    "loader",
    "prior",
    "fitted",
    "self_test",
    "largest",
    "capture",
    "digitise",
    "adapted",
}


def signature(function: Any) -> str:
    return (
        function.signature(return_type=True)
        .replace("(self, ", "(")
        .replace("(self)", "()")
        .replace("cls, ", "")
    )


def text(named: Any) -> str:
    return named.docstring.value if named.docstring else ""


def is_shown(member: Any) -> bool:
    """A method without a docstring, or an attribute without a type, only overrides one of the base class."""
    is_described = member.docstring or (member.is_attribute and member.annotation)
    return bool(is_described) and member.name[0] != "_" and member.name not in INTERNAL


def row(member: Any) -> str:
    note = " ".join(text(member).split())
    if member.is_function:
        head, note = signature(member), "Required. " * ("abstractmethod" in member.labels) + note
    else:
        has_default = member.value is not None and not str(member.value).lower().startswith("field(")
        head = f"{member.name}: {member.annotation}" + f" = {member.value}" * has_default
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{head}`", note)) + " |"


def entry(named: Any, known: set[str]) -> Iterator[str]:
    yield f"### {named.name}"
    if named.is_function:
        yield f"```python\n{signature(named)}\n```"
    bases = [base for base in map(str, named.bases) if base in known] if named.is_class else []
    yield " ".join([*(f"Extends [{base}](#{base.lower()})." for base in bases), text(named)]).strip()
    if rows := [row(member) for member in named.members.values() if is_shown(member)]:
        yield "\n".join(["| Member | |", "| --- | --- |", *rows])


def page() -> str:
    loader = griffe.GriffeLoader(search_paths=[Path(__file__).parents[1]])
    for package in ("study", "dashboards", "fsr_core"):
        loader.load(package)
    source = loader.modules_collection
    public = [source["study"][name].final_target for name in sorted(study.__all__)]
    functions = [one for one in public if one.module.path == "study.api"]
    results = [source["study"][name].final_target for name in ("Result", "Model", "InputError", "Stopped")]
    parts = [one for one in public if one not in functions + results]
    sections = {
        "Functions": sorted(functions, key=lambda one: one.lineno),
        "What they give or raise": [*results, *map(source.__getitem__, GIVEN)],
        "Your own parts": parts,
        "What parts share and are given": list(map(source.__getitem__, FOR_PARTS)),
    }
    known = {one.name for own in sections.values() for one in own}
    blocks = [OPENING.strip()]
    for title, own in sections.items():
        blocks += [f"## {title}", *(block for one in own for block in entry(one, known) if block)]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    print(page(), end="")
