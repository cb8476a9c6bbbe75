"""Eigenfaces (Turk and Pentland) and fisherfaces (Belhumeur, Hespanha and Kriegman) on flat samples."""

import numpy as np

from fsr_core.face_space import principal_axes

_LARGEST_EXACT = 3000


def _leading_span(samples: np.ndarray, width: int) -> np.ndarray:
    """Orthonormal rows near the leading axes, by subspace iteration (Halko, Martinsson and Tropp)."""
    weights = np.random.default_rng(0).standard_normal((width, len(samples)), np.float32)
    for _ in range(2):
        weights = np.linalg.qr(samples @ (weights @ samples).T).Q.T
    return principal_axes(weights @ samples, width)[0]


def principal_components(samples: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The mean of `samples [n, pixels]` and their leading axes `[at most count, pixels]` about it.

    Exact unless there are thousands of both samples and pixels, where that would take cubic time.
    """
    mean = samples.mean(axis=0, dtype=np.float64).astype(np.float32)
    centred = samples - mean
    if not centred.any():  # one null axis, under which everybody is equally near
        return mean, centred[:1]
    if min(samples.shape) <= _LARGEST_EXACT:
        return mean, principal_axes(centred, count)[0]
    span = _leading_span(centred, count + count // 5)
    return mean, principal_axes(centred @ span.T, count)[0] @ span


def by_person(labels: np.ndarray) -> np.ndarray:
    """Where each person's run starts in ascending `labels`."""
    return np.flatnonzero(np.diff(labels, prepend=-1))


def person_means(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """`[people, dimension]` in float64, for ascending `labels`."""
    return np.add.reduceat(features, by_person(labels), dtype=np.float64) / np.bincount(labels)[:, None]


def within_covariance(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The pooled covariance of each person's features about their own mean."""
    deviations = features - person_means(features, labels)[labels]
    return deviations.T @ deviations / len(features)


def whitener(covariance: np.ndarray, ridge: float, total: float) -> np.ndarray:
    """T with `T (covariance + ridge × its mean variance × I) Tᵀ = I`.

    A trace of the features' `total` variance keeps T finite when nobody's images differ.
    """
    size = len(covariance)
    floor = (ridge * np.trace(covariance) + 1e-9 * total + 1e-30) / size
    return _inverse_root(covariance + floor * np.eye(size))


def _inverse_root(matrix: np.ndarray) -> np.ndarray:
    """The inverse of the Cholesky factor, by halves: numpy's inverse does not know that it is triangular."""
    half = len(matrix) // 2
    if half < 20:
        return np.linalg.inv(np.linalg.cholesky(matrix))
    result = np.zeros_like(matrix)
    result[:half, :half] = first = _inverse_root(matrix[:half, :half])
    below = matrix[half:, :half] @ first.T
    result[half:, half:] = second = _inverse_root(matrix[half:, half:] - below @ below.T)
    result[half:, :half] = -second @ (below @ first)
    return result


def discriminants(means: np.ndarray, whiten: np.ndarray) -> np.ndarray:
    """Fisher's directions `[at most people - 1, dimension]`, of unit variance within a person."""
    spread = (means - means.mean(axis=0)) @ whiten.T
    return principal_axes(spread, len(means) - 1)[0] @ whiten
