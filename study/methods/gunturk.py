"""Gunturk et al.'s multi-frame super-resolution in the face space."""

from typing import Literal

import numpy as np

from fsr_core.camera import Camera
from fsr_core.face_space import FaceFeatures
from fsr_core.gunturk import Cost, Evidence, Statistics, learn, observe
from study.components.base import Arrays, Setting
from study.components.domain import Range
from study.components.parameters import parameter
from study.methods.base import Method, assumed_blur


class Gunturk(Method):
    """Estimates a face's eigenface features from its frames. The defaults are the paper's."""

    psf_sigma: float | None = assumed_blur()
    dimension: int = parameter(40, search=Range(low=10, high=150), ge=1)
    """L, the eigenfaces in Φ, and in Ψ as far as the frames have pixels."""
    prior_weight: float = parameter(
        0.5, key="lambda", search=Range(low=0, high=1), stage="reconstruct", ge=0, le=1
    )
    """λ in eq. 25: 0 is maximum likelihood, 0.5 is MAP and 1 is the prior alone."""
    iterations: int = parameter(7, search=Range(low=1, high=100, log=True), stage="reconstruct", ge=0)
    """Steps of the descent."""
    solver: Literal["descent", "exact"] = parameter("descent", stage="reconstruct")
    """The paper's steepest descent, or the minimiser that it tends to."""

    def ceilings(self, setting: Setting) -> dict[str, int]:
        height, width = setting.camera.shape
        return {"dimension": min(setting.training, height * width)}

    def fit(self, faces: np.ndarray, camera: Camera, rng: np.random.Generator) -> Arrays:
        return learn(faces, camera, self.dimension, rng)._asdict()

    def prepare(self, prior: Arrays, frames: np.ndarray, motion: np.ndarray, camera: Camera) -> Arrays:
        return observe(Statistics(**prior), frames, motion, camera)._asdict()

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> FaceFeatures:
        statistics, evidence = Statistics(**prior), Evidence(**probes)
        cost = Cost(statistics, evidence, self.prior_weight)
        if self.solver == "exact":
            features = cost.minimise(evidence.start)
        else:
            features = cost.descend(evidence.start, self.iterations)
        return FaceFeatures(features.astype(np.float32), statistics.basis)
