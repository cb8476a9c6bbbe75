"""Pooling the shards' distances into the figures of a whole set, once as they are and once a resample."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from study.components.base import short_name
from study.components.outputs import read_only, real_array
from study.errors import EvaluationFailed
from study.evaluation.overall import Overall, Resampled, SampleSize
from study.metrics.base import SetMetric, ThresholdMetric
from study.metrics.description import far_of
from study.metrics.pairs import Curve, Pairs, Tally

COARSENESS = 0.002
"""By this share of itself, thinning may overstate a false-accept rate."""
RESAMPLES = 200
CURVE_POINTS = 160

Validated = Mapping[str, float | None] | None
"""A candidate's score on validation, which has its thresholds. With None they are set on these probes."""


@dataclass(frozen=True)
class Matches:
    """What a whole set's figures need of one shard: a few thousand numbers, however many people there are."""

    own: np.ndarray
    """Each probe's distance to its own person; an impostor's, to the nearest."""
    others: Tally

    @classmethod
    def of(cls, distances: np.ndarray, labels: np.ndarray) -> "Matches":
        is_own = _is_own(distances, labels)
        others = np.sort(distances[~is_own])
        kept, counts = _thinned(len(others))
        own = distances[is_own] if is_own.any() else distances.min(axis=1)
        return cls(own, Tally(others[kept], counts))


def _is_own(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.arange(distances.shape[1]) == labels[:, None]


@lru_cache(maxsize=256)
def _thinned(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Places among ascending distances, and how many each stands for: itself and those up to the next.

    The first 500 are all kept, since low false-accept rates are decided there.
    """
    steps = np.arange(np.log(count + 1) / np.log1p(COARSENESS))
    places = np.unique(((1 + COARSENESS) ** steps).astype(int).clip(max=count)) - 1
    return read_only(places), read_only(np.diff(places, append=count).astype(float))


@dataclass(frozen=True)
class Pool:
    """A row for each probe: first the enrolled people's, then the impostors'."""

    matches: list[Matches]
    is_first: np.ndarray
    """For the enrolled people's probes: whether their own person is nearest."""
    people: np.ndarray
    """Each probe's column of `distances`; for an impostor, a number beyond the columns."""
    samples: np.ndarray
    distances: np.ndarray | None
    """Without them, the figures are from the thinned `matches`, and have no intervals."""

    def overall(self, metrics: list[SetMetric], far: float, validated: Validated) -> Overall:
        own = np.concatenate([shard.own for shard in self.matches])
        genuine, impostors = np.split(own, [len(self.is_first)])
        identified = np.where(self.is_first, genuine, np.inf)
        pairs = Pairs(
            Tally.of(genuine),
            self._others(),
            Tally.of(identified),
            Tally.of(impostors) if len(impostors) else None,
            far,
        )
        figures = _figures(metrics, pairs, validated)
        if self.distances is None:
            return Overall(figures)
        again = [
            _figures(metrics, one, validated)
            for one in self._resamples(self.distances, genuine, identified, impostors, far)
        ]
        resampled = {
            name: Resampled(np.array([one[name] for one in again], float), size)
            for name, size in self._sizes(self.distances.shape[1], metrics, pairs, validated)
            if figures[name] is not None
        }
        curves = {"verification": pairs.verification, "open_set": pairs.open_set}
        return Overall(figures, resampled, {name: _points(one) for name, one in curves.items() if one})

    def _others(self) -> Tally:
        if self.distances is not None:
            return Tally.of(self.distances[~_is_own(self.distances, self.people)])
        thinned = [shard.others for shard in self.matches]
        return Tally.of(
            np.concatenate([one.distances for one in thinned]),
            np.concatenate([one.counts for one in thinned]),
        )

    def _resamples(
        self,
        table: np.ndarray,
        genuine: np.ndarray,
        identified: np.ndarray,
        impostors: np.ndarray,
        far: float,
    ) -> Iterator[Pairs]:
        """Rubin's Bayesian bootstrap of people. A pair of two people weighs the product of their weights.

        The weights depend on the people alone, so that two contenders' resamples are paired.
        """
        probed, unknown = np.split(self.people, [len(genuine)])
        is_own = _is_own(table, self.people)
        kept, counts = _thinned(table.size - len(genuine))
        places = np.argsort(np.where(is_own, np.inf, table), axis=None)[kept]
        rows, columns = np.unravel_index(places, table.shape)
        others = table[rows, columns].astype(float)
        sorted_rows = [
            (np.sort(distances).astype(float), people[np.argsort(distances, kind="stable")])
            for distances, people in ((genuine, probed), (identified, probed), (impostors, unknown))
        ]
        rng = np.random.default_rng(0)
        for weights in rng.exponential(size=(RESAMPLES, max(self.people.max() + 1, table.shape[1]))):
            own, first, nearest = (Tally(distances, weights[people]) for distances, people in sorted_rows)
            weighted = Tally(others, counts * weights[self.people[rows]] * weights[columns])
            yield Pairs(own, weighted, first, nearest if len(impostors) else None, far)

    def _sizes(
        self, enrolled: int, metrics: list[SetMetric], pairs: Pairs, validated: Validated
    ) -> Iterator[tuple[str, SampleSize]]:
        """The figures that get an interval, with what each rests on."""

        def size(rows: np.ndarray | slice, each: int = 1) -> SampleSize:
            return SampleSize(len(np.unique(self.people[rows])), len(np.unique(self.samples[rows])), each)

        for metric in metrics:
            yield (name := short_name(type(metric))), size(self.people < enrolled)
            if validated and isinstance(metric, ThresholdMetric) and (curve := metric.curve(pairs)):
                of_impostors = curve.false is pairs.impostors
                yield (
                    far_of(name),
                    size(self.people >= enrolled) if of_impostors else size(np.s_[:], enrolled - 1),
                )


def _figures(metrics: list[SetMetric], pairs: Pairs, validated: Validated) -> dict[str, float | None]:
    figures: dict[str, float | None] = {}
    for metric in metrics:
        figures |= metric.figures(pairs, validated)
        if (value := figures[name := short_name(type(metric))]) is not None:
            figures[name] = value = float(real_array(value, f"the metric {name}", ()))
            if metric.is_share and not -1e-9 <= value <= 1 + 1e-9:
                raise EvaluationFailed(f"the metric {name} is a share, and so should lie from 0 to 1")
    return figures


def _points(curve: Curve) -> dict[str, list[float]]:
    """Few enough to be stored with a result, and close enough on a logarithmic axis."""
    limits = np.unique(curve.false.limit(np.geomspace(0.5 / len(curve.false.distances), 1, CURVE_POINTS)))
    rates = {"false": curve.false.share(limits), "true": curve.true.share(limits)}
    return {name: [float(f"{rate:.5g}") for rate in own] for name, own in rates.items()}
