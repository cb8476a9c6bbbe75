"""Copies between two sizes: small faces that were made by shrinking the large ones.

The filter is unknown, so it is fitted to the pairs that match best. What then remains of a copy is noise, of
one strength for the whole set. What remains of another photo is smooth, and of any strength.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from study.data.copies.shrinking import Shrinking
from study.data.copies.spectrum import APART, coarse

_SMALLEST = 6  # pixels a side; with fewer, different photos match by chance
_BAND = 3
_CANDIDATES = 8
_SEARCHES, _STEPS = 3, 3
_FITTED_PIXELS = 16_000  # of the pairs that the filter is fitted to

_ROUNDING = 0.7  # grey levels that remain of a copy without noise
_FAINT = 1.8  # and of one whose filter could not be fitted exactly
_MOST_NOISE = 0.85  # grey levels for each pixel of a side; more noise hides how two photos differ
_NOISE_LIMITS = np.geomspace(16, _ROUNDING, 50)
_SHARE_OF_CONTRAST = 0.5  # a match is no closer than chance if more than this remains
_WHITE, _WHITE_MEDIAN = 3.5, 1.3  # the most `smoothness` of one copy, and the median of a set of them
_CLEAR = 0.35  # the most `doubt` of a copy whose error is unusually large
_LEAD = 3  # the least log-likelihood by which a noisy match beats that of any other photo


@dataclass(frozen=True)
class _Matches:
    """For each small face, the most similar large one and what remains of their difference."""

    nearest: np.ndarray
    error: np.ndarray
    """In grey levels; infinite if the match is no closer than chance."""
    smoothness: np.ndarray
    doubt: np.ndarray
    """The error over that of the best match with another photo."""


def shrunk_copies(
    large: np.ndarray,
    small: np.ndarray,
    photos: np.ndarray,
    large_starts: np.ndarray,
    small_starts: np.ndarray,
) -> np.ndarray:
    """Pairs of an index into `large` and one into `small`.

    `photos` is equal for those of `large` that are one photo. Runs of clips must have equal `starts`.
    """
    if min(small.shape[1:]) < _SMALLEST:
        return np.empty((0, 2), int)
    apart = APART * (large_starts.any() and small_starts.any())
    places = apart * large_starts, apart * small_starts
    shrink = Shrinking(large.shape[1:], small.shape[1:])
    matches = _match(shrink(large), small, photos, *places)
    contrast = small.std(axis=(1, 2)) + 1
    for search in range(_SEARCHES):
        best = np.argsort(matches.error / contrast, kind="stable")[: max(_FITTED_PIXELS // small[0].size, 8)]
        originals, copies = large[matches.nearest[best]], small[best]
        if search:
            shrink.try_usual_filters(originals, copies)
        for _ in range(_STEPS):
            misfit = _size(copies - shrink(originals)) / contrast[best]
            # Later fits keep to the very best pairs, in case only a few are copies.
            chosen = misfit <= (1.3 * np.sort(misfit)[:3].max() if search else np.median(misfit))
            shrink.improve(originals[chosen], copies[chosen])
        matches = _match(shrink(large), small, photos, *places)
    found = np.flatnonzero((matches.error <= _ROUNDING) | _in_crowd(matches, small[0].size))
    return np.column_stack([matches.nearest[found], found])


def _match(
    shrunk: np.ndarray, small: np.ndarray, photos: np.ndarray, places: np.ndarray, own_places: np.ndarray
) -> _Matches:
    tree = KDTree(np.column_stack([coarse(shrunk, _BAND), places]))
    ranks = range(1, min(_CANDIDATES, len(shrunk)) + 1)
    candidates = tree.query(np.column_stack([coarse(small, _BAND), own_places]), ranks)[1]
    errors = [_size(small - shrunk[rank]) + np.abs(places[rank] - own_places) for rank in candidates.T]
    nearest = candidates[np.arange(len(small)), np.argmin(errors, axis=0)]
    first = np.min(errors, axis=0)
    second = np.min(errors, axis=0, where=photos[candidates.T] != photos[nearest], initial=APART)
    error = np.where(first < _SHARE_OF_CONTRAST * small.std(axis=(1, 2)), first, np.inf)
    return _Matches(nearest, error, _smoothness(small - shrunk[nearest]), first / (second + 1e-9))


def _in_crowd(matches: _Matches, pixels: int) -> np.ndarray:
    """Which matches belong to a crowd with like errors that stands apart from the rest.

    One noisy match proves nothing, since another photo can be as close. A crowd does, if what remains of it
    is noise, or is faint beside the second-best matches. A small crowd must stand further apart.
    """
    error, doubt = matches.error, matches.doubt
    is_unrivalled = pixels / 2 * (1 - doubt**2) >= _LEAD * doubt**2
    for limit in _NOISE_LIMITS:
        crowd = error <= limit
        reach = 1.4 if crowd.sum() >= 10 else 1.8
        if crowd.sum() < 2 * np.sum(~crowd & (error <= reach * limit)) + 3:
            continue
        noise = np.median(error[crowd])
        is_noise = np.median(matches.smoothness[crowd]) <= _WHITE_MEDIAN
        is_faint = noise <= _FAINT and np.median(doubt[crowd]) <= _CLEAR / 2 and crowd.mean() > 0.2
        if (limit - _ROUNDING) / 2 <= noise <= _MOST_NOISE * np.sqrt(pixels) and (is_noise or is_faint):
            usual = error <= noise * (1.05 + 2.5 / np.sqrt(pixels))  # 3.5 standard deviations
            near = error <= 2.5 * noise + _ROUNDING
            found = (usual & (matches.smoothness <= _WHITE)) | (near & (doubt <= _CLEAR))
            is_whole_set = found.mean() >= 0.8
            return is_unrivalled & (near if is_whole_set else found)
    return np.zeros(len(error), bool)


def _size(images: np.ndarray) -> np.ndarray:
    """The root mean square of each."""
    return np.sqrt(np.einsum("nij,nij->n", images, images) / images[0].size)


def _smoothness(images: np.ndarray) -> np.ndarray:
    """The power at each coarse frequency over that at each other one: about 1 for noise."""
    low = (coarse(images, _BAND) ** 2).sum(axis=1)
    high = np.maximum(_size(images) ** 2 - low, _ROUNDING**2)
    return low / high * (images[0].size / _BAND**2 - 1)
