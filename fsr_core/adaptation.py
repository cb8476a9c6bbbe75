"""What a camera does to a face's features, learnt from pairs of sharp and degraded pictures."""

from typing import NamedTuple

import numpy as np

from fsr_core.subspace import whitener

_RIDGE, _SHRINKAGE = (0.15, 8), (0.2, 3)
"""Shares of the mean variance: a constant, and a factor of features ÷ pairs, so that few pairs do no harm."""


class Adaptation(NamedTuple):
    """Maps both kinds of features into one space, in which the error of prediction is white."""

    sharp_mean: np.ndarray
    sharp_map: np.ndarray
    degraded_mean: np.ndarray
    degraded_map: np.ndarray

    def predicted(self, sharp: np.ndarray) -> np.ndarray:
        """Where the same faces are expected to lie once they are degraded."""
        return (sharp - self.sharp_mean) @ self.sharp_map

    def observed(self, degraded: np.ndarray) -> np.ndarray:
        return (degraded - self.degraded_mean) @ self.degraded_map


def learn_adaptation(sharp: np.ndarray, degraded: np.ndarray) -> Adaptation:
    """From the centred features S and D `[pairs, features]` of the same pictures.

    The prediction A minimises |D - S A|² / pairs + λ |A - a I|², where a is the best single gain. So with
    few pairs it tends to mere centring, where plain ridge regression would forget the unseen directions.
    """
    pairs, size = sharp.shape
    means = sharp.mean(axis=0, dtype=np.float64), degraded.mean(axis=0, dtype=np.float64)
    sharp, degraded = sharp - means[0], degraded - means[1]
    covariance, cross = sharp.T @ sharp / pairs, sharp.T @ degraded / pairs
    total = np.trace(covariance) + 1e-30
    ridge, shrinkage = (constant + factor * size / pairs for constant, factor in (_RIDGE, _SHRINKAGE))
    penalty = ridge * total / size * np.eye(size)
    prediction = np.linalg.solve(covariance + penalty, cross + penalty * np.trace(cross) / total)
    errors = degraded - sharp @ prediction
    whiten = whitener(errors.T @ errors / pairs, shrinkage, total).T
    return Adaptation(means[0], prediction @ whiten, means[1], whiten)
