"""The interface of a method that is trained epoch by epoch."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from fsr_core.camera import Camera
from study.components.base import Arrays
from study.components.parameters import parameter
from study.methods.base import Method


@dataclass(frozen=True)
class Examples:
    """Some of the prior's faces, with what the study's camera makes of them. Never probes."""

    faces: np.ndarray
    """`[n, height, width]` in [0, 1]."""
    labels: np.ndarray
    """`[n]`: each face's person, counted from 0 within these examples."""
    frames: np.ndarray
    """`[n, frames, h, w]`. This and `motion` are what `prepare` gets for probes."""
    motion: np.ndarray

    def __len__(self) -> int:
        return len(self.faces)


class TrainedMethod(Method):
    """Write `begin`, `epoch` and `held_out_loss` in place of `fit`, and `reconstruct` as usual.

    Between epochs, all that training knows is one dict of arrays, the checkpoint. So the next epoch can
    run on any worker, and one that dies loses only the epoch that it was in.
    """

    epochs: int = parameter(10, ge=1, le=10_000)
    held_out: float = parameter(0.1, gt=0, le=0.5)
    """The share of the prior's faces that training does not see. They are of other people than the rest."""

    @abstractmethod
    def begin(self, training: Examples, camera: Camera, rng: np.random.Generator) -> Arrays:
        """The first checkpoint: weights, and whatever the optimiser keeps."""

    @abstractmethod
    def epoch(
        self, checkpoint: Arrays, number: int, training: Examples, camera: Camera, rng: np.random.Generator
    ) -> tuple[Arrays, dict[str, float]]:
        """Train epoch `number`, from 1. Return the next checkpoint, and figures to draw, such as the loss."""

    @abstractmethod
    def held_out_loss(self, checkpoint: Arrays, held_out: Examples, camera: Camera) -> float:
        """Lower is better. Poor fits are stopped by it, so it must mean the same in every trial."""

    def finish(self, checkpoint: Arrays) -> Arrays:
        """The prior that `prepare` and `reconstruct` get, and a model holds: drop the optimiser here."""
        return checkpoint

    def fit(self, faces: np.ndarray, camera: Camera, rng: np.random.Generator) -> Arrays:
        raise TypeError("a TrainedMethod learns in `begin` and `epoch`")
