"""A recogniser's stages."""

import numpy as np

from fsr_core.camera import Camera
from study.components.base import Arrays
from study.components.outputs import lent, read_only, real_array, state
from study.evaluation.stages.channels import FACES, camera_for, enlarged, shown_to
from study.evaluation.stages.filming import first_frames, unit
from study.evaluation.stages.reconstructing import Estimate
from study.recognizers.base import Recognizer
from study.recognizers.embedding import EmbeddingRecognizer


def as_filmed(seen: Arrays, camera: Camera, takes_frames: bool) -> Estimate:
    """The camera's first frames, for a recogniser that is trained on such."""
    frames = first_frames(seen)
    return Estimate(frames if takes_frames else enlarged(frames, camera.shape).clip(0, 1))


def as_stored(shard: Arrays) -> Estimate:
    """The faces before the camera, of a shard or of a gallery's stills."""
    pixels = shard["pixels"]
    return Estimate(unit(pixels[:, 0] if "draws" in shard else pixels))


def enrol(recognizer: Recognizer, shards: list[Estimate], labels: Arrays) -> Arrays:
    gallery = shown_to(recognizer, np.concatenate([shard.faces for shard in shards]))
    return state(recognizer.enrol(gallery, read_only(labels["labels"])), "enrol")


def embed(recognizer: EmbeddingRecognizer, shown: Estimate) -> Arrays:
    return state({"features": recognizer.features_of(read_only(shown_to(recognizer, shown.faces)))}, "embed")


def adapt(
    recognizer: EmbeddingRecognizer, enrolled: Arrays, sharp: list[Arrays], degraded: list[Arrays]
) -> Arrays:
    features = (np.concatenate([shard["features"] for shard in own]) for own in (sharp, degraded))
    return state(recognizer.adapted(lent(enrolled), *features), "adapt")


def enrol_through(recognizer: Recognizer, camera: Camera, gallery: Arrays) -> Arrays:
    stored = as_stored(gallery).faces
    faces, camera = shown_to(recognizer, stored), camera_for(recognizer, camera, stored.ndim > FACES)
    return state(recognizer.enrol_through(camera, faces, read_only(gallery["labels"])), "enrol_through")


def refine(recognizer: Recognizer, enrolled: Arrays) -> Arrays:
    return state(recognizer.refine(lent(enrolled)), "refine")


def match(recognizer: Recognizer, enrolled: Arrays, probes: Estimate, people: int) -> np.ndarray:
    if probes.features and not recognizer.takes_color:
        found = recognizer.feature_distances(lent(enrolled), probes.features)
    else:
        found = recognizer.distances(lent(enrolled), read_only(shown_to(recognizer, probes.faces)))
    distances = real_array(found, "distances", (len(probes.faces), people))
    return distances if distances.dtype.kind == "f" else distances.astype(float)
