"""The figures of a whole set of probes, with intervals and comparisons from resamples of its people."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from study.evaluation.statistics import DOUBTED_CORRELATION, LEVEL, Comparison
from study.metrics.description import MetricDescription, far_of

UNCLEAR = "no clear difference"


def _worth(alike: float) -> float:
    return alike / (1 + DOUBTED_CORRELATION * (alike - 1))


@dataclass(frozen=True)
class SampleSize:
    people: int
    images: int
    each: int = 1
    """How many people each image is compared with."""

    @property
    def worth(self) -> float:
        """Independent trials, if a person's images and an image's pairs are as alike as a sample may hide."""
        return self.people * _worth(self.images / self.people) * _worth(self.each)


@dataclass(frozen=True)
class Resampled:
    values: np.ndarray
    size: SampleSize

    @property
    def variance(self) -> float:
        """Without the bootstrap's bias for few people."""
        return float(self.values.var(ddof=1)) * (self.size.people + 1) / self._freedom

    @property
    def _freedom(self) -> int:
        return max(self.size.people - 1, 1)

    @property
    def student(self) -> float:
        from scipy.special import stdtrit  # workers import this module, and never need it

        return float(stdtrit(self._freedom, 1 - LEVEL / 2))

    def interval(self, value: float, *, is_share: bool) -> tuple[float, float]:
        if is_share:
            return self._share_low(value), 1 - self._share_low(1 - value)
        reach = self.student * math.sqrt(self.variance)
        return value - reach, value + reach

    def _share_low(self, share: float) -> float:
        """From the beta distribution with the resamples' variance, had one more trial failed.

        For independent trials that is Clopper and Pearson's limit, so 100% does not read as certain.
        """
        from scipy.special import betaincinv, ndtri

        if share < 1e-12:
            return 0.0
        step = share / (self.size.worth + 1)
        mean, variance = share - step, self.variance * (self.student / ndtri(1 - LEVEL / 2)) ** 2 + step**2
        count = mean * (1 - mean) / variance - 1
        return (
            min(float(betaincinv(mean * count, (1 - mean) * count, LEVEL / 2)), share) if count > 0 else 0.0
        )

    def p_value(self, ratio: float) -> float:
        from scipy.special import stdtr

        return float(2 * stdtr(self._freedom, -abs(ratio)))


@dataclass(frozen=True)
class Overall:
    figures: dict[str, float | None]
    """Each set metric's value, and with a threshold also `NAME_threshold` and `NAME_far`."""
    resampled: dict[str, Resampled] = field(default_factory=dict)
    """By figure. A trial has none, and no curves."""
    curves: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    """`verification` and perhaps `open_set`, each as rates of `false` and `true` accepts."""

    def intervals(self, metric: MetricDescription) -> dict[str, float | None]:
        """95%, of the metric, and of the false-accept rate that a threshold from validation got."""
        ends: dict[str, float | None] = {f"{metric.name}_low": None, f"{metric.name}_high": None}
        for name in (metric.name, far_of(metric.name)):
            if name in self.resampled and (value := self.figures[name]) is not None:
                found = self.resampled[name].interval(value, is_share=metric.is_share)
                ends[f"{name}_low"], ends[f"{name}_high"] = found
        return ends

    def against(self, other: "Overall", metric: MetricDescription) -> Comparison | None:
        """This minus `other`. A lead that comes with clearly more false accepts gets no verdict."""
        found, cost = (self._difference(other, name, metric) for name in (metric.name, far_of(metric.name)))
        return replace(found, verdict=UNCLEAR) if found and cost and cost.verdict == found.verdict else found

    def _difference(self, other: "Overall", name: str, metric: MetricDescription) -> Comparison | None:
        own, theirs = self.figures.get(name), other.figures.get(name)
        if own is None or theirs is None or name not in self.resampled or name not in other.resampled:
            return None
        size, difference = self.resampled[name].size, own - theirs
        paired = Resampled(self.resampled[name].values - other.resampled[name].values, size)
        unseen = 1 / (size.images * size.each) if metric.is_share else 0  # one more trial that differs
        spread = math.sqrt(paired.variance + unseen**2)
        reach, most = paired.student * spread, 1 if metric.is_share else math.inf
        p_value = paired.p_value(difference / max(spread, 1e-300))
        p_value = max(p_value, 2.0 ** (1 - size.people))  # the least that swapping people's results can give
        verdict = "better" if (difference > 0) == metric.higher_is_better else "worse"
        is_clear = p_value < LEVEL
        low, high = max(difference - reach, -most), min(difference + reach, most)
        return Comparison(difference, low, high, p_value, verdict if is_clear else UNCLEAR)
