"""The interfaces of metrics: of each probe, and of a whole set."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from study.components.base import Arrays, Component, short_name
from study.metrics.description import MetricDescription, far_of, threshold_of
from study.metrics.pairs import Curve, Pairs


@dataclass(frozen=True)
class Probes:
    """A batch of probes that a pipeline has answered."""

    distances: np.ndarray
    """`[n, people]`."""
    labels: np.ndarray
    """Each probe's own column of `distances`."""
    faces: np.ndarray | None = None
    """The reconstructions in [0, 1]. This and the next two are None if there is no truth to compare with."""
    truth: np.ndarray | None = None
    estimates: np.ndarray | None = None
    """As `faces`, but not clipped if the method estimates features in a face space."""

    @cached_property
    def own(self) -> np.ndarray:
        """`[n, people]`: true at each probe's own person."""
        return np.arange(self.distances.shape[1]) == self.labels[:, None]

    @cached_property
    def ranks(self) -> np.ndarray:
        """The place of each probe's own person, from 1. Equal distances rank in the people's order."""
        true = self.distances[self.own][:, None]
        earlier = np.arange(self.distances.shape[1]) < self.labels[:, None]
        return 1 + np.sum((self.distances < true) | (earlier & (self.distances == true)), axis=1)


class AnyMetric(Component):
    """What `Metric` and `SetMetric` share: how their scores are named, shown and compared."""

    stages = ("load", "fit", "score")
    higher_is_better: ClassVar[bool] = True
    title: ClassVar[str] = ""
    """Its heading in tables; by default its name."""
    digits: ClassVar[int | None] = None
    """Decimals shown; by default four significant digits."""
    is_share: ClassVar[bool] = False
    """Whether the score is shown in percent. Each probe of a `Metric` then scores 0 or 1."""
    tolerance: ClassVar[float | None] = None
    """How far a recomputed score may lie from its record; by default a thousandth of it."""
    needs_truth: ClassVar[bool] = False
    """Whether it compares reconstructions with the true faces."""
    in_tables: ClassVar[bool] = True
    on_request: ClassVar[bool] = False
    """For a built-in metric: whether it is scored only if the config's `metrics` names it."""
    order: ClassVar[int] = 100

    @classmethod
    def describe(cls) -> MetricDescription:
        name = short_name(cls)
        facts = cls.higher_is_better, cls.digits, cls.is_share, cls.tolerance, cls.in_tables
        return MetricDescription(name, cls.title or name, *facts)


class Metric(AnyMetric):
    """One figure for each probe. A score is their mean, and intervals and comparisons go by person."""

    def fit(self, faces: np.ndarray) -> Arrays:
        """Optionally, learn from the faces that train the prior."""
        return {}

    @abstractmethod
    def score(self, fitted: Arrays, probes: Probes, /) -> np.ndarray:
        """`[n]`, each whatever the other probes of the batch are. Impostors' probes never come here."""


class ImageMetric(Metric):
    """Write `measure`, which compares reconstructions with the true faces."""

    needs_truth = True

    @abstractmethod
    def measure(self, faces: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """`[n]` for `faces` and `truth`, both `[n, height, width]` in [0, 1]."""

    def score(self, fitted: Arrays, probes: Probes) -> np.ndarray:
        assert probes.faces is not None and probes.truth is not None
        return self.measure(probes.faces, probes.truth)


class SetMetric(AnyMetric):
    """Write `measure`, which makes one figure of all the distances.

    For intervals and comparisons it is called again on resamples of the people, which change the `weights`.
    """

    @abstractmethod
    def measure(self, pairs: Pairs) -> float | None:
        """None where the figure has no meaning."""

    def figures(self, pairs: Pairs, validated: Mapping[str, float | None] | None) -> dict[str, float | None]:
        """Its fields of a score. `validated` is the candidate's score on validation, if this is its test."""
        return {short_name(type(self)): self.measure(pairs)}


class ThresholdMetric(SetMetric):
    """Write `curve`. The score is its true-accept rate, at the threshold for `protocol.far`."""

    is_share = True

    @abstractmethod
    def curve(self, pairs: Pairs) -> Curve | None:
        """None where there is nothing to reject."""

    def measure(self, pairs: Pairs) -> float | None:
        return self.figures(pairs, None)[short_name(type(self))]

    def figures(self, pairs: Pairs, validated: Mapping[str, float | None] | None) -> dict[str, float | None]:
        name, curve = short_name(type(self)), self.curve(pairs)
        if not curve:
            return dict.fromkeys((name, far_of(name), threshold_of(name)))
        threshold = validated[threshold_of(name)] if validated else curve.threshold(pairs.far)
        assert threshold is not None
        true, false = (float(tally.share(threshold)) for tally in (curve.true, curve.false))
        return {name: true, far_of(name): false, threshold_of(name): threshold}
