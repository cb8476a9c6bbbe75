"""All pairs of a probe and an enrolled person, and the curves that a threshold on their distance traces."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np


@dataclass(frozen=True)
class Tally:
    """Ascending float32 distances. Without `weights`, each counts once."""

    distances: np.ndarray
    weights: np.ndarray | None = None

    def share(self, thresholds: np.ndarray | float, side: Literal["left", "right"] = "left") -> np.ndarray:
        """The share that lies below each threshold; with `right`, at or below it."""
        places = np.searchsorted(self.distances, np.asarray(thresholds, np.float32), side)
        return places / len(self.distances) if self.weights is None else self._shares[places]

    def limit(self, shares: np.ndarray | float) -> np.ndarray:
        """The highest threshold that leaves no more than each share below it."""
        shares, count = np.multiply(shares, 1 + 1e-12), len(self.distances)
        if self.weights is None:
            return self.distances[np.minimum(shares * count, count - 1).astype(int)]
        return self.distances[np.searchsorted(self._shares[1:-1], shares, "right")]

    @cached_property
    def _shares(self) -> np.ndarray:
        assert self.weights is not None
        totals = np.concatenate([[0], np.cumsum(self.weights)])
        return totals / totals[-1]


@dataclass(frozen=True)
class Curve:
    """What should be accepted and what should not. A distance is accepted if it is below the threshold."""

    true: Tally
    false: Tally

    @cached_property
    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """The ROC curve: false-accept and true-accept rates, to be joined by straight lines."""
        distances = self.true.distances
        steps = distances[np.concatenate([[True], distances[1:] > distances[:-1]])]
        false, true = (
            np.concatenate([[0], np.column_stack([one.share(steps), one.share(steps, "right")]).ravel(), [1]])
            for one in (self.false, self.true)
        )
        return false, true

    def threshold(self, far: float) -> float:
        """It accepts the most while the false-accept rate stays within `far`.

        It lies midway between two distances, so that rounding moves neither across it.
        """
        limit = self.false.limit(far)
        below = [
            tally.distances[place - 1]
            for tally in (self.true, self.false)
            if (place := np.searchsorted(tally.distances, limit))
        ]
        last = max(below, default=limit)
        return float(middle if (middle := last / 2 + limit / 2) > last else limit)


@dataclass(frozen=True)
class Pairs:
    """The distances of a whole set of probes."""

    genuine: Tally
    """From each probe of an enrolled person to that person."""
    others: Tally
    """From each probe, an impostor's too, to every enrolled person who it is not."""
    identified: Tally
    """As `genuine`, but infinite where somebody else is nearest."""
    impostors: Tally | None
    """From each impostor's probe to the nearest enrolled person. None without impostors."""
    far: float
    """`protocol.far`."""

    @cached_property
    def verification(self) -> Curve:
        """Is this probe that person?"""
        return Curve(self.genuine, self.others)

    @cached_property
    def open_set(self) -> Curve | None:
        """Who is this probe, if anyone?"""
        return Curve(self.identified, self.impostors) if self.impostors else None
