"""The interface of a recogniser."""

from abc import abstractmethod
from typing import Literal

import numpy as np

from fsr_core.face_space import FaceFeatures
from study.components.base import Arrays, Component, parameter


class Recognizer(Component):
    """Ranks the gallery's people for each probe, in three stages that are cached one by one.

    Gallery and probes share one size, which is the camera's low one for the `low_res` control: a
    recogniser then keeps as many components as there are.
    """

    stages = ("decompose", "fit", "match")

    train_on: Literal["high_res", "method", "camera"] = parameter("high_res")
    """The gallery as it is, as camera and method deliver it, or at the camera's own resolution."""

    @abstractmethod
    def decompose(self, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        """What every dimension shares, from `gallery [n, height, width]` and labels 0 to people - 1."""

    @abstractmethod
    def fit(self, decomposition: Arrays) -> Arrays:
        """All that `match` needs."""

    @abstractmethod
    def match(self, fitted: Arrays, probes: np.ndarray) -> np.ndarray:
        """Distances `[n, people]`; the smallest names the person."""

    def match_features(self, fitted: Arrays, probes: FaceFeatures) -> np.ndarray:
        """As `match`, for a method that estimates features instead of pixels."""
        return self.match(fitted, probes.images().clip(0, 1))
