"""The interface of a metric."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from study.components.base import Arrays, Component, short_name
from study.metrics.description import MetricDescription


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


class Metric(Component):
    """One figure for each probe. A score is their mean, and intervals and comparisons go by person."""

    stages = ("load", "fit", "score")
    higher_is_better: ClassVar[bool] = True
    title: ClassVar[str] = ""
    """Its heading in tables; by default its name."""
    digits: ClassVar[int | None] = None
    """Decimals shown; by default four significant digits."""
    is_share: ClassVar[bool] = False
    """Whether each probe scores 0 or 1. The score is then shown in percent."""
    tolerance: ClassVar[float | None] = None
    """How far a recomputed score may lie from its record; by default a thousandth of it."""
    needs_truth: ClassVar[bool] = False
    """Whether it compares reconstructions with the true faces."""
    in_tables: ClassVar[bool] = True
    on_request: ClassVar[bool] = False
    """For a built-in metric: whether it is scored only if the config's `metrics` names it."""
    order: ClassVar[int] = 100

    def fit(self, faces: np.ndarray) -> Arrays:
        """Optionally, learn from the faces that train the prior."""
        return {}

    @abstractmethod
    def score(self, fitted: Arrays, probes: Probes, /) -> np.ndarray:
        """`[n]`, each whatever the other probes of the batch are."""

    @classmethod
    def describe(cls) -> MetricDescription:
        name = short_name(cls)
        facts = cls.higher_is_better, cls.digits, cls.is_share, cls.tolerance, cls.in_tables
        return MetricDescription(name, cls.title or name, *facts)


class ImageMetric(Metric):
    """Write `measure`, which compares reconstructions with the true faces."""

    needs_truth = True

    @abstractmethod
    def measure(self, faces: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """`[n]` for `faces` and `truth`, both `[n, height, width]` in [0, 1]."""

    def score(self, fitted: Arrays, probes: Probes) -> np.ndarray:
        assert probes.faces is not None and probes.truth is not None
        return self.measure(probes.faces, probes.truth)
