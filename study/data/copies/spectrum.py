"""The coarse part of a picture, which encoding and resizing leave alone."""

import numpy as np

APART = 1000
"""Grey levels: further than any two pictures lie from each other."""
_BLOCK = 256


def filtered(rows: np.ndarray, stills: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """`rows @ still @ columns.T` for each still, without holding them all as floats."""
    blocks = np.split(stills, range(_BLOCK, len(stills), _BLOCK))
    rows, columns = rows.astype(np.float32), columns.astype(np.float32)
    return np.concatenate([rows @ block.astype(np.float32) @ columns.T for block in blocks]).astype(float)


def coarse(stills: np.ndarray, band: int) -> np.ndarray:
    """The lowest `band` × `band` cosine coefficients, as `[n, band²]`.

    They are in grey levels whatever the size: the first is the mean, and their norm is a root mean square.
    """
    rows, columns = (_cosines(side, band) for side in stills.shape[1:])
    return filtered(rows, stills, columns).reshape(len(stills), -1)


def _cosines(side: int, band: int) -> np.ndarray:
    waves = np.cos(np.pi * np.outer(np.arange(band), np.arange(side) + 0.5) / side) / side
    waves[1:] *= np.sqrt(2)
    return waves
