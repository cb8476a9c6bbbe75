"""A trained method's stages. Between them, one dict holds the checkpoint and the curves so far."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from fsr_core.camera import Camera
from study.components.base import Arrays
from study.components.outputs import lent, read_only, state
from study.errors import EvaluationFailed
from study.evaluation.stages.channels import FACES, SEQUENCES, shown_to
from study.evaluation.stages.filming import unit
from study.evaluation.stages.reconstructing import assumed_camera
from study.methods.trained import Examples, TrainedMethod

HELD_OUT_LOSS = "held_out_loss"
_STATE, _CURVE, _STOPPED = "state/", "curve/", "stopped"
_TRAINING_STREAM = 110

Curves = dict[str, list[float]]
"""By name, one figure for each epoch."""
Limits = tuple[float, ...]
"""For each epoch, the held-out loss that a fit must have reached by then to go on."""


@dataclass(frozen=True)
class TrainingReport:
    curves: Curves
    is_stopped: bool


def filmed_faces(shards: list[Arrays], seen: list[Arrays], people: np.ndarray) -> Arrays:
    return {
        "pixels": np.concatenate([shard["pixels"][:, 0] for shard in shards]),
        "labels": np.unique(people, return_inverse=True)[1],
        **{name: np.concatenate([one[name] for one in seen]) for name in ("frames", "motion")},
    }


def train(
    method: TrainedMethod,
    progress: Arrays | None,
    faces: list[Arrays],
    camera: Camera,
    seed: int,
    epochs: range,
    limits: Limits,
    is_needless: bool,
) -> Arrays:
    """Some epochs on the first of `faces`, judged on the second. Each epoch has its own random numbers."""
    if progress and progress[_STOPPED]:
        return progress
    training, held_out = (_examples(method, own) for own in faces)
    camera = assumed_camera(method, camera, is_color=faces[0]["pixels"].ndim > FACES)
    if progress:
        checkpoint, curves = prior_of(progress), report(progress).curves
    else:
        checkpoint, curves = state(method.begin(training, camera, _generator(seed, 0)), "begin"), {}
    is_stopped = is_needless
    for number in epochs:
        if is_stopped:
            break
        returned = method.epoch(lent(checkpoint), number, training, camera, _generator(seed, number))
        if not (isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], dict)):
            raise EvaluationFailed("epoch should return the checkpoint and a dict of figures")
        checkpoint = state(returned[0], "epoch")
        loss = method.held_out_loss(lent(checkpoint), held_out, camera)
        curves = _extended(curves, returned[1] | {HELD_OUT_LOSS: loss}, number)
        is_stopped = number <= len(limits) and min(curves[HELD_OUT_LOSS]) > limits[number - 1]
    named = {_CURVE + name: np.array(curve) for name, curve in curves.items()}
    return _with_state(named | {_STOPPED: np.array(is_stopped)}, checkpoint)


def finish(method: TrainedMethod, progress: Arrays) -> Arrays:
    return _with_state(progress, state(method.finish(lent(prior_of(progress))), "finish"))


def prior_of(progress: Arrays) -> Arrays:
    return _under(_STATE, progress)


def report(progress: Arrays) -> TrainingReport:
    curves = {name: curve.tolist() for name, curve in _under(_CURVE, progress).items()}
    return TrainingReport(curves, is_stopped(progress))


def is_stopped(progress: Arrays) -> bool:
    return bool(progress[_STOPPED])


def _under(prefix: str, progress: Arrays) -> Arrays:
    return {name.removeprefix(prefix): array for name, array in progress.items() if name.startswith(prefix)}


def _with_state(progress: Arrays, arrays: Arrays) -> Arrays:
    others = {name: array for name, array in progress.items() if not name.startswith(_STATE)}
    return others | {_STATE + name: array for name, array in arrays.items()}


def _generator(seed: int, epoch: int) -> np.random.Generator:
    return np.random.default_rng([seed, _TRAINING_STREAM, epoch])


def _examples(method: TrainedMethod, filmed: Arrays) -> Examples:
    faces, frames = shown_to(method, unit(filmed["pixels"])), shown_to(method, filmed["frames"], SEQUENCES)
    return Examples(*map(read_only, (faces, filmed["labels"], frames, filmed["motion"])))


def _extended(curves: Curves, figures: dict[Any, Any], epoch: int) -> Curves:
    if curves and curves.keys() != figures.keys():
        raise EvaluationFailed(f"every epoch should report the same figures, and epoch {epoch} has others")
    for name, value in figures.items():
        if not (isinstance(name, str) and name.isidentifier() and name.isascii() and len(name) <= 100):
            raise EvaluationFailed(f"a figure's name should be letters, digits and _, not {name!r:.60}")
        if not isinstance(value, Real):
            raise EvaluationFailed(f"{name} should be a plain number, not {value!r:.60}")
        if not math.isfinite(value):
            raise EvaluationFailed(f"training diverged: {name} is {value} in epoch {epoch}")
    return {name: [*curves.get(name, ()), float(value)] for name, value in figures.items()}
