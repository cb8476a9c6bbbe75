"""The metrics' stages, and what one shard adds to an evaluation."""

from dataclasses import dataclass, replace

import numpy as np

from study.components.base import Arrays, short_name
from study.components.outputs import lent, read_only, real_array, state
from study.errors import EvaluationFailed
from study.evaluation.stages.channels import FACES, shown_to
from study.evaluation.stages.filming import eight_bits, unit
from study.evaluation.stages.pooling import Matches
from study.evaluation.stages.reconstructing import Estimate
from study.metrics.base import Metric, Probes


@dataclass(frozen=True)
class Answers:
    """Whom a shard's probes are taken for. It is all that impostors' probes give."""

    predicted: np.ndarray
    nearest: np.ndarray
    """The distance to that person."""
    matches: Matches
    distances: np.ndarray | None

    @classmethod
    def of(cls, distances: np.ndarray, labels: np.ndarray, with_distances: bool) -> "Answers":
        predicted, stored = distances.argmin(axis=1), distances.astype(np.float32, copy=False)
        nearest = stored[np.arange(len(stored)), predicted]
        return cls(predicted, nearest, Matches.of(stored, labels), stored if with_distances else None)


@dataclass(frozen=True)
class ShardResult:
    ranks: np.ndarray
    answers: Answers
    values: Arrays
    """Each metric's, for each probe."""
    shown: np.ndarray | None
    """The reconstructions that go on the sheet."""


def fit_metric(metric: Metric, training: Arrays) -> Arrays:
    return state(metric.fit(shown_to(metric, unit(training["pixels"]))), "fit")


def answered(
    distances: np.ndarray, labels: np.ndarray, made: Estimate | None, truth: np.ndarray | None
) -> Probes:
    if made is None or truth is None:
        return Probes(read_only(distances), read_only(labels))
    estimates = made.features.images() if made.features else made.faces
    return Probes(*map(read_only, (distances, labels, made.faces, truth, estimates)))


def measure(metrics: list[Metric], fitted: list[Arrays], probes: Probes) -> Arrays:
    values, views = {}, dict[bool, Probes]()
    for metric, own in zip(metrics, fitted, strict=True):
        if probes.truth is not None or not metric.needs_truth:
            name = short_name(type(metric))
            if metric.takes_color not in views:
                views[metric.takes_color] = _shown_to(metric, probes)
            found = real_array(
                metric.score(lent(own), views[metric.takes_color]), f"the metric {name}", probes.labels.shape
            )
            if metric.is_share and found.dtype != bool and not np.isin(found, (0, 1)).all():
                raise EvaluationFailed(
                    f"the metric {name} is a share, and so should give 0 or 1 for each probe"
                )
            values[name] = found
    return values


def _shown_to(metric: Metric, probes: Probes) -> Probes:
    if probes.truth is None or (probes.truth.ndim == FACES and not metric.takes_color):
        return probes
    names = "faces", "truth", "estimates"
    return replace(probes, **{name: read_only(shown_to(metric, getattr(probes, name))) for name in names})


def shard_result(
    probes: Probes, values: Arrays, made: Estimate | None, shown: np.ndarray, with_distances: bool
) -> ShardResult:
    answers = Answers.of(probes.distances, probes.labels, with_distances)
    pictures = eight_bits(made.faces[shown]) if made and len(shown) else None
    return ShardResult(probes.ranks, answers, values, pictures)


def impostor_result(distances: np.ndarray, with_distances: bool) -> Answers:
    return Answers.of(distances, np.full(len(distances), -1), with_distances)
