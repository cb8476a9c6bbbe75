"""Photometric normalisations: each face `[n, height, width]` in [0, 1] is corrected by itself."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from fsr_core.camera import Camera
from fsr_core.chunks import chunks

Normalization = Literal["none", "unit", "standard", "equalize", "log", "self_quotient", "tan_triggs"]

_DARK = 4 / 255
"""Added before a logarithm or a division, so that the rounding of black pixels is not magnified."""


def _mean(faces: np.ndarray) -> np.ndarray:
    return faces.mean(axis=(1, 2), keepdims=True)


def _blur(faces: np.ndarray, sigma: float) -> np.ndarray:
    return Camera(faces.shape[1:], scale=1, psf_sigma=sigma).forward(faces)


def _power_scaled(faces: np.ndarray, sizes: np.ndarray, power: float) -> np.ndarray:
    """Divide by the power mean of `sizes`, unless that is mere rounding."""
    return faces / np.maximum(_mean(sizes**power) ** (1 / power), 1e-4)


def _unit(faces: np.ndarray) -> np.ndarray:
    return _power_scaled(faces, faces, 2) / faces[0].size ** 0.5


def _standard(faces: np.ndarray) -> np.ndarray:
    centred = faces - _mean(faces)
    return _power_scaled(centred, centred, 2)


def _equalize(faces: np.ndarray) -> np.ndarray:
    """The share of the face's pixels that are no brighter, at 256 levels."""
    bins = np.rint(faces * 255).astype(np.intp) + 256 * np.arange(len(faces))[:, None, None]
    counts = np.bincount(bins.ravel(), minlength=256 * len(faces)).reshape(-1, 256)
    return (counts.cumsum(axis=1) / faces[0].size).ravel()[bins]


def _log(faces: np.ndarray) -> np.ndarray:
    logs = np.log(faces + _DARK)
    return logs - _mean(logs)


def _self_quotient(faces: np.ndarray) -> np.ndarray:
    """The face over its own blur (Wang, Li and Wang), with one Gaussian of a sixteenth of its height."""
    return (faces + _DARK) / (_blur(faces, max(faces.shape[1] / 16, 1)) + _DARK)


def _tan_triggs(faces: np.ndarray) -> np.ndarray:
    """Tan and Triggs's chain. Their blurs of 1 and 2 pixels suit 128 rows, and scale down to half."""
    sigma = max(faces.shape[1] / 128, 0.5)
    compressed = faces**0.2
    compressed -= _mean(compressed)  # or the blurs would round a flat face into detail
    detail = _blur(compressed, sigma) - _blur(compressed, 2 * sigma)
    detail = _power_scaled(detail, np.abs(detail), 0.1)
    detail = _power_scaled(detail, np.minimum(np.abs(detail), 10), 0.1)
    return 10 * np.tanh(detail / 10)


_NORMALIZATIONS: dict[Normalization, Callable[[np.ndarray], np.ndarray]] = {
    "none": lambda faces: faces,
    "unit": _unit,
    "standard": _standard,
    "equalize": _equalize,
    "log": _log,
    "self_quotient": _self_quotient,
    "tan_triggs": _tan_triggs,
}


def normalize(faces: np.ndarray, normalization: Normalization, gamma: float = 1.0) -> np.ndarray:
    """Raise the pixels to the power `gamma`, then normalise them."""
    if normalization == "none" and gamma == 1:
        return faces
    result = np.empty(faces.shape, np.float32)
    for part in chunks(len(faces), faces.shape[1] * faces.shape[2]):
        result[part] = _NORMALIZATIONS[normalization](faces[part].clip(0, 1) ** gamma)
    return result
