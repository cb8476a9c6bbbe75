"""Bring pixels of any depth and size to 8 bits and one size."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from fsr_core.color import as_rgb
from fsr_core.interpolation import resize_matrix, separable
from study.data.listing import some
from study.errors import InputError

_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_OVERSHOOT = 0.2  # resampling rings a little past black and white
_STRAYS_A_SET, _STRAYS_A_FACE = 0.001, 0.02  # the shares of values that may lie anywhere, such as hot pixels


def white_level(faces: Iterable[tuple[str, np.ndarray]], what: object) -> tuple[int, list[str]]:
    """The usual full scale that the named faces fit in but for a few stray values, and a note on those."""
    bounds = np.outer(_WHITES, (-_OVERSHOOT, 1 + _OVERSHOOT))
    names, sizes, ranges, counts = [], [], [], []
    for name, face in faces:
        low, high = float(face.min()), float(face.max())
        names.append(name)
        sizes.append(face.size)
        ranges.append((low, high))
        counts.append(
            [0 if a <= low and high <= b else np.count_nonzero((face < a) | (face > b)) for a, b in bounds]
        )
    low, high, strays = np.min(ranges), np.max(ranges), np.array(counts)
    fits = strays <= np.maximum(_STRAYS_A_FACE * np.array(sizes), 1)[:, None]
    levels = np.flatnonzero(fits.all(axis=0) & (strays.sum(axis=0) <= max(_STRAYS_A_SET * sum(sizes), 1)))
    typical_low = np.median(ranges, axis=0)[0]
    if not (len(levels) and np.isfinite([low, high]).all() and typical_low >= -_OVERSHOOT * high):
        raise InputError(
            f"{what} holds values from {low:g} to {high:g}, which are not grey levels. "
            "Save the faces as 0–1, 0–255 or 16-bit, without centring and without NaN."
        )
    level = levels[0]
    usual = np.argmax(fits.mean(axis=0) >= 0.75)
    if 16 * _WHITES[usual] <= _WHITES[level]:
        raise InputError(
            f"{what} mixes two scales: most faces have white at {_WHITES[usual]}, but not "
            f"{some([name for name, fit in zip(names, fits[:, usual], strict=True) if not fit])}."
        )
    count = strays[:, level].sum()
    note = f"Clipped {count:,} × stray value; the values run from {low:g} to {high:g}."
    return _WHITES[level], [note] if count else []


def to_bytes(values: np.ndarray, white: int = 255) -> np.ndarray:
    """Round grey levels from 0 to `white` to uint8."""
    if values.dtype == np.uint8 and white == 255:
        return values
    if white == 65535 and not np.any(values % 256):  # 8 bits that were shifted up, not stretched
        white = 255 * 256
    return np.rint(values.astype(np.float32) * (255 / white)).clip(0, 255).astype(np.uint8)


def resized(image: np.ndarray, size: tuple[int, int] | None) -> np.ndarray:
    """Antialiased bicubic resampling of one image, grey or RGB."""
    if size is None or image.shape[:2] == size:
        return image
    if image.ndim == 3:
        return np.dstack([resized(image[..., channel], size) for channel in range(3)])
    rows, columns = map(_exact_weights, image.shape, size)
    return to_bytes(separable(rows, image.astype(float), columns))


def in_rgb(image: np.ndarray) -> np.ndarray:
    return as_rgb(image) if image.ndim == 2 else image


@lru_cache(maxsize=64)
def _exact_weights(size: int, new_size: int) -> np.ndarray:
    """Of 20 bits, so that no sum is rounded: the checksum must not depend on the processor or its threads."""
    return np.rint(resize_matrix(size, new_size, "bicubic").astype(float) * 2**20) / 2**20
