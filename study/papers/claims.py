"""A paper's claims, each judged by a paired comparison over people."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from study.evaluation.statistics import Comparison, compare
from study.papers.bench import Point

VERDICTS = {"better": "holds", "worse": "does not hold", "no clear difference": "unclear"}


@dataclass(frozen=True)
class Claim:
    source: str
    claim: str
    """In our words, with the paper's figures where it gives any."""
    measured: str
    verdict: str


def advantage(point: Point, other: Point, measure: str) -> Comparison:
    """By how much `point` is the better of the two on the same probes."""
    sign = -1 if measure == "feature_error" else 1
    return exceeds(sign * point.values(measure), sign * other.values(measure), point)


def exceeds(values: np.ndarray, others: np.ndarray, point: Point) -> Comparison:
    """Compares two figures for each of `point`'s probes."""
    return compare(values, others, point.problem.test.labels)


def beats(source: str, claim: str, point: Point, other: Point, measure: str) -> Claim:
    """The claim that `point` is better than `other`."""
    lead, ours, theirs = advantage(point, other, measure), point.mean(measure), other.mean(measure)
    interval = f"{100 * lead.low:+.1f} to {100 * lead.high:+.1f}"
    measured = {
        "rate": f"{ours:.1%} against {theirs:.1%}: {100 * lead.difference:+.1f} points ({interval})",
        "feature_error": f"error {ours:.3f} against {theirs:.3f}",
        "psnr": f"{ours:.1f} dB against {theirs:.1f} dB",
    }
    return Claim(source, claim, measured[measure], VERDICTS[lead.verdict])


def as_markdown(claims: Sequence[Claim]) -> str:
    rows = [("Source", "The paper's claim", "Measured", "Verdict"), ("---",) * 4, *map(astuple, claims)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
