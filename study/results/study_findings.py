"""What a study found, in sentences."""

import math
from collections.abc import Iterator

from study.evaluation.scorecard import Scorecard
from study.metrics.description import PICTURE_QUALITY, RATE
from study.results.findings import BASELINE, Finding, against_others, caveats, pipeline_of, worse_pictures
from study.results.phrases import counted, lead, listed, percent, with_interval
from study.results.search_findings import none_meets_constraints, pipeline_of_trial, search_findings
from study.results.verification import verification_findings
from study.search.record import StudyRecord


def study_findings(record: StudyRecord) -> list[Finding]:
    findings = [Finding("answer", _answer(record))]
    if card := record.result:
        findings += [
            *caveats(card, "test probe"),
            *_tuning(card, record.objective.names[0]),
            *_second_look(card),
        ]
        findings += worse_pictures(card, _best_with_good_pictures(record, card))
        findings += verification_findings(card)
    return [*findings, *search_findings(record)]


def _answer(record: StudyRecord) -> str:
    if not (best := record.best):
        if not record.trials:
            return "No trial has finished yet."
        if record.counts["complete"]:
            return none_meets_constraints(record)
        return f"There is no winner: of {counted(len(record.trials), 'trial')}, none is complete."
    if card := record.result:
        opening = f"Trial {best.number}, {pipeline_of(card)}, wins"
        return (
            f"{opening} and recognises {with_interval(card.score)} of the test probes{against_others(card)}."
        )
    rate = with_interval(best.metrics)
    opening = f"Trial {best.number}, {pipeline_of_trial(record, best)}, leads with {rate} on validation"
    if earlier := record.last_scorecard:
        return (
            f"{opening}; the study is unfinished, and only its earlier winner, trial {earlier.winner}, "
            f"has been scored on test, with {with_interval(earlier.score)}."
        )
    return f"{opening}; the study is unfinished, so nothing has been scored on test."


def _tuning(card: Scorecard, objective: str) -> Iterator[Finding]:
    """The winner against its own method and recogniser untuned, and never against another contestant."""
    found = card.comparisons
    if not (whole := found.get(card.untuned or "")):
        return
    effects = {"better": "made a real difference", "worse": "did harm"}
    aimed = card.differences[str(card.untuned)].get(objective, whole)
    effect = effects.get(aimed["verdict"], "made no clear difference")
    text = f"Tuning {effect}: {lead(whole)} over the same pipeline untuned."
    if aimed is not whole and objective != RATE:
        gain = f"{'+' * (aimed['difference'] >= 0)}{card.metric(objective).show(aimed['difference'])}"
        text = f"Tuning {effect} in {objective}: {gain} over the same pipeline untuned."
        text += f" In rate it gave {lead(whole)}."
    if "defaults" in found and card.untuned != "defaults" and card.uses_method:
        text += f" Tuning the method alone gave {lead(found['defaults'])}."
    yield Finding("tuning", text)


def _second_look(card: Scorecard) -> Iterator[Finding]:
    if earlier := card.earlier_winners:
        look = "a second look" if len(earlier) == 1 else f"look number {len(earlier) + 1}"
        trials = f"{'trial' if len(earlier) == 1 else 'trials'} {listed(list(map(str, earlier)))}"
        yield Finding(
            "second_look",
            f"This is {look} at the test probes: before the study was extended, they scored {trials}. "
            "If that result led you to go on, this one is flattered.",
            True,
        )


def _best_with_good_pictures(record: StudyRecord, card: Scorecard) -> str:
    """A study of format 1 has bicubic's score on test only."""
    floor = card.validation.get(BASELINE, card.scores[BASELINE]).get(PICTURE_QUALITY) or math.inf
    for trial in record.objective.ranked(record.trials):
        if (quality := trial.metrics.get(PICTURE_QUALITY, -math.inf)) >= floor:
            return (
                f"The best trial whose pictures are at least as good is trial {trial.number}, with "
                f"{percent(trial.metrics[RATE])}% and {quality:.1f} dB on validation."
            )
    return "No trial's pictures are as good."
