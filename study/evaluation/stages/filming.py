"""The simulated camera: from faces to frames and their motion."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fsr_core import motion
from fsr_core.camera import Camera
from fsr_core.color import by_channel, luma
from fsr_core.motion_blur import smear
from study.components.base import Arrays
from study.components.outputs import pictures
from study.degradations.base import Degradation
from study.degradations.jpeg import Jpeg
from study.evaluation.stages.channels import FACES, SEQUENCES, shown_to

ESTIMATORS = {
    "estimated": motion.estimate_motion,
    "global": motion.global_motion,
    "blocks": motion.block_motion,
}
_SENSOR, _VARIATION, _DEGRADATION = 101, 102, 103
"""Streams of random numbers, so that adding one effect leaves the others' draws as they were."""


def unit(pixels: np.ndarray) -> np.ndarray:
    return (pixels / np.float32(255)).astype(np.float32, copy=False)


def eight_bits(images: np.ndarray) -> np.ndarray:
    return np.rint(images.clip(0, 1) * 255).astype(np.uint8)


@dataclass(frozen=True)
class SimulatedCamera:
    """Films the faces. Unlike the `linear` camera that methods assume, it may smear, compress or vary."""

    linear: Camera
    motion: str
    seed: int
    motion_blur: float | None = None
    jpeg: int | None = None
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)

    def generator(self, stream: int, draw: np.ndarray) -> np.random.Generator:
        return np.random.default_rng([self.seed, stream, *draw])

    def film(self, pixels: np.ndarray, draws: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The frames of uint8 `[n, frames, height, width]` or RGB, and for stills the shifts between them."""
        if not (self.ranges or self.motion_blur or self.jpeg):
            return self._through(self.linear, pixels, draws)
        frames, shifts = zip(*map(self._film_one, pixels, draws), strict=True)
        return np.concatenate(frames), None if shifts[0] is None else np.concatenate(shifts)

    def _film_one(self, pixels: np.ndarray, draw: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        rng = self.generator(_VARIATION, draw)
        sigma = self._drawn("psf_sigma", self.linear.psf_sigma, rng)
        noise = self._drawn("noise", self.linear.noise, rng)
        length = self._drawn("motion_blur", self.motion_blur, rng)
        quality = round(self._drawn("jpeg", self.jpeg, rng))
        scene = pixels
        if length:
            scene = by_channel(partial(smear, length=length, angle=rng.uniform(0, np.pi)), pixels, FACES)
        frames, shifts = self._through(
            replace(self.linear, psf_sigma=sigma, noise=noise), scene[None], draw[None]
        )
        return _degraded(Jpeg(quality=quality), frames, [rng]) if quality else frames, shifts

    def _drawn(self, name: str, fixed: float | None, rng: np.random.Generator) -> float:
        return rng.uniform(*self.ranges.get(name, (fixed or 0, fixed or 0)))

    def _through(
        self, camera: Camera, pixels: np.ndarray, draws: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray | None]:
        generators = [self.generator(_SENSOR, draw) for draw in draws]
        if pixels.shape[1] > 1:
            frames = np.array([by_channel(camera.forward, clip / 255, FACES) for clip in pixels])
            return camera.digitise(frames, generators), None
        return camera.capture(unit(pixels[:, 0]), generators)


def capture(shard: Arrays, camera: SimulatedCamera, degradation: Degradation | None) -> Arrays:
    """What the camera sees of each sample. All that is random hangs off the seed and the sample's `draw`."""
    if "recorded" in shard:
        return with_motion(unit(shard["recorded"]), camera.linear, camera.motion)
    frames, shifts = camera.film(shard["pixels"], shard["draws"])
    if degradation:
        frames = _degraded(
            degradation, frames, [camera.generator(_DEGRADATION, draw) for draw in shard["draws"]]
        )
    if shifts is not None and camera.motion == "known":
        return {"frames": frames, "motion": shifts}
    return with_motion(frames, camera.linear, camera.motion)


def _degraded(
    degradation: Degradation, frames: np.ndarray, generators: list[np.random.Generator]
) -> np.ndarray:
    """Rounded to 8 bits again, as a camera's files are."""
    results = [_applied(degradation, own, rng) for own, rng in zip(frames, generators, strict=True)]
    return unit(eight_bits(np.array(results)))


def _applied(degradation: Degradation, frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A grey degradation gets the same random numbers for each channel."""

    def apply(given: np.ndarray) -> np.ndarray:
        return pictures(degradation.apply(given.copy(), deepcopy(rng)), "apply", given.shape, given)

    if not degradation.takes_color:
        return by_channel(apply, frames, FACES)
    result = apply(shown_to(degradation, frames))
    return result if frames.ndim > FACES else luma(result)


def with_motion(frames: np.ndarray, camera: Camera, how: str) -> Arrays:
    """Frames with their estimated motion; where it was to be known but is not, the default estimator's."""
    if frames.shape[1] == 1:
        return {"frames": frames, "motion": np.zeros((len(frames), 1, 2), np.float32)}
    grey = luma(frames) if frames.ndim > SEQUENCES else frames
    return {"frames": frames, "motion": ESTIMATORS.get(how, motion.estimate_motion)(grey, camera.scale)}


def first_frames(seen: Arrays) -> np.ndarray:
    return seen["frames"][:, 0]


def true_faces(shard: Arrays) -> np.ndarray | None:
    """None for real low-resolution probes."""
    return None if "recorded" in shard else unit(shard["pixels"][:, 0])
