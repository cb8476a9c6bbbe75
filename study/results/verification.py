"""What a result says of verification and the open set, in sentences and as a table."""

import math
from collections.abc import Iterator
from typing import Any

from study.evaluation.scorecard import Scorecard
from study.metrics.description import OPEN_SET_RATE, USUAL_FAR, MetricDescription, far_of
from study.results.finding import Finding
from study.results.phrases import counted, percent, small_percent, with_interval

TAR = "tar"
METRICS = ("auc", "eer", TAR, OPEN_SET_RATE)
LEAST_FALSE_ACCEPTS = 3
"""The rule of three: n trials without an error show, with 95% confidence, only a rate below 3/n."""


def verification_metrics(card: Scorecard) -> list[MetricDescription]:
    """Those that were scored. A result of format 1 has none."""
    return [card.metric(name) for name in METRICS if card.score.get(name) is not None]


def asked_far(card: Scorecard) -> float:
    return card.config["protocol"]["far"]


def verification_findings(card: Scorecard) -> Iterator[Finding]:
    if not card.threshold_basis:
        return
    score, basis = card.score, card.threshold_basis
    yield Finding(
        "verification",
        f"The equal error rate is {with_interval(score, 'eer')}. {_setting(card)} accepts "
        f"{with_interval(score, TAR)} of the probes as their own person, and {_got(score, TAR)} of the "
        "pairs of different people.",
    )
    yield from _doubts(card, TAR, basis["pairs"], "pairs of different people", "add people or probes")
    if card.impostors:
        probes, people = card.impostors["repeat"].count(0), len(set(card.impostors["person"]))
        yield Finding(
            "impostors",
            f"In the open set, {with_interval(score, OPEN_SET_RATE)} of the enrolled people's probes are "
            f"named rightly and accepted. Of {counted(probes, 'probe')} of {counted(people, 'impostor')}"
            f"{' whom validation never saw' if _is_validated(card) else ''}, {_got(score, OPEN_SET_RATE)} "
            "are taken for somebody.",
        )
        what = f"probes of {counted(basis['impostors'], 'impostor')}"
        yield from _doubts(card, OPEN_SET_RATE, basis["impostor_probes"], what, "raise protocol.impostors")


def _is_validated(card: Scorecard) -> bool:
    return card.winner is not None


def _setting(card: Scorecard) -> str:
    where = "validation" if _is_validated(card) else "these same probes"
    return f"Set on {where} for {small_percent(asked_far(card))}% false accepts, the threshold"


def _got(score: dict[str, Any], metric: str) -> str:
    return with_interval(score, far_of(metric), small_percent)


def _doubts(card: Scorecard, metric: str, count: int, what: str, remedy: str) -> Iterator[Finding]:
    """They are warnings once the user has asked for impostors or for a rate of their own."""
    far, figure = asked_far(card), metric if metric == OPEN_SET_RATE else metric.upper()
    is_wanted = bool(card.impostors) or far != USUAL_FAR
    if count < (needed := math.ceil(LEAST_FALSE_ACCEPTS / far - 1e-9)):
        too_few = "impostors" if metric == OPEN_SET_RATE else "impostor pairs"
        yield Finding(
            "few_impostors" if metric == OPEN_SET_RATE else "few_pairs",
            f"There are too few {too_few} for a false-accept rate of {small_percent(far)}%: the threshold of "
            f"{figure} rests on {count:,} {what}, and it takes {needed:,}. New people may be accepted more "
            f"often than that, which flatters {figure}; {remedy}, or raise protocol.far.",
            is_wanted,
        )
    if (card.score.get(f"{far_of(metric)}_low") or 0) > far:
        yield Finding(
            "missed_threshold",
            f"The threshold of {figure} did not hold on test: it gave {percent(card.score[far_of(metric)])}% "
            f"false accepts, clearly more than the {small_percent(far)}% asked, which flatters {figure}.",
            True,
        )
