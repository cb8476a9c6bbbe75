"""A method's stages."""

from dataclasses import dataclass

import numpy as np

from fsr_core.camera import Camera
from fsr_core.face_space import FaceFeatures
from study.components.base import Arrays
from study.components.outputs import lent, pictures, read_only, state
from study.evaluation.stages.filming import unit
from study.methods.base import Method

_PRIOR_STREAM = 100


@dataclass(frozen=True)
class Estimate:
    """What a recogniser is shown."""

    faces: np.ndarray
    """In [0, 1]."""
    features: FaceFeatures | None = None
    """The same faces, if the method works in a face space."""


def fit_prior(method: Method, training: Arrays, camera: Camera, seed: int) -> Arrays:
    rng = np.random.default_rng([seed, _PRIOR_STREAM])
    return state(method.fit(unit(training["pixels"]), method.assumed(camera), rng), "fit")


def prepare(method: Method, prior: Arrays, seen: Arrays, camera: Camera) -> Arrays:
    frames, motion = read_only(seen["frames"]), read_only(seen["motion"])
    return state(method.prepare(lent(prior), frames, motion, method.assumed(camera)), "prepare")


def reconstruct(method: Method, prior: Arrays, prepared: Arrays, seen: Arrays, camera: Camera) -> Estimate:
    result = method.reconstruct(lent(prior), lent(prepared), method.assumed(camera))
    features = result if isinstance(result, FaceFeatures) else None
    shape = (len(seen["frames"]), *camera.shape)
    faces = pictures(features.images() if features else result, "reconstruct", shape, seen["frames"])
    return Estimate(faces.clip(0, 1), features)
