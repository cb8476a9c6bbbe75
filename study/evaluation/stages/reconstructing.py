"""A method's stages."""

from dataclasses import dataclass, replace

import numpy as np

from fsr_core.camera import Camera
from fsr_core.color import luma, with_chroma
from fsr_core.face_space import FaceFeatures
from study.components.base import Arrays
from study.components.outputs import lent, pictures, read_only, state
from study.evaluation.stages.channels import FACES, SEQUENCES, camera_for, shown_to
from study.evaluation.stages.filming import unit
from study.methods.base import Method

_PRIOR_STREAM = 100


@dataclass(frozen=True)
class Estimate:
    """What a recogniser is shown."""

    faces: np.ndarray
    """In [0, 1], and in colour if the study is."""
    features: FaceFeatures | None = None
    """The same faces in grey, if the method works in a face space."""


def assumed_camera(method: Method, camera: Camera, *, is_color: bool) -> Camera:
    return method.assumed(camera_for(method, camera, is_color))


def fit_prior(method: Method, training: Arrays, camera: Camera, seed: int) -> Arrays:
    rng = np.random.default_rng([seed, _PRIOR_STREAM])
    faces = unit(training["pixels"])
    camera = assumed_camera(method, camera, is_color=faces.ndim > FACES)
    return state(method.fit(shown_to(method, faces), camera, rng), "fit")


def prepare(method: Method, prior: Arrays, seen: Arrays, camera: Camera) -> Arrays:
    frames, motion = read_only(shown_to(method, seen["frames"], SEQUENCES)), read_only(seen["motion"])
    camera = assumed_camera(method, camera, is_color=seen["frames"].ndim > SEQUENCES)
    return state(method.prepare(lent(prior), frames, motion, camera), "prepare")


def reconstruct(method: Method, prior: Arrays, prepared: Arrays, seen: Arrays, camera: Camera) -> Estimate:
    """A method with no `prepare` of its own may be given `seen` as `prepared`."""
    frames = seen["frames"]
    is_color = frames.ndim > SEQUENCES
    if type(method).prepare is Method.prepare:
        prepared = seen | {"frames": shown_to(method, frames, SEQUENCES)}
    result = method.reconstruct(
        lent(prior), lent(prepared), assumed_camera(method, camera, is_color=is_color)
    )
    features = result if isinstance(result, FaceFeatures) else None
    shape = (len(frames), *camera.shape, *([3] if method.takes_color else []))
    faces = pictures(features.images() if features else result, "reconstruct", shape, frames)
    if is_color != method.takes_color:
        faces = with_chroma(faces, frames[:, 0]) if is_color else luma(faces)
    return Estimate(faces.clip(0, 1), features)


def joined(pieces: list[Estimate], whole: Estimate | None = None) -> Estimate:
    """The pieces of a shard as one, unless the `whole` had to be made after all."""
    if whole:
        return whole
    features = [piece.features for piece in pieces if piece.features]
    together = features and replace(features[0], features=np.concatenate([one.features for one in features]))
    return Estimate(np.concatenate([piece.faces for piece in pieces]), together or None)


def is_same_apart(together: Estimate, apart: list[Estimate]) -> bool:
    """Whether a method gives the same bits for faces in one batch and in several."""
    return np.array_equal(together.faces, joined(apart).faces)
