"""A recogniser's stages."""

import numpy as np

from fsr_core.camera import Camera
from fsr_core.interpolation import resize
from study.components.base import Arrays
from study.components.outputs import lent, read_only, real_array, state
from study.evaluation.stages.filming import first_frames, unit
from study.evaluation.stages.reconstructing import Estimate
from study.recognizers.base import Recognizer


def as_filmed(seen: Arrays, camera: Camera, takes_frames: bool) -> Estimate:
    """The camera's first frames, for a recogniser that is trained on such."""
    frames = first_frames(seen)
    return Estimate(frames if takes_frames else resize(frames, camera.shape).clip(0, 1))


def as_stored(shard: Arrays) -> Estimate:
    """The faces before the camera, of a shard or of a gallery's stills."""
    pixels = shard["pixels"]
    return Estimate(unit(pixels if pixels.ndim == 3 else pixels[:, 0]))


def enrol(recognizer: Recognizer, shards: list[Estimate], labels: Arrays) -> Arrays:
    gallery = np.concatenate([shard.faces for shard in shards])
    return state(recognizer.enrol(gallery, read_only(labels["labels"])), "enrol")


def refine(recognizer: Recognizer, enrolled: Arrays) -> Arrays:
    return state(recognizer.refine(lent(enrolled)), "refine")


def match(recognizer: Recognizer, enrolled: Arrays, probes: Estimate, people: int) -> np.ndarray:
    if probes.features:
        found = recognizer.feature_distances(lent(enrolled), probes.features)
    else:
        found = recognizer.distances(lent(enrolled), read_only(probes.faces))
    distances = real_array(found, "distances", (len(probes.faces), people))
    return distances if distances.dtype.kind == "f" else distances.astype(float)
