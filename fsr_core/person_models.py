"""One heavy-tailed Gaussian a person, with a shared covariance that can follow the probe's lighting.

Person p has the mean m of their gallery features and the covariance `C / pooling + S`. C is the covariance
of their own images. S is that of the surprises: by how much each gallery image is missed when it is
predicted from its person's other images.
"""

from dataclasses import dataclass

import numpy as np

from fsr_core.subspace import by_person, person_means, whitener

_TAIL = 5
"""Degrees of freedom of Student's t."""
_REFINEMENTS = 4
_BLOCK = 64


@dataclass(frozen=True)
class _Peers:
    """People with equally many images, whose models stack."""

    people: np.ndarray
    samples: np.ndarray
    """`[people, images]`: their rows of the gallery."""
    means: np.ndarray
    deviations: np.ndarray
    """`[people, images, dimension]`."""


def _peers(features: np.ndarray, labels: np.ndarray) -> list[_Peers]:
    counts, starts, means = np.bincount(labels), by_person(labels), person_means(features, labels)
    groups = []
    for count in np.unique(counts):
        people = np.flatnonzero(counts == count)
        samples = starts[people, None] + np.arange(count)
        groups.append(_Peers(people, samples, means[people], features[samples] - means[people, None]))
    return groups


def _left_out(deviations: np.ndarray, whiten: np.ndarray, pooling: float) -> np.ndarray:
    """Leave-one-out residuals `(I - H) X / diag(I - H)` of ridge regression with an intercept."""
    count = deviations.shape[1]
    white = deviations @ whiten.T
    missed = np.linalg.inv(white @ white.mT / (pooling * count) + np.eye(count)) - 1 / count
    return missed @ deviations / np.diagonal(missed, axis1=1, axis2=2)[..., None]


def surprises(
    features: np.ndarray, labels: np.ndarray, pooling: float, ridge: float
) -> tuple[np.ndarray, np.ndarray]:
    """The features of the images whose person has others, and each one's surprise. `labels` ascend.

    Predictions need S, and S needs predictions: they alternate, starting from each person's mean.
    """
    groups = [group for group in _peers(features, labels) if group.samples.shape[1] > 1]
    places = features[np.concatenate([group.samples.ravel() for group in groups])]
    total = features.var(axis=0).sum()

    def joined(stacks: list[np.ndarray]) -> np.ndarray:
        return np.concatenate([np.concatenate(stack) for stack in stacks])

    misses = joined([group.deviations for group in groups])
    for _ in range(_REFINEMENTS):
        whiten = whitener(misses.T @ misses / len(misses), ridge, total)
        misses = joined([_left_out(group.deviations, whiten, pooling) for group in groups])
    return places, misses


def local_covariance(
    probe: np.ndarray, places: np.ndarray, misses: np.ndarray, neighbours: int
) -> np.ndarray:
    """S for one probe: surprises weigh `(1 + d² / h²)⁻⁴`, h being the distance of the last neighbour."""
    offsets = places - probe
    squares = np.vecdot(offsets, offsets).astype(np.float64) + 1e-20
    last = min(neighbours, len(squares)) - 1
    roots = (1 + squares / np.partition(squares, last)[last]) ** -2
    weighted = misses * (roots / np.linalg.norm(roots))[:, None]
    return weighted.T @ weighted


class PersonModels:
    """Each person's mean, and a factor F of their own covariance: `FᵀF = C / pooling`."""

    def __init__(self, features: np.ndarray, labels: np.ndarray, pooling: float) -> None:
        self._count = int(labels[-1]) + 1
        self._groups = [
            (
                group.people,
                group.means,
                np.linalg.qr(group.deviations, "r") / (pooling * group.samples.shape[1]) ** 0.5,
            )
            for group in _peers(features, labels)
        ]

    def distances(self, probes: np.ndarray, whiten: np.ndarray) -> np.ndarray:
        """`[probes, people]`: -2 log of Student's t density, less what all people share. `whiten` is of S."""
        probes = probes @ whiten.T
        result = np.empty((len(probes), self._count))
        for people, means, factors in self._groups:
            means, factors = means @ whiten.T, factors @ whiten.T
            # Woodbury's identity: the solve has the size of a person's images, not of the dimension.
            gram = factors @ factors.mT + np.eye(factors.shape[1])
            along = factors @ probes.T - factors @ means[..., None]
            squares = np.vecdot(probes, probes) - 2 * means @ probes.T + np.vecdot(means, means)[:, None]
            squares -= np.sum(along * np.linalg.solve(gram, along), axis=1)
            volume = np.linalg.slogdet(gram).logabsdet
            result[:, people] = student(squares.T, volume, len(whiten))
        return result

    def local_distances(self, probe: np.ndarray, whiten: np.ndarray) -> np.ndarray:
        """`distances` for one probe, which has a `whiten` of its own."""
        result = np.empty(self._count)
        for people, means, factors in self._groups:
            result[people] = student_distances(probe - means, factors, whiten)
        return result


def student_distances(offsets: np.ndarray, factors: np.ndarray, whiten: np.ndarray) -> np.ndarray:
    """Of one probe, which lies `offsets [people, dimension]` from the means of people with these factors."""
    rows = np.concatenate([factors, offsets[:, None]], axis=1)
    flat, white = rows.reshape(-1, len(whiten)), np.empty_like(rows)
    for start in range(0, len(whiten), _BLOCK):  # `whiten` is lower triangular
        end = start + _BLOCK
        np.matmul(flat[:, :end], whiten[start:end, :end].T, out=white.reshape(flat.shape)[:, start:end])
    # With the offset as a last row, one factorisation gives both the volume and the Mahalanobis distance.
    roots = np.diagonal(np.linalg.cholesky(white @ white.mT + np.eye(rows.shape[1])), axis1=1, axis2=2)
    return student(roots[:, -1] ** 2 - 1, 2 * np.log(roots[:, :-1]).sum(axis=1), len(whiten))


def student(squares: np.ndarray, volumes: np.ndarray, dimension: int) -> np.ndarray:
    """-2 log of Student's t density, from squared Mahalanobis distances and log determinants."""
    return (_TAIL + dimension) * np.log1p(np.maximum(squares, 0) / _TAIL) + volumes
