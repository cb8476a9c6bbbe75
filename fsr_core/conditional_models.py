"""The person models of `person_models`, with mirrored faces as a person's own and the camera's noise.

Arrays of faces are `[views, 2, images, dimension]`. The first view is the gallery itself, and the others
show it slightly shifted, as further people who are never candidates. The second axis is plain and mirrored.
"""

from typing import NamedTuple

import numpy as np

from fsr_core.chunks import chunks
from fsr_core.person_models import student, student_distances
from fsr_core.subspace import by_person, whitener

_REFINEMENTS = 2
MOST_IMAGES, MOST_EACH = 1000, 100
"""The shared covariance is learnt from about this many images at most, and from this many of one person."""


class Models(NamedTuple):
    means: np.ndarray
    """`[people, dimension]`."""
    factors: np.ndarray
    """`[people, rank, dimension]`: F, with `FᵀF` a person's own covariance over the pooling."""
    places: np.ndarray
    """`[n, dimension]`: gallery images, plain and mirrored."""
    surprises: np.ndarray
    """`[n, views, dimension]`: by how much each is missed when predicted from its person's other images."""
    floor: np.ndarray
    """`[dimension, dimension]`: what is added to every shared covariance."""


def _rows_by_count(labels: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """The people with equally many images, and their rows `[people, images]`."""
    counts, starts = np.bincount(labels), by_person(labels)
    groups = ((np.flatnonzero(counts == count), count) for count in np.unique(counts))
    return [(people, starts[people, None] + np.arange(count)) for people, count in groups]


def _weights(count: int, mirror: float) -> np.ndarray:
    return np.repeat([1, mirror], count) / (count * (1 + mirror))


def _twinned(faces: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`[views, people, 2 × images, dimension]`: each person's plain images, and then the mirrored ones."""
    return np.concatenate([faces[:, 0, rows], faces[:, 1, rows]], axis=2).astype(np.float64)


def left_out(own: np.ndarray, weights: np.ndarray, whiten: np.ndarray, pooling: float) -> np.ndarray:
    """`[..., images, 2 × images]`: the combinations of `own` that are its plain images' surprises.

    Each image is left out together with its mirror image, which would give half of it away. This is the
    block form of leave-one-out residuals in weighted ridge regression with an intercept.
    """
    count = own.shape[-2] // 2
    if count == 1:  # all there is to go by is how the face differs from its mirror image
        return np.broadcast_to([[1.0, -1.0]], (*own.shape[:-2], 1, 2))
    white = (own - own.mean(axis=-2, keepdims=True)) @ whiten.T
    precision = np.linalg.inv(white @ white.mT / pooling + np.diag(1 / weights))
    sums = precision.sum(axis=-1, keepdims=True)
    precision -= sums * sums.mT / sums.sum(axis=-2, keepdims=True)
    plain, twin = np.arange(count), np.arange(count) + count
    a, b, c = (precision[..., i, j, None] for i, j in ((plain, plain), (plain, twin), (twin, twin)))
    return (c * precision[..., :count, :] - b * precision[..., count:, :]) / (a * c - b * b)


def _surprises(
    faces: np.ndarray, labels: np.ndarray, pooling: float, mirror: float, ridge: float, floor: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    groups = [rows[:, :: -(-rows.shape[1] // MOST_EACH)] for _, rows in _rows_by_count(labels)]
    groups = [rows for rows in groups if rows.shape[1] > 1] or groups
    stride = -(-sum(rows.size for rows in groups) // MOST_IMAGES)
    stacks = [_twinned(faces, rows[::stride]) for rows in groups]
    total = faces[0, 0].var(axis=0).sum()

    def joined(parts: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([part.reshape(len(part), -1, part.shape[-1]) for part in parts], axis=1)

    def whitening(misses: np.ndarray) -> np.ndarray:
        return whitener(misses[0].T @ misses[0] / misses.shape[1] + floor, ridge, total)

    def missed(own: np.ndarray, whiten: np.ndarray) -> np.ndarray:
        count = own.shape[-2] // 2
        combinations = left_out(own, _weights(count, mirror), whiten, pooling)
        return np.concatenate([combinations @ own, combinations @ np.roll(own, count, axis=-2)], axis=-2)

    misses = joined([own - own.mean(axis=-2, keepdims=True) for own in stacks])
    for views in [1] * (_REFINEMENTS - 1) + [len(faces)]:
        whiten = whitening(misses)
        misses = joined([missed(own[:views], whiten) for own in stacks])
    # Damp the largest surprises, as a heavy-tailed fit would.
    lengths = np.linalg.norm(misses @ whitening(misses).T, axis=-1, keepdims=True) + 1e-30
    misses *= np.sqrt(lengths.mean() / lengths / len(faces))
    return joined(stacks)[0], misses.swapaxes(0, 1)


def learn(
    faces: np.ndarray, labels: np.ndarray, pooling: float, mirror: float, ridge: float, spread: float
) -> Models:
    """`labels` ascend. `mirror` weighs a mirrored image against a plain one.

    `spread` is the share of the covariance of all faces that any person may show.
    """
    dimension, groups = faces.shape[-1], _rows_by_count(labels)
    means = np.empty((labels[-1] + 1, dimension))
    factors = np.zeros((len(means), min(2 * groups[-1][1].shape[1], dimension), dimension))
    for people, rows in groups:
        own, weights = _twinned(faces[:1], rows)[0], _weights(rows.shape[1], mirror)
        means[people] = weights @ own
        deviations = (own - means[people, None]) * np.sqrt(weights / pooling)[:, None]
        factor = np.asarray(np.linalg.qr(deviations, "r"))
        factors[people, : factor.shape[1]] = factor
    everyone = faces[0].reshape(-1, dimension).astype(np.float64)
    everyone -= everyone.mean(axis=0)
    floor = spread * everyone.T @ everyone / len(everyone)
    places, surprises = _surprises(faces, labels, pooling, mirror, ridge, floor)
    return Models(means, factors, places, np.ascontiguousarray(surprises, np.float32), floor)


def shared_covariances(models: Models, probes: np.ndarray, neighbours: int) -> np.ndarray:
    """`[probes, dimension, dimension]`. Surprises weigh as in `person_models.local_covariance`."""
    places, size = models.places, probes.shape[1]
    squares = np.vecdot(probes, probes)[:, None] - 2 * probes @ places.T + np.vecdot(places, places)
    squares = np.maximum(squares, 0) + 1e-9 * places.var(axis=0).sum() + 1e-30
    last = min(neighbours, len(places)) - 1
    weights = np.reciprocal(np.square(np.square(1 + squares / np.partition(squares, last)[:, last, None])))
    weights = (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)
    weights[weights < 1e-12] = 0  # or the products would be subnormal, which is slow
    sums = np.zeros((len(probes), size * size), np.float32)
    for start in range(0, len(places), 256):
        some = models.surprises[start : start + 256]
        sums += weights[:, start : start + 256] @ (some.mT.copy() @ some).reshape(len(some), -1)
    return sums.reshape(-1, size, size) + models.floor


def rough_distances(models: Models, probes: np.ndarray, ridge: float) -> np.ndarray:
    """`[probes, people]` under one shared covariance for all probes."""
    misses = models.surprises.reshape(-1, probes.shape[1]).astype(np.float64)
    shared = misses.T @ misses / len(models.surprises) + models.floor
    whiten = whitener(shared, ridge, models.places.var(axis=0).sum())
    probes, means, factors = probes @ whiten.T, models.means @ whiten.T, models.factors @ whiten.T
    roots = np.linalg.cholesky(factors @ factors.mT + np.eye(factors.shape[1]))
    factors = np.linalg.solve(roots, factors)  # Woodbury's identity
    squares = np.vecdot(probes, probes) - 2 * means @ probes.T + np.vecdot(means, means)[:, None]
    for part in chunks(len(means), factors.shape[1] * len(probes)):
        along = factors[part] @ probes.T - factors[part] @ means[part, :, None]
        squares[part] -= np.sum(along * along, axis=1)
    return student(squares.T, 2 * np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1), len(whiten))


def distances(
    models: Models,
    probes: np.ndarray,
    noise: np.ndarray | float,
    neighbours: int,
    ridge: float,
    candidates: int,
) -> np.ndarray:
    """`[probes, people]`. `noise` is each probe's covariance of it.

    The `candidates` who are roughly nearest are scored under the probe's own shared covariance. The others
    follow them, in their rough order and with their rough gaps.
    """
    probes, total = probes.astype(np.float64), models.places.var(axis=0).sum()
    result = rough_distances(models, probes, ridge)
    nearest = np.argsort(result, axis=1, kind="stable")[:, :candidates]
    shared = shared_covariances(models, probes, neighbours) + noise
    for row, probe, people, covariance in zip(result, probes, nearest, shared, strict=True):
        whiten = whitener(covariance, ridge, total)
        close = student_distances(probe - models.means[people], models.factors[people], whiten)
        row += close.max() - row[people[-1]]
        row[people] = close
    return result
