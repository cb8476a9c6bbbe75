"""The interface of a super-resolution method."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np

from fsr_core.camera import Camera
from fsr_core.face_space import FaceFeatures
from study.components.base import Arrays, Component, Setting
from study.components.domain import Range
from study.components.parameters import parameter


def assumed_blur() -> Any:
    """Declare `psf_sigma` as searched. The step lets trials share what was fitted for one σ."""
    return parameter(None, search=Range(low=0.5, high=3, step=0.1), ge=0, le=64)


class Method(Component):
    """Turns low-resolution sequences into faces, in three stages that are cached one by one.

    Every stage gets the camera that the method assumes: the study's, but with `psf_sigma` as its blur.
    Arrays may be read-only, and a face's result must not depend on the others in its batch.
    """

    stages = ("load", "fit", "prepare", "reconstruct")

    psf_sigma: float | None = parameter(None, ge=0, le=64)
    """The blur that the method assumes; by default the true one."""

    def defaults(self, setting: Setting) -> dict[str, Any]:
        return {"psf_sigma": setting.camera.psf_sigma}

    def assumed(self, camera: Camera) -> Camera:
        return camera if self.psf_sigma is None else replace(camera, psf_sigma=self.psf_sigma)

    def fit(self, faces: np.ndarray, camera: Camera, rng: np.random.Generator) -> Arrays:
        """Learn a prior from high-resolution `faces [n, height, width]`."""
        return {}

    def prepare(self, prior: Arrays, frames: np.ndarray, motion: np.ndarray, camera: Camera) -> Arrays:
        """Work on the probes that the last stage's parameters do not touch.

        `frames` is `[n, frames, h, w]`, and the first frame is the one to reconstruct. `motion` is
        what `Camera.moving` takes.
        """
        return {"frames": frames, "motion": motion}

    @abstractmethod
    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray | FaceFeatures:
        """Faces `[n, height, width]` in [0, 1], from what `prepare` returned."""
