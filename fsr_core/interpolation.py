"""Separable resampling as matrices, with pixel centres aligned and borders mirrored."""

from functools import lru_cache
from typing import Literal

import numpy as np

Kernel = Literal["nearest", "bilinear", "bicubic"]


def mirror(index: np.ndarray, size: int) -> np.ndarray:
    """Fold any pixel index into `range(size)`; the border pixel repeats (half-sample symmetry)."""
    index = index % (2 * size)
    return np.minimum(index, 2 * size - 1 - index)


def tap_matrix(taps: np.ndarray, weights: np.ndarray, size: int) -> np.ndarray:
    """The matrix whose row i averages the pixels `taps[i]` of a line of `size` by `weights[i]`."""
    matrix = np.zeros((len(taps), size))
    np.add.at(matrix, (np.arange(len(taps))[:, None], mirror(taps, size)), weights)
    return matrix / matrix.sum(axis=1, keepdims=True)


def _weights(kernel: Kernel, offset: np.ndarray) -> np.ndarray:
    if kernel == "nearest":
        return ((offset >= -0.5) & (offset < 0.5)).astype(float)
    t = np.abs(offset)
    if kernel == "bilinear":
        return np.maximum(1 - t, 0)
    near, far = (1.5 * t - 2.5) * t * t + 1, ((-0.5 * t + 2.5) * t - 4) * t + 2  # Keys, a = -1/2
    return np.where(t <= 1, near, np.where(t < 2, far, 0))


@lru_cache(maxsize=64)
def resize_matrix(size: int, new_size: int, kernel: Kernel) -> np.ndarray:
    """`[new_size, size]`. Shrinking widens the kernel against aliasing, as MATLAB's imresize does."""
    step = size / new_size
    width = max(step, 1)
    centres = (np.arange(new_size)[:, None] + 0.5) * step - 0.5
    reach = int(np.ceil(2 * width))
    taps = np.floor(centres).astype(int) + np.arange(-reach, reach + 2)
    matrix = tap_matrix(taps, _weights(kernel, (centres - taps) / width), size).astype(np.float32)
    matrix.flags.writeable = False
    return matrix


def separable(rows: np.ndarray, images: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`rows @ image @ columns.T` for every image of `[..., height, width]`."""
    across = images.reshape(-1, images.shape[-1]) @ columns.T
    return rows @ across.reshape(*images.shape[:-1], len(columns))


def resize(images: np.ndarray, shape: tuple[int, int], kernel: Kernel = "bicubic") -> np.ndarray:
    """Resample `[..., height, width]` to `[..., *shape]`."""
    height, width = images.shape[-2:]
    return separable(resize_matrix(height, shape[0], kernel), images, resize_matrix(width, shape[1], kernel))
