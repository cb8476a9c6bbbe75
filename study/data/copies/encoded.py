"""Copies among faces of one size: a photo that was compressed, or stored smaller and enlarged again.

Both change fine detail and keep the coarse part of the picture. Another light, pose or expression, however
slight, changes the coarse part most.
"""

import numpy as np
from scipy.spatial import KDTree

from study.data.copies.spectrum import APART, coarse

_NEIGHBOURS = 8
_REACH = 2.5  # grey levels between the lowest 4×4 coefficients, within which a pair is examined
_SMALLEST = 16  # pixels a side; below it, detail cannot be told from the coarse part

# Bounds on the coarse change of a copy, in grey levels.
_ROUNDING = 0.025  # for each frequency along a side
_SHARE_OF_CHANGE = 0.15  # of the whole change; the most alike of PIE's photos have 0.25
_SHARE_OF_CONTRAST = 0.3  # keeps nearly black pictures apart
_MOST = 1.6
_GRAIN = 0.8  # a whole change above this share of the contrast is two exposures' own noise


def encoded_copies(stills: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Pairs of indices, `[pairs, 2]`. Only stills with equal `starts` are compared."""
    if min(stills.shape[1:]) < _SMALLEST:
        return np.empty((0, 2), int)
    band = 8 if min(stills.shape[1:]) >= 24 else 4
    spectra = coarse(stills, band)
    pairs = _neighbours(spectra.reshape(-1, band, band)[:, :4, :4].reshape(-1, 16), starts)
    one, other = spectra[pairs.T]
    change = _coarse_change(one, other, band)
    contrast = np.linalg.norm(one[:, 1:] + other[:, 1:], axis=1) / 2
    close = change <= np.minimum(_MOST, _SHARE_OF_CONTRAST * contrast)
    pairs, change = pairs[close], change[close]
    whole = np.array([np.std(stills[i].astype(float) - stills[j]) for i, j in pairs])
    bound = _ROUNDING * band + _SHARE_OF_CHANGE * np.maximum(whole, 1)
    return pairs[(change <= bound) & (whole <= _GRAIN * contrast[close])]


def _neighbours(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    points = np.column_stack([points, APART * starts])
    found = KDTree(points).query(points, _NEIGHBOURS + 1, distance_upper_bound=_REACH)[1]
    own, place = np.nonzero((found < len(points)) & (found != np.arange(len(points))[:, None]))
    return np.unique(np.sort(np.column_stack([own, found[own, place]])), axis=0)


def _coarse_change(one: np.ndarray, other: np.ndarray, band: int) -> np.ndarray:
    """What remains of the difference after allowing for blur, and for pixels that were rounded down."""
    difference = one - other
    difference[:, 0] -= difference[:, 0].clip(-0.5, 0.5)
    frequency = np.add.outer(np.arange(band) ** 2, np.arange(band) ** 2).ravel()
    blur = (one + other) * frequency
    explained = (difference * blur).sum(axis=1) ** 2 / ((blur**2).sum(axis=1) + 1e-9)
    return np.sqrt(np.maximum((difference**2).sum(axis=1) - explained, 0))
