"""Checking what a part returns, and guarding what it is given."""

from typing import Any

import numpy as np

from study.components.base import Arrays
from study.errors import EvaluationFailed


def read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view


def lent(arrays: Arrays) -> Arrays:
    """Shared state for one call: a new dict of read-only views, so that the call cannot change it."""
    return {name: read_only(array) for name, array in arrays.items()}


def state(returned: Any, stage: str) -> Arrays:
    """A copy in C order, which is the same whether it comes from this process, a worker or the disk."""
    if not (isinstance(returned, dict) and all(isinstance(name, str) for name in returned)):
        raise EvaluationFailed(f"{stage} should return a dict of arrays by name, not {returned!r:.60}")
    arrays = {name: np.array(value, order="C") for name, value in returned.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biufc":
            raise EvaluationFailed(f"{stage} should return numeric arrays, and {name!r} is not one")
        array.flags.writeable = False
    return arrays


def real_array(returned: Any, stage: str, shape: tuple[int | None, ...]) -> np.ndarray:
    """Finite real numbers of `shape`, in which None stands for any length."""
    array = np.asarray(returned)
    if array.dtype.kind == "c":
        raise EvaluationFailed(f"{stage} returned complex numbers; return their real part or magnitude")
    if array.dtype.kind not in "biuf":
        raise EvaluationFailed(f"{stage} should return an array of numbers, not {returned!r:.60}")
    if array.ndim != len(shape) or any(n not in (None, m) for n, m in zip(shape, array.shape, strict=True)):
        raise EvaluationFailed(
            f"{stage} returned shape {array.shape}, not {str(shape).replace('None', 'any')}"
        )
    if not np.isfinite(array).all():
        raise EvaluationFailed(f"{stage} returned NaN or infinity")
    return array


def pictures(returned: Any, stage: str, shape: tuple[int, ...], frames: np.ndarray) -> np.ndarray:
    """float32 pictures made from `frames`. They may overshoot [0, 1], but not be on another scale."""
    array = real_array(returned, stage, shape).astype(np.float32, copy=False)
    if array.max() > 2 and array.mean() > min(30 * frames.mean(), 2):
        raise EvaluationFailed(
            f"{stage} returned values up to {array.max():.4g}, and pictures run from 0 to 1, not to 255"
        )
    return array
