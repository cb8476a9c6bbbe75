"""The interface of a degradation."""

from abc import abstractmethod

import numpy as np

from study.components.base import Component


class Degradation(Component):
    """Write `apply`, the last step of the simulated camera. It is part of the problem, and never searched."""

    stages = ("load", "apply")

    @abstractmethod
    def apply(self, frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One probe's `[frames, h, w]` in [0, 1] to the same shape. Take all randomness from `rng`."""
