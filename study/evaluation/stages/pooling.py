"""Pooling the shards' distances into the figures of a whole set, once as they are and once a resample."""

import itertools
import math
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
BAND = 2000
CURVE_POINTS = 160

Validated = Mapping[str, float | None] | None
"""A candidate's score on validation, which has its thresholds. With None they are set on these probes."""


@dataclass(frozen=True)
class Matches:
    """What a whole set's figures need of one shard: a few thousand numbers, however many people there are."""

    own: np.ndarray
    """Each probe's distance to its own person; an impostor's, to the nearest."""
    others: np.ndarray
    """Some of the distances to other people."""
    counts: np.ndarray
    """How many each of those stands for."""

    @classmethod
    def of(cls, distances: np.ndarray, labels: np.ndarray) -> "Matches":
        others = _sorted_others(distances, labels)
        kept, counts = _thinned(len(others))
        is_enrolled = 0 <= labels[0] < distances.shape[1]  # a shard has one kind of probe
        own = distances[np.arange(len(labels)), labels] if is_enrolled else distances.min(axis=1)
        return cls(own, others[kept], counts)


def _sorted_others(distances: np.ndarray, labels: np.ndarray) -> np.ndarray:
    others = distances[np.arange(distances.shape[1]) != labels[:, None]]
    others.sort()
    return others


def _sample_of_pairs(
    table: np.ndarray, people: np.ndarray, ascending: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows, columns and counts of some pairs of different people, nearest first.

    The nearest BAND are all taken, every 4th up to 4 × BAND, every 16th up to 16 × BAND, and so on.
    """
    steps = 4 ** np.arange(1 + max(math.ceil(math.log(len(ascending) / BAND, 4)), 0))
    edges, places, counts = [-np.inf, *ascending[BAND * steps[:-1] - 1], np.inf], [], []
    for least, low, high in zip(steps.tolist(), edges, edges[1:], strict=False):
        step = next(
            n for n in itertools.count(least) if math.gcd(n, table.shape[1]) == 1
        )  # meets every column
        part = table.ravel()[::step]
        found = step * np.flatnonzero((low < part) & (part <= high))
        found = found[people[found // table.shape[1]] != found % table.shape[1]]
        skip = 1 + len(found) // (4 * BAND)  # many equal distances can swell a band
        places.append(found[::skip])
        counts.append(np.full(len(places[-1]), step * skip))
    chosen = np.concatenate(places)
    order = np.argsort(table.ravel()[chosen])
    return *np.divmod(chosen[order], table.shape[1]), np.concatenate(counts)[order]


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
        columns = genuine, np.where(self.is_first, genuine, np.float32(np.inf)), impostors
        genuine_tally, identified, nearest = (Tally(np.sort(column)) for column in columns)
        pairs = Pairs(genuine_tally, self._others(), identified, nearest if len(impostors) else None, far)
        figures = _figures(metrics, pairs, validated)
        if self.distances is None:
            return Overall(figures)
        again = [_figures(metrics, one, validated) for one in self._resamples(self.distances, pairs, columns)]
        resampled = {
            name: Resampled(np.array([one[name] for one in again], float), size)
            for name, size in self._sizes(self.distances.shape[1], metrics, pairs, validated)
            if figures[name] is not None
        }
        curves = {"verification": pairs.verification, "open_set": pairs.open_set}
        return Overall(figures, resampled, {name: _points(one) for name, one in curves.items() if one})

    def _others(self) -> Tally:
        if self.distances is not None:
            return Tally(_sorted_others(self.distances, self.people))
        distances = np.concatenate([shard.others for shard in self.matches])
        order = np.argsort(distances)
        return Tally(distances[order], np.concatenate([shard.counts for shard in self.matches])[order])

    def _resamples(self, table: np.ndarray, pairs: Pairs, columns: tuple[np.ndarray, ...]) -> Iterator[Pairs]:
        """Rubin's Bayesian bootstrap of people. A pair of two people weighs the product of their weights.

        The weights depend on the people alone, so that two contenders' resamples are paired.
        """
        probed, unknown = np.split(self.people, [len(self.is_first)])
        own, first, nearest = (
            people[np.argsort(column, kind="stable")]
            for people, column in zip((probed, probed, unknown), columns, strict=True)
        )
        rows, claimed, counts = _sample_of_pairs(table, self.people, pairs.others.distances)
        others, asking, rng = table[rows, claimed], self.people[rows], np.random.default_rng(0)
        for _ in range(RESAMPLES):
            weights = rng.exponential(size=max(self.people.max() + 1, table.shape[1]))
            yield Pairs(
                Tally(pairs.genuine.distances, weights[own]),
                Tally(others, counts * weights[asking] * weights[claimed]),
                Tally(pairs.identified.distances, weights[first]),
                pairs.impostors and Tally(pairs.impostors.distances, weights[nearest]),
                pairs.far,
            )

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
