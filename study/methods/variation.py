"""Total variation and bilateral total variation, the regularisers that Kim et al. compare with."""

from typing import Any

import numpy as np

from fsr_core.camera import Camera
from fsr_core.variation import Bilateral, Penalty, Total, minimise
from study.components.base import Arrays, Setting
from study.components.domain import Range
from study.components.parameters import parameter
from study.methods.base import Method, assumed_blur


class TV(Method):
    """Fits the frames with a face whose gradients are sparse."""

    psf_sigma: float | None = assumed_blur()
    weight: float | None = parameter(
        None, key="lambda", search=Range(low=1e-4, high=0.1, log=True), stage="reconstruct", ge=0, le=1000
    )
    """λ in Kim's eq. 3."""
    iterations: int = parameter(30, search=Range(low=5, high=100, log=True), stage="reconstruct", ge=0)

    def defaults(self, setting: Setting) -> dict[str, Any]:
        # The penalty must outweigh the errors that are left once the frames are averaged.
        camera = setting.camera
        weight = 0.0003 * (1 + camera.noise**2 / camera.frames**0.75) + 0.004 * camera.motion_error
        return super().defaults(setting) | {"lambda": float(f"{weight:.2g}")}

    def penalty(self, shape: tuple[int, int]) -> Penalty:
        return Total(shape)

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray:
        assert self.weight is not None
        return minimise(
            probes["frames"],
            probes["motion"],
            camera,
            self.penalty(camera.shape),
            weight=self.weight,
            iterations=self.iterations,
        )


class BTV(TV):
    """As total variation, with differences to every pixel nearby."""

    radius: int = parameter(2, search=Range(low=1, high=3), stage="reconstruct", ge=1, le=8)
    """Farsiu's P: how far the differences reach."""
    decay: float = parameter(0.7, key="alpha", search=Range(low=0.1, high=1), stage="reconstruct", gt=0, le=1)
    """Farsiu's α: the weight that a difference keeps for each pixel of distance."""

    def penalty(self, shape: tuple[int, int]) -> Penalty:
        return Bilateral(shape, self.radius, self.decay)
