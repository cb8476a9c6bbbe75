"""A paper's claims, each judged by a paired comparison over people."""

from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass

import numpy as np

from study.evaluation.statistics import Comparison, compare
from study.metrics.description import MetricDescription
from study.papers.bench import Point
from study.results import phrases

VERDICTS = {"better": "holds", "worse": "does not hold", "no clear difference": "unclear"}
_FIGURE = MetricDescription("figure", "figure", True, None, False, None, False)


@dataclass(frozen=True)
class Claim:
    source: str
    claim: str
    """In our words, with the paper's figures where it gives any."""
    measured: str
    verdict: str


def advantage(point: Point, other: Point, measure: str) -> Comparison:
    """`point` minus `other` on the same probes, and whether it is the better of the two."""
    return point.evaluation.against(other.evaluation)[measure]


def exceeds(values: np.ndarray, others: np.ndarray, point: Point) -> Comparison:
    """Compares two figures for each of `point`'s probes; the larger is the better."""
    return compare(_FIGURE, values, others, point.evaluation.labels, point.evaluation.samples)


def beats(source: str, claim: str, point: Point, other: Point, measure: str) -> Claim:
    """The claim that `point` is better than `other`."""
    lead, ours, theirs = advantage(point, other, measure), point.mean(measure), other.mean(measure)
    metric = next(metric for metric in point.evaluation.metrics if metric.name == measure)
    measured = f"{metric.title} {metric.show(ours)} against {metric.show(theirs)}"
    if metric.is_share:
        measured = f"{ours:.1%} against {theirs:.1%}: {phrases.lead(asdict(lead))}"
    return Claim(source, claim, measured, VERDICTS[lead.verdict])


def as_markdown(claims: Sequence[Claim]) -> str:
    rows = [("Source", "The paper's claim", "Measured", "Verdict"), ("---",) * 4, *map(astuple, claims)]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)
