"""What a comparison found, and what a reader must know of it, in sentences."""

from collections import Counter
from collections.abc import Iterator
from math import comb
from typing import Any

from study.config.design import Design
from study.evaluation.controls import controls
from study.evaluation.statistics import LEVEL
from study.metrics.description import RATE
from study.results.compared.cameras import camera_labels, described, varying
from study.results.compared.cells import Cell
from study.results.compared.outcomes import Outcome
from study.results.findings import BASELINE, Finding
from study.results.phrases import counted, listed, with_interval
from study.search.objective import Objective

ABOVE_BASELINE, BELOW_BEST = "∗", "†"


def comparison_findings(
    design: Design, columns: list[list[Cell]], marked: list[list[dict[str, Any]]], failures: dict[str, str]
) -> list[Finding]:
    """`marked` has the summary and marks of each cell in `columns`."""
    outcomes = [one for cells in columns for cell in cells for one in cell.outcomes]
    return [
        Finding("answer", _answer(marked)),
        Finding("scope", _scope(design, columns, outcomes)),
        *_marks(columns),
        *_controls(columns),
        *_caveats(outcomes),
        *_failures(design, outcomes, failures),
    ]


def _answer(marked: list[list[dict[str, Any]]]) -> str:
    leaders = [[cell for cell in cells if cell["is_best"]] for cells in marked]
    clear = sum(
        len(best) == 1 and all(c["is_best"] or c["is_control"] or c["below_best"] for c in cells)
        for best, cells in zip(leaders, marked, strict=True)
    )
    if len(methods := {c["method"] for cells in marked for c in cells if not c["is_control"]}) == 1:
        rates = [with_interval(best[0]) for best in leaders]
        labels = camera_labels([best[0]["camera"] for best in leaders])
        found = [f"{rate} at {label}" for rate, label in zip(rates, labels, strict=True)]
        return f"{methods.pop()} recognises {'; '.join(found)}."
    if len(marked) == 1:
        names = [cell["method"] for cell in leaders[0]]
        verb = "has" if len(names) == 1 else "share"
        opening = f"{listed(names)} {verb} the best rate, {with_interval(leaders[0][0])}"
        close = [c["method"] for c in marked[0] if not (c["is_best"] or c["is_control"] or c["below_best"])]
        if clear:
            return f"{opening}, clearly above every other method."
        return f"{opening}, not clearly above {listed(close, 'or')}." if close else f"{opening}."
    (first, most), *others = Counter(cell["method"] for best in leaders for cell in best).most_common()
    wins = [f"{first} has the best rate under {most} of {len(marked)} cameras"]
    wins += [f"{name} under {count}" for name, count in others]
    if not clear:
        return f"{listed(wins)}. Under no camera is the best clearly above every other method."
    return f"{listed(wins)}. Under {counted(clear, 'camera')} the best is clearly above every other method."


def _scope(design: Design, columns: list[list[Cell]], outcomes: list[Outcome]) -> str:
    trials = max(one.trials for one in outcomes)
    fewer = dict.fromkeys(
        c.method for cells in columns for c in cells if any(o.trials < trials for o in c.outcomes)
    )
    budget = counted(trials, "trial") + (
        f" ({listed(list(fewer))}: fewer, with less to search)" if fewer else ""
    )
    people = max(int(cells[0].pooled[1].max()) + 1 for cells in columns)
    recognizers = listed(sorted({one.recognizer for one in outcomes}), "or")
    shared = [key for key in ("scale", "psf_sigma", "noise", "frames") if key not in varying(design.cameras)]
    return (
        f"Each method was tuned{_aim(outcomes[0].objective)} on validation probes with {budget}, for each "
        f"camera and seed, and its winner scored on test probes of {counted(people, 'person', 'people')}. "
        f"Figures are means over {counted(len(design.seeds), 'seed')}, and intervals are 95% over people. "
        f"Recogniser: {recognizers}; prior from {outcomes[0].prior}"
        f"{'; ' if shared else ''}{described(design.cameras[0], shared)}."
    )


def _aim(objective: Objective) -> str:
    """Empty for the rate alone."""
    if objective.names == [RATE] and not objective.constraints:
        return ""
    bounds = [
        f"{name} at {'least' if end == 'min' else 'most'} {x:g}"
        for name, own in objective.constraints.items()
        for end, x in own.items()
    ]
    return f" for {objective.names[0]}" + (f" ({listed(bounds)})" if bounds else "")


def _marks(columns: list[list[Cell]]) -> Iterator[Finding]:
    pairs = sum(comb(len(cells), 2) for cells in columns)
    yield Finding(
        "marks",
        f"Bold: a camera's best method; {BELOW_BEST} clearly below it; {ABOVE_BASELINE} clearly above "
        f"{BASELINE} (paired over people, p < {LEVEL} after Holm's correction for all "
        f"{counted(pairs, 'comparison')}).",
    )
    people = max(int(cells[0].pooled[1].max()) + 1 for cells in columns)
    if pairs * 2.0 ** (1 - people) >= LEVEL:
        text = f"With {counted(people, 'person', 'people')} and {pairs:,} comparisons, no mark is possible"
        yield Finding("people", f"{text}, however large a lead is. Use more people, or compare less.", True)


def _controls(columns: list[list[Cell]]) -> Iterator[Finding]:
    if names := dict.fromkeys(cell.method for cells in columns for cell in cells if not cell.outcomes):
        meanings = "; ".join(f"{name}: {controls()[name].meaning}" for name in names)
        yield Finding(
            "controls", f"Controls ({meanings}) use the tuned recogniser that suits each best on validation."
        )


def _caveats(outcomes: list[Outcome]) -> Iterator[Finding]:
    warnings: dict[str, list[Finding]] = {}
    for one in outcomes:  # each topic as the first study to raise it words it
        for topic in {found.topic for found in one.caveats if found.is_warning} - {*warnings, "people"}:
            warnings[topic] = [found for found in one.caveats if found.is_warning and found.topic == topic]
    yield from (found for topic in sorted(warnings) for found in warnings[topic])
    if unused := sum(not one.uses_method for one in outcomes):
        yield Finding(
            "method",
            f"In {unused} of {counted(len(outcomes), 'study', 'studies')} recognition is from the camera's "
            "own frames, and the method only makes the pictures. "
            "To compare the methods' rates, set recognizer.train_on=method.",
            True,
        )
    if looks := sum(one.is_second_look for one in outcomes):
        yield Finding(
            "second_look",
            f"{counted(looks, 'study', 'studies')} scored another winner on the same test probes before "
            "getting more trials. If that result led you to go on, this one is flattered.",
            True,
        )
    if any(one.learns_prior and one.prior == "the gallery" for one in outcomes):
        yield Finding(
            "prior",
            "Methods that learn have seen the same people's gallery images. "
            "For people whom they have never seen, set protocol.prior=strangers.",
        )


def _failures(design: Design, outcomes: list[Outcome], failures: dict[str, str]) -> Iterator[Finding]:
    if failed := {one.winner.study: one.failed_trials for one in outcomes if one.failed_trials}:
        worst = max(failed, key=failed.__getitem__)
        text = f"{counted(sum(failed.values()), 'trial')} failed, and count towards the budgets"
        yield Finding("failed_trials", f"{text}; {worst} has the most, {failed[worst]}.", True)
    for method in design.methods:
        names = (design.study_name(*study) for study in design.studies if study[0] == method)
        if own := [name for name in names if name in failures]:
            reason = failures[own[0]].partition("\n")[0]
            text = (
                f"{method} has empty cells, for lack of a result in {counted(len(own), 'study', 'studies')}"
            )
            yield Finding("failure", f"{text}. {own[0]}: {reason}", True)
