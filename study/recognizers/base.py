"""The interface of a recogniser."""

from abc import abstractmethod
from typing import ClassVar, Literal

import numpy as np

from fsr_core.camera import Camera
from fsr_core.face_space import FaceFeatures
from study.components.base import Arrays, Component
from study.components.parameters import parameter


class Recognizer(Component):
    """Gives each probe a distance to every enrolled person.

    Write `enrol`, which is called once for a gallery, and `distances`, which is called for each batch of
    probes. Arrays are read-only, and a probe's distances must not depend on the others in its batch.
    """

    stages = ("load", "enrol", "refine", "distances")
    takes_frames: ClassVar[bool] = False
    """Whether it works at any size. If not, the camera's frames are enlarged to the faces' size for it."""

    train_on: Literal["high_res", "method", "camera"] = parameter("high_res")
    """The gallery as it is, as camera and method deliver it, or at the camera's own resolution."""

    @abstractmethod
    def enrol(self, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        """Learn from `gallery [n, height, width]` in [0, 1], whose `labels` run from 0 to people - 1."""

    @property
    def films_gallery(self) -> bool:
        """Whether it takes the sharp gallery with `train_on: camera`, in `enrol_through`."""
        return False

    def enrol_through(self, camera: Camera, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        """Enrol the sharp `gallery` for matching the frames of `camera`."""
        return self.enrol(camera.forward(gallery), labels)

    def refine(self, enrolled: Arrays, /) -> Arrays:
        """An optional cheap step after `enrol`, so that trials which differ only here share the enrolment."""
        return enrolled

    @abstractmethod
    def distances(self, enrolled: Arrays, probes: np.ndarray, /) -> np.ndarray:
        """`[n, people]` for `probes [n, height, width]`; the smallest names the person."""

    def feature_distances(self, enrolled: Arrays, probes: FaceFeatures, /) -> np.ndarray:
        """As `distances`, for a method that estimates features instead of pixels."""
        return self.distances(enrolled, probes.images().clip(0, 1))
