"""Bring pixels of any depth and size to 8 bits and one size."""

from functools import lru_cache

import numpy as np

from fsr_core.interpolation import resize_matrix, separable
from study.errors import InputError

_WHITES = (1, 255, 1023, 4095, 16383, 65535)
_OVERSHOOT = 0.2  # resampling in floating point rings a little past black and white


def white_level(values: np.ndarray, what: object) -> int:
    """The usual full scale that the values fit in."""
    low, high = float(values.min()), float(values.max())
    slack = _OVERSHOOT if values.dtype.kind == "f" else 0
    for white in _WHITES:
        if -slack * white <= low and high <= (1 + slack) * white:
            if low >= -slack * high:
                return white
            break
    raise InputError(
        f"{what} holds values from {low:g} to {high:g}, which are not grey levels. "
        "Save the faces as 0–1, 0–255 or 16-bit, without centring and without NaN."
    )


def to_bytes(values: np.ndarray, white: int = 255) -> np.ndarray:
    """Round grey levels from 0 to `white` to uint8."""
    if values.dtype == np.uint8 and white == 255:
        return values
    if white == 65535 and not np.any(values % 256):  # 8 bits that were shifted up, not stretched
        white = 255 * 256
    return np.rint(values.astype(np.float32) * (255 / white)).clip(0, 255).astype(np.uint8)


def resized(image: np.ndarray, size: tuple[int, int] | None) -> np.ndarray:
    """Antialiased bicubic resampling of one image."""
    if size is None or image.shape == size:
        return image
    rows, columns = map(_exact_weights, image.shape, size)
    return to_bytes(separable(rows, image.astype(float), columns))


@lru_cache(maxsize=64)
def _exact_weights(size: int, new_size: int) -> np.ndarray:
    """Of 20 bits, so that no sum is rounded: the checksum must not depend on the processor or its threads."""
    return np.rint(resize_matrix(size, new_size, "bicubic").astype(float) * 2**20) / 2**20
