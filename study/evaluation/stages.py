"""The functions that workers run. Each is given only what it may read."""

import time

import numpy as np

from fsr_core import metrics, motion
from fsr_core.camera import Camera
from fsr_core.face_space import FaceFeatures, principal_axes
from study.components.base import Arrays
from study.errors import EvaluationFailed
from study.methods.base import Method
from study.recognizers.base import Recognizer

ESTIMATORS = {
    "estimated": motion.estimate_motion,
    "global": motion.global_motion,
    "blocks": motion.block_motion,
}
_PRIOR, _CAMERA = 100, 101


def unit(pixels: np.ndarray) -> np.ndarray:
    return (pixels / np.float32(255)).astype(np.float32, copy=False)


def capture(shard: Arrays, camera: Camera, how: str, seed: int) -> Arrays:
    """What the camera sees of each sample. Its jitter and noise hang off the seed and the sample's `draw`."""
    generators = [np.random.default_rng([seed, _CAMERA, *draw]) for draw in shard["draws"]]
    if "recorded" in shard:
        return observed(unit(shard["recorded"]), camera, how)
    if shard["pixels"].shape[1] > 1:
        clips = np.array([camera.forward(clip / 255) for clip in shard["pixels"]])
        return observed(camera.digitise(clips, generators), camera, how)
    frames, shifts = camera.capture(unit(shard["pixels"][:, 0]), generators)
    return {"frames": frames, "motion": shifts} if how == "known" else observed(frames, camera, how)


def observed(frames: np.ndarray, camera: Camera, how: str) -> Arrays:
    """Frames with their estimated motion; where it was to be known but is not, the default estimator's."""
    if frames.shape[1] == 1:
        return {"frames": frames, "motion": np.zeros((len(frames), 1, 2), np.float32)}
    return {"frames": frames, "motion": ESTIMATORS.get(how, motion.estimate_motion)(frames, camera.scale)}


def _plain(state: Arrays, stage: str) -> Arrays:
    """Read-only and in C order: the same whether it comes from here, a worker or the disk."""
    if not isinstance(state, dict):
        raise EvaluationFailed(f"{stage} should return a dict of arrays, not {type(state).__name__}")
    arrays = {name: np.asarray(value, order="C").view() for name, value in state.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biufc":
            raise EvaluationFailed(f"{stage} should return numeric arrays, and {name!r} is none")
        array.flags.writeable = False
    return arrays


def fit_prior(method: Method, training: Arrays, camera: Camera, seed: int) -> Arrays:
    rng = np.random.default_rng([seed, _PRIOR])
    return _plain(method.fit(unit(training["pixels"]), method.assumed(camera), rng), "fit")


def prepare(method: Method, prior: Arrays, seen: Arrays, camera: Camera) -> Arrays:
    frames, moves = _plain(seen, "capture").values()
    return _plain(method.prepare(prior, frames, moves, method.assumed(camera)), "prepare")


def estimate(
    method: Method, prior: Arrays, prepared: Arrays, camera: Camera, count: int
) -> tuple[np.ndarray, FaceFeatures | None]:
    """The method's `count` faces as pictures in [0, 1], and as features if it works in a face space."""
    result = method.reconstruct(prior, _plain(prepared, "prepare"), method.assumed(camera))
    features = result if isinstance(result, FaceFeatures) else None
    images = features.images() if features else np.asarray(result, np.float32)
    if images.shape != (count, *camera.shape):
        raise EvaluationFailed(f"reconstruct returned shape {images.shape}, not {(count, *camera.shape)}")
    if not np.isfinite(images).all():
        raise EvaluationFailed("reconstruct returned NaN or infinity")
    return images.clip(0, 1), features


def deliver(method: Method, prior: Arrays, prepared: Arrays, camera: Camera, shard: Arrays) -> Arrays:
    """Gallery images as camera and method deliver them."""
    return {"frames": estimate(method, prior, prepared, camera, len(shard["labels"]))[0][:, None]}


def decompose_sharp(recognizer: Recognizer, gallery: Arrays) -> Arrays:
    return _plain(recognizer.decompose(unit(gallery["pixels"]), gallery["labels"]), "decompose")


def decompose_degraded(recognizer: Recognizer, gallery: Arrays, *shards: Arrays) -> Arrays:
    images = np.concatenate([shard["frames"][:, 0] for shard in shards])
    return _plain(recognizer.decompose(images, gallery["labels"]), "decompose")


def fit_recognizer(recognizer: Recognizer, decomposition: Arrays) -> Arrays:
    return _plain(recognizer.fit(decomposition), "fit")


def feature_space(training: Arrays, dimension: int) -> Arrays:
    """Φ for Gunturk's eq. 33, the same for every method."""
    faces = unit(training["pixels"])
    return {"axes": principal_axes(faces.reshape(len(faces), -1), dimension)[0]}


def ground_truth(shard: Arrays, space: Arrays) -> Arrays:
    """What the image metrics compare with; empty for real low-resolution probes."""
    if "recorded" in shard:
        return {}
    faces = unit(shard["pixels"][:, 0])
    return {"faces": faces, "features": faces.reshape(len(faces), -1) @ space["axes"].T}


def distances(
    recognizer: Recognizer,
    fitted: Arrays,
    frames: np.ndarray,
    images: np.ndarray,
    features: FaceFeatures | None,
) -> np.ndarray:
    """From each probe to each person, matching whatever the recogniser was trained on."""
    if recognizer.train_on == "camera":
        return recognizer.match(fitted, frames[:, 0])
    return recognizer.match_features(fitted, features) if features else recognizer.match(fitted, images)


def _verdicts(table: np.ndarray, labels: np.ndarray) -> Arrays:
    """Each probe's rank, predicted person and margin. Equal distances rank in the people's order."""
    if not np.isfinite(table).all():
        raise EvaluationFailed("the recogniser returned NaN or infinity")
    own = np.arange(table.shape[1]) == labels[:, None]
    true = table[own].astype(float)
    lead = np.where(own, np.inf, table).min(axis=1) - true
    return {
        "rank": 1 + own[np.arange(len(own))[:, None], table.argsort(axis=1, kind="stable")].argmax(axis=1),
        "predicted": table.argmin(axis=1),
        "margin": np.tanh(lead / np.maximum(table.std(axis=1, dtype=float), 1e-30)),
    }


def score_shard(
    method: Method,
    recognizer: Recognizer,
    camera: Camera,
    prior: Arrays,
    prepared: Arrays,
    fitted: Arrays,
    space: Arrays,
    seen: Arrays,
    truth: Arrays,
    labels: np.ndarray,
    shown: np.ndarray,
    hopeless: bool,
) -> Arrays | None:
    """Reconstruct and recognise one shard's probes, unless earlier shards have shown it to be `hopeless`."""
    if hopeless:
        return None
    start = time.perf_counter()
    images, features = estimate(method, prior, prepared, camera, len(labels))
    reconstructed = time.perf_counter()
    result = _verdicts(distances(recognizer, fitted, seen["frames"], images, features), labels)
    recognised = time.perf_counter()
    if truth:
        estimated = (features.images() if features else images).reshape(len(images), -1) @ space["axes"].T
        result["psnr"] = metrics.psnr(images, truth["faces"])
        result["ssim"] = metrics.ssim(images, truth["faces"])
        result["feature_error"] = metrics.feature_error(estimated, truth["features"])
    seconds = np.diff([start, reconstructed, recognised, time.perf_counter()])
    return result | {"seconds": seconds, "shown": eight_bits(images[shown])}


def score_sharp_shard(recognizer: Recognizer, fitted: Arrays, truth: Arrays, labels: np.ndarray) -> Arrays:
    return _verdicts(recognizer.match(fitted, truth["faces"]), labels)


def eight_bits(images: np.ndarray) -> np.ndarray:
    return np.rint(images.clip(0, 1) * 255).astype(np.uint8)
