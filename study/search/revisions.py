"""Changes to the search of a study that already has trials.

A revision is stored with the study's definition as `trial`, the number of the first trial that it governs;
`before`, the revisable keys as they were; and `changes`, in words.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from study.search.trial import Trial

if TYPE_CHECKING:
    from study.config.axis import Axis

REVISABLE = ("space", "constraints", "minimum", "starts")
"""The keys of `search` that may change."""
MARK = "@"

Revision = dict[str, Any]


def all_axes(config: dict[str, Any], revisions: list[Revision], trials: list[Trial]) -> "list[Axis]":
    """Every axis that the study has had, wide enough for all of its trials."""
    from study.config.axis import stored_axes  # listing the studies does without pydantic

    current = stored_axes(config, config["search"]["space"])
    if not revisions:
        return current
    earlier = [axis for one in reversed(revisions) for axis in stored_axes(config, one["before"]["space"])]
    contests = {axis.section for axis in current + earlier if axis.owner is None}
    axes: dict[tuple[str, str | None], Axis] = {}
    for axis in current + earlier:
        is_contested = bool(axis.owner) and axis.section in contests
        axes.setdefault((axis.key, axis.owner), replace(axis, contested=is_contested))
    return [
        axis.including(trial.params[axis.key] for trial in trials if axis.applies(trial.params))
        for axis in axes.values()
    ]


def stored_names(space: dict[str, Any], revisions: list[Revision]) -> dict[str, str]:
    """New names for the axes that Optuna would refuse to see changed: `method.name@1` after revision 1."""

    def kind(entry: dict[str, Any]) -> Any:
        return entry.get("choices", bool(entry.get("log")))

    spaces, names, last = [*(one["before"]["space"] for one in revisions), space], {}, dict[str, Any]()
    for number, entries in enumerate(spaces):
        for name, entry in entries.items():
            if last.get(name, kind(entry)) != kind(entry):
                names[name] = f"{name}{MARK}{number}"
            last[name] = kind(entry)
    return names
