"""Nearest-neighbour matching of feature vectors."""

from typing import Literal

import numpy as np

from fsr_core.subspace import by_person

Metric = Literal["l2", "cosine"]


def unit_length(vectors: np.ndarray) -> np.ndarray:
    """Scale each row to length 1; a row of zeros stays."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def _each_person(best: np.ufunc, table: np.ndarray, labels: np.ndarray) -> np.ndarray:
    starts = by_person(labels)
    return table if len(starts) == len(labels) else best.reduceat(table, starts, 1)


def nearest_distances(
    probes: np.ndarray, gallery: np.ndarray, labels: np.ndarray, metric: Metric
) -> np.ndarray:
    """`[probes, people]`: the distance to each person's nearest gallery vector. `labels` ascend.

    The table is changed in place, since it is large with thousands of people.
    """
    probes, gallery = probes.astype(np.float64), gallery.astype(np.float64)
    if metric == "cosine":
        table = _each_person(np.maximum, unit_length(probes) @ unit_length(gallery).T, labels)
        return np.maximum(np.subtract(1, table, out=table), 0, out=table)
    table = -2 * probes @ gallery.T
    table += np.vecdot(gallery, gallery)
    table = _each_person(np.minimum, table, labels)
    table += np.vecdot(probes, probes)[:, None]
    return np.sqrt(np.maximum(table, 0, out=table), out=table)
