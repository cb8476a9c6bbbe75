"""Projection onto convex sets, the pixel-domain method that Gunturk et al. compare with."""

from typing import Any

import numpy as np

from fsr_core.camera import Camera
from fsr_core.pocs import project
from study.components.base import Arrays, Setting
from study.components.domain import Range
from study.components.parameters import parameter
from study.methods.base import Method, assumed_blur


class Pocs(Method):
    """Moves the face towards agreement with each frame in turn."""

    psf_sigma: float | None = assumed_blur()
    iterations: int = parameter(7, search=Range(low=1, high=50, log=True), stage="reconstruct", ge=0)
    """Passes over the frames."""
    tolerance: float | None = parameter(None, search=Range(low=0, high=20), stage="reconstruct", ge=0, le=255)
    """The residual that counts as agreement, in grey levels of 255."""
    relaxation: float | None = parameter(
        None, search=Range(low=0.02, high=1.9, log=True), stage="reconstruct", gt=0, lt=2
    )
    """The share of each projection that is taken. From 2 on the projections diverge."""

    def defaults(self, setting: Setting) -> dict[str, Any]:
        # A full projection copies its frame's errors into the face; short ones average them out.
        camera = setting.camera
        errors = camera.frames * camera.noise / 40 + (camera.frames - 1) * camera.motion_error * 0.4
        return super().defaults(setting) | {
            "tolerance": camera.noise / 2,
            "relaxation": float(f"{1 / (1 + errors):.2g}"),
        }

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray:
        assert self.tolerance is not None and self.relaxation is not None
        return project(
            probes["frames"],
            probes["motion"],
            camera,
            iterations=self.iterations,
            tolerance=self.tolerance / 255,
            relaxation=self.relaxation,
        )
