"""The orthonormal DCT-II. With mirrored borders it diagonalises every symmetric filter."""

from functools import lru_cache

import numpy as np

from fsr_core.interpolation import separable


@lru_cache(maxsize=32)
def cosines(size: int) -> np.ndarray:
    """The basis of a line, one frequency a row."""
    basis = np.cos(np.pi / size * np.outer(np.arange(size), np.arange(size) + 0.5))
    basis /= np.linalg.norm(basis, axis=1, keepdims=True)
    basis.flags.writeable = False
    return basis


def _bases(array: np.ndarray) -> list[np.ndarray]:
    return [cosines(size).astype(array.dtype) for size in array.shape[-2:]]


def dct(images: np.ndarray) -> np.ndarray:
    """The spectra of `[..., height, width]`."""
    rows, columns = _bases(images)
    return separable(rows, images, columns)


def idct(spectra: np.ndarray) -> np.ndarray:
    rows, columns = _bases(spectra)
    return separable(rows.T, spectra, columns.T)
