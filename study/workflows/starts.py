"""The settings that a search tries before its sampler is asked."""

from typing import TYPE_CHECKING

from study.config.axis import Axis, Params, stored_axes
from study.config.messages import BadKey
from study.config.parameter_name import ParameterName
from study.search.grid import Grid
from study.search.record import StudyRecord
from study.search.revisions import Revision

if TYPE_CHECKING:
    from study.workflows.plan import Plan


def first_starts(plan: "Plan") -> list[Params]:
    """The config's own values, then `search.starts`, then each contestant that those lack, untuned."""
    contests = [axis for axis in plan.axes if axis.owner is None]
    own = {axis.key: axis.nearest(getattr(plan.config, axis.section)["name"]) for axis in contests}
    given = [own | start for start in plan.config.search.starts if _has_searched_parts(plan, start)]
    others = [
        own | {axis.key: name}
        for axis in contests
        for name in axis.ends
        if all(start[axis.key] != name for start in (own, *given))
    ]
    portfolio = filter(plan.is_feasible, (_nearest_start(plan, start) for start in given))
    return _ready(plan, [plan.nearest(own), *portfolio, *map(plan.nearest, others)])


def _has_searched_parts(plan: "Plan", start: Params) -> bool:
    names = {ParameterName.parse(key).section: name for key, name in start.items() if key.endswith(".name")}
    return all(name in plan.config.contestants(section) for section, name in names.items())


def _nearest_start(plan: "Plan", start: Params) -> Params:
    """A start may have been written for other data or another space: what is not searched is left out."""
    names = {key: value for key, value in start.items() if key.endswith(".name")}
    for key in start:
        section, parameter, _ = ParameterName.parse(key)
        if parameter not in getattr(plan.candidate(names).config, section):
            raise BadKey("search.starts", f"{key} is not a parameter of that start's {section}")
    return plan.nearest(start)


def revised_starts(plan: "Plan", record: StudyRecord, revision: Revision) -> list[Params]:
    """What is left of the first starts, each new contestant, and the best trial with each new value."""
    earlier = record.trials[: revision["trial"]]
    tried = {(f"{part}.name", record.part(t, part)) for t in earlier for part in ("method", "recognizer")}
    starts = [
        start
        for place, start in enumerate(plan.starts)
        if place >= len(earlier) or any(k.endswith(".name") and (k, v) not in tried for k, v in start.items())
    ]
    before = {
        (axis.key, axis.owner): axis for axis in stored_axes(record.config, revision["before"]["space"])
    }
    ranked = plan.objective.ranked(earlier)
    for axis in plan.axes:
        if (old := before.get((axis.key, axis.owner))) and axis.owner:
            leaders = (t.params for t in ranked if axis.applies(t.params))
            if best := next((one for one in leaders if _has_searched_parts(plan, one)), None):
                moved = (plan.nearest(best | {axis.key: value}) for value in _new_values(axis, old))
                starts += _ready(plan, list(filter(plan.is_feasible, moved)))
    return starts


def _new_values(axis: Axis, old: Axis) -> list:
    """Added choices, and the ends to which a range was widened."""
    if axis.is_range and old.is_range:
        return [end for end in axis.ends if not min(old.ends) <= end <= max(old.ends)]
    return [value for value in axis.ends if not old.holds(value)]


def _ready(plan: "Plan", starts: list[Params]) -> list[Params]:
    if plan.config.search.sampler == "grid":
        starts = list(map(Grid(plan.axes).nearest, starts))
    return list(map(plan.space.reduced, starts))
