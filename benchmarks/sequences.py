"""The speed of the multi-frame methods on one core, with Gunturk's camera.

None of them does work that depends on what the pixels show, so the faces are smooth noise.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.timing import median_seconds
from fsr_core.camera import Camera
from fsr_core.interpolation import resize
from fsr_core.motion import block_motion
from study.methods.base import Method
from study.methods.gunturk import Gunturk
from study.methods.pocs import Pocs

CAMERA = Camera((40, 40), scale=4, psf_sigma=1, psf_size=5, noise=2, frames=16, jitter=2)


def _film(camera: Camera, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    faces = resize(rng.random((count, 16, 16), np.float32), camera.shape).clip(0, 1)
    return faces, *camera.capture(faces, [rng] * count)


def face_space(sequences: int = 50, rounds: int = 21) -> tuple[float, float]:
    """Seconds a sequence for `gunturk` and for `pocs`, from frames and motion to the result.

    Both take the paper's seven iterations, on a batch as large as its test set.
    """
    faces, frames, motion = _film(CAMERA, 134 + sequences)

    def job(method: Method) -> Callable[[], object]:
        prior = method.fit(faces[:134], CAMERA, np.random.default_rng(0))
        return lambda: method.reconstruct(
            prior, method.prepare(prior, frames[134:], motion[134:], CAMERA), CAMERA
        )

    gunturk, pocs = median_seconds([job(Gunturk()), job(Pocs(tolerance=1, relaxation=1))], rounds)
    return gunturk / sequences, pocs / sequences


def block_matching(size: int = 40, rounds: int = 5) -> float:
    """Frames a second, for faces of `size` filmed at a quarter of it."""
    _, frames, _ = _film(replace(CAMERA, shape=(size, size)), 4)
    (seconds,) = median_seconds([lambda: block_motion(frames, CAMERA.scale)], rounds)
    return len(frames) * (CAMERA.frames - 1) / seconds
