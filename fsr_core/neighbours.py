"""Nearest-neighbour matching of feature vectors."""

from typing import Literal

import numpy as np

from fsr_core.subspace import by_person

Metric = Literal["l2", "cosine"]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1; a row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def nearest_distances(
    probes: np.ndarray, gallery: np.ndarray, labels: np.ndarray, metric: Metric
) -> np.ndarray:
    """`[probes, people]`: the distance to each person's nearest gallery vector. `labels` ascend."""
    probes, gallery = probes.astype(np.float64), gallery.astype(np.float64)
    if metric == "cosine":
        similarity = np.maximum.reduceat(unit_length(probes) @ unit_length(gallery).T, by_person(labels), 1)
        return np.maximum(1 - similarity, 0)
    partial = np.vecdot(gallery, gallery) - 2 * probes @ gallery.T
    squares = np.minimum.reduceat(partial, by_person(labels), 1) + np.vecdot(probes, probes)[:, None]
    return np.sqrt(np.maximum(squares, 0))
