"""What a study's search itself has to say: its objective, its space and how it spent its trials."""

import math
import shlex
from collections.abc import Iterator
from typing import Any

from study.components.domain import Choices, Range
from study.config.axis import Axis, stored_axes
from study.metrics.description import MetricDescription
from study.results.findings import Finding
from study.results.phrases import counted, lead, listed, plain, with_interval
from study.search.objective import TIME
from study.search.record import NO_METHOD, StudyRecord
from study.search.trial import Trial

EDGE = 0.02
"""The share of a range, at either end, that counts as its edge."""
FURTHER_TRIALS = 30
"""What the command for a wider range adds to the study."""
UNEQUAL = 1.5
"""The ratio of two contestants' budgets from which they count as unequal."""
PARTS = {"method": "methods", "recognizer": "recognisers"}


def search_findings(record: StudyRecord) -> Iterator[Finding]:
    if record.best:
        yield from _objective(record, record.best)
    if record.result:
        yield from _super_resolution(record)
        yield from _contributions(record.result.contributions)
    for section in PARTS:
        yield from _budgets(record, section)
    for revision in record.revisions:
        changes = "; ".join(revision["changes"])
        yield Finding("revision", f"The search was revised before trial {revision['trial']}: {changes}.")
    if record.is_exhausted:
        text = f"The space is exhausted after {counted(len(record.trials), 'trial')}"
        yield Finding("exhausted", f"{text}: no setting is left that can work and can change the score.")
    if record.best:
        yield from _edges(record, record.best)


def pipeline_of_trial(record: StudyRecord, trial: Trial) -> str:
    method, recognizer = record.part(trial), record.part(trial, "recognizer")
    return (
        f"{method} with {recognizer}"
        if record.uses_method(trial)
        else f"{recognizer} on the camera's own frames"
    )


def measure(metric: MetricDescription, value: float) -> str:
    """`rate 91.2%`, or `psnr 24.1`."""
    return f"{metric.name} {metric.show(value)}{'%' if metric.is_share else ''}"


def _constraints(record: StudyRecord) -> str:
    signs, constraints = {"min": "≥", "max": "≤"}, record.objective.constraints
    return listed(
        [f"{name} {signs[end]} {x:g}" for name, ends in constraints.items() for end, x in ends.items()]
    )


def none_meets_constraints(record: StudyRecord) -> str:
    """For a study with complete trials and no winner."""
    nearest = record.objective.ranked(record.trials)[0]
    values = listed([f"{name} {plain(nearest.metrics[name])}" for name in record.objective.constraints])
    return (
        f"There is no winner: no trial has {_constraints(record)}. The nearest is trial {nearest.number}, "
        f"with {values}. Loosen search.constraints or raise search.trials: the trials so far are kept."
    )


def _objective(record: StudyRecord, best: Trial) -> Iterator[Finding]:
    objective = record.objective
    first = objective.metrics[0]
    rule = f"the {'highest' if first.higher_is_better else 'lowest'} {first.name}"
    values = listed([measure(metric, best.metrics[metric.name]) for metric in objective.metrics])
    if front := record.front:
        numbers = [str(trial.number) for trial in front]
        numbers[10:] = [f"{len(front) - 10} more"] if len(front) > 10 else []
        yield Finding(
            "front",
            f"The Pareto front of {listed(objective.names)} has {counted(len(front), 'trial')}: "
            f"{listed(numbers)}. The winner is the one with {rule}, the first objective: {values} on "
            "validation. To take another, add --trial NUMBER to fsr export.",
        )
    elif objective.names != ["rate"]:
        yield Finding("objective", f"The winner is the trial with {rule}: {values} on validation.")
    if objective.constraints:
        complete = objective.ranked(record.trials)
        kept = f"{sum(objective.meets(trial.metrics) for trial in complete)} of {len(complete)}"
        yield Finding(
            "constraints", f"{kept} trials have {_constraints(record)} on validation, and could win."
        )
        score = record.result.score if record.result else {}
        tested = {name: score[name] for name in objective.constraints if score.get(name) is not None}
        if not objective.meets(tested):
            values = listed([f"{name} {plain(value)}" for name, value in tested.items()])
            yield Finding(
                "constraints", f"On the test probes the winner breaks a constraint: {values}.", True
            )
    if TIME.name in objective.reads:
        text = "The search goes by measured time, which varies with the machine and its load"
        yield Finding("time", f"{text}, so running it again gives other trials.", True)


def _super_resolution(record: StudyRecord) -> Iterator[Finding]:
    card = record.result
    if card and (rival := next((name for name in card.rival_trials if name in card.comparisons), None)):
        leaders = {name: record.trials[card.rival_trials[name]] for name in ("with_sr", "without_sr")}
        sides = [
            f"trial {trial.number}, {pipeline_of_trial(record, trial)}, with "
            f"{with_interval(card.scores[rival] if name == rival else card.score)}"
            for name, trial in leaders.items()
        ]
        found = card.comparisons[rival]
        latest = record.super_resolution_leaders.get(rival, leaders[rival]).number
        since = f" Trial {latest} has since done better than trial {leaders[rival].number} on validation."
        yield Finding(
            "super_resolution",
            f"On the test probes, the best pipeline with super-resolution is {sides[0]}; the best without is "
            f"{sides[1]}. The winner leads the other by {lead(found)}: {found['verdict']}."
            + (since if latest != leaders[rival].number else ""),
        )


def _contributions(rows: list[dict[str, Any]]) -> Iterator[Finding]:
    def choice(row: dict[str, Any]) -> str:
        return f"{row['key']}={plain(row['value'])} instead of {plain(row['instead_of'])}"

    unclear = [row for row in rows if row["verdict"] not in ("better", "worse")]
    clauses = [f"{choice(row)} gave {lead(row)}" for row in rows if row not in unclear]
    if unclear:
        small = listed([f"{choice(row)} ({100 * row['difference']:+.1f})" for row in unclear])
        clauses.append(f"no clear difference came from {small}")
    if clauses:
        opening = "What each choice contributed to the test rate, with the others as the winner has them"
        yield Finding("contributions", f"{opening}: {'; '.join(clauses)}.")


def _budgets(record: StudyRecord, section: str) -> Iterator[Finding]:
    groups = record.by_part(section)
    listing = record.config["search"]["space"].get(f"{section}.name", {}).get("choices", [])
    budgets = {name: len(groups.get(name, ())) for name in (*listing, *groups) if name != NO_METHOD}
    if len(budgets) < 2 or not record.trials:
        return
    if record.result and (absent := [name for name, count in budgets.items() if not count]):
        text = "had no trial: the budget ran out first, or no setting can work on these faces."
        yield Finding("budgets", f"{listed(absent)} {text}", True)
    tuned = {axis.owner for axis in record.axes if axis.section == section}
    counts = [count for name, count in budgets.items() if count and name in tuned]
    is_short = bool(counts) and min(counts) < record.config["search"].get("minimum", 10)
    is_unequal = bool(counts) and max(counts) >= UNEQUAL * min(counts)
    if (is_short or is_unequal) and not record.is_exhausted:
        spent = listed([f"{count} for {name}" for name, count in budgets.items() if count])
        fault = "too small to tune each" if is_short else "unequal, since the leaders get more"
        remedy = "fsr compare" if section == "method" else "A study for each"
        text = (
            f"The order of the {PARTS[section]} is no ranking: their budgets of trials, {spent}, are {fault}."
        )
        yield Finding("budgets", f"{text} {remedy} gives them equal budgets.", is_short)


def _edges(record: StudyRecord, best: Trial) -> Iterator[Finding]:
    for axis in stored_axes(record.config, record.config["search"]["space"]):
        if not (axis.applies(best.params) and (edge := _edge_of(axis, value := best.params[axis.key]))):
            continue
        further = _further(axis, edge, record.definition.get("limits", {}).get(axis.name, {}))
        if further is None:
            continue
        key = f"search.space.{axis.name}"
        change = f"{key}.{'low' if edge == 'lower' else 'high'}={further}"
        if isinstance(axis.domain, Choices):
            change = f"{key}={[*axis.ends, further]}"
        trials = f"search.trials={len(record.trials) + FURTHER_TRIALS}"
        command = shlex.join(["fsr", "sweep", f"--study={record.name}", change, trials, *record.place])
        yield Finding(
            "edge",
            f"{axis.name} = {plain(value)} is at the {edge} edge of its range, {min(axis.ends):g} to "
            f"{max(axis.ends):g}. A wider range may do better, and keeps the trials so far: {command}",
            True,
        )


def _edge_of(axis: Axis, value: Any) -> str | None:
    """`lower` or `upper`, if `value` is at that end. Of two choices, either is no news."""
    if not axis.is_numeric or len(set(axis.ends)) < (2 if axis.is_range else 3):
        return None
    if type(value) not in (int, float) or not min(axis.ends) <= value <= max(axis.ends):
        return None  # the range has been narrowed since
    low, high, place = map(
        math.log if axis.is_logarithmic else float, (min(axis.ends), max(axis.ends), value)
    )
    reach = EDGE * (high - low) if axis.is_range else 0
    return "lower" if place - low <= reach else "upper" if high - place <= reach else None


def _further(axis: Axis, edge: str, limits: dict[str, Any]) -> float | None:
    """An end that adds half the range, within the parameter's `limits`; None if it can go no further."""
    sign, closed, open_ = (-1, "ge", "gt") if edge == "lower" else (1, "le", "lt")
    low, high = min(axis.ends), max(axis.ends)
    end = low if edge == "lower" else high
    reach = abs(end * (high / low) ** (sign / 2) - end) if axis.is_logarithmic else (high - low) / 2
    if not limits and edge == "lower" and low >= 0:  # format 1 stored no limits
        limits = {"gt": 0}
    room = min(
        abs(limits.get(closed, sign * math.inf) - end), 0.9 * abs(limits.get(open_, sign * math.inf) - end)
    )
    step = (axis.domain.step if isinstance(axis.domain, Range) else None) or limits.get("whole")
    if step:
        further = float(f"{end + sign * step * min(math.ceil(reach / step), (room + 1e-9) // step):.12g}")
    else:
        further = limits[closed] if reach >= room and closed in limits else end + sign * min(reach, room)
        further = float(f"{further:.6g}")
    return None if math.isclose(further, end) else int(further) if further == int(further) else further
