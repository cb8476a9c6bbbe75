"""How well the probes are recognised."""

import numpy as np

from study.components.base import Arrays
from study.metrics.base import Metric, Probes


class Rate(Metric):
    """The share of probes whose own person is nearest."""

    is_share = True
    order = 0

    def score(self, fitted: Arrays, probes: Probes) -> np.ndarray:
        return probes.ranks == 1


class Rank5(Metric):
    """The share of probes whose own person is among the five nearest."""

    is_share = True
    in_tables = False
    order = 1

    def score(self, fitted: Arrays, probes: Probes) -> np.ndarray:
        return probes.ranks <= 5


class Margin(Metric):
    """tanh of the own person's lead over the nearest other, in standard deviations of the distances."""

    tolerance = 0.003
    in_tables = False
    order = 2

    def score(self, fitted: Arrays, probes: Probes) -> np.ndarray:
        distances, own = probes.distances, probes.own
        lead = np.where(own, np.inf, distances).min(axis=1) - distances[own].astype(float)
        return np.tanh(lead / np.maximum(distances.std(axis=1, dtype=float), 1e-30))
