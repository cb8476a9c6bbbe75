"""The mean of the Gaussian posterior over faces, given one frame or many."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from fsr_core.camera import Camera
from fsr_core.cosine import idct
from fsr_core.face_prior import FacePrior, learn_prior
from fsr_core.fusion import fuse
from fsr_core.posterior import Gain, learn_gain, posterior_mean
from study.components.base import Arrays, Setting
from study.components.domain import Range
from study.components.parameters import parameter
from study.methods.base import Method, assumed_blur


class Posterior(Method):
    psf_sigma: float | None = assumed_blur()
    noise: float | None = parameter(None, ge=0, le=255)
    """The noise that the method assumes, in grey levels of 255; by default the true one."""
    taper: float = parameter(0.2, ge=0.001)
    """How far apart two pixels of a stranger's face are still related, as a share of the face."""
    focus: float = parameter(
        0.05, search=Range(low=0.002, high=1, log=True), stage="reconstruct", ge=0, le=100
    )
    """How far the prior widens towards the training faces that a probe resembles."""
    motion_sigma: float = parameter(0.1, stage="reconstruct", ge=0, le=64)
    """Doubt in each frame's motion beyond the camera's `motion_error`, in high-resolution pixels."""

    def defaults(self, setting: Setting) -> dict[str, Any]:
        return super().defaults(setting) | {"noise": setting.camera.noise}

    def assumed(self, camera: Camera) -> Camera:
        return replace(super().assumed(camera), noise=camera.noise if self.noise is None else self.noise)

    def fit(self, faces: np.ndarray, camera: Camera, rng: np.random.Generator) -> Arrays:
        prior = learn_prior(faces, camera, self.taper, rng)
        return prior._asdict() | learn_gain(prior, camera)._asdict()

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray:
        faces = FacePrior(*(prior[name] for name in FacePrior._fields))
        gain = Gain(*(prior[name] for name in Gain._fields))
        first = posterior_mean(faces, gain, probes["frames"][:, 0], camera, self.focus)
        spread = math.hypot(camera.motion_error, self.motion_sigma)
        return idct(fuse(faces, first, probes["frames"], probes["motion"], camera, spread))
