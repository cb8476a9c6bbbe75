"""Face spaces: the Karhunen-Loève basis of a set of images, and faces held as features in one."""

from dataclasses import dataclass

import numpy as np


def principal_axes(samples: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Leading eigenvectors of `samples.T @ samples / n` (Gunturk's eq. 1); the mean is not removed.

    Returns orthonormal rows `[at most count, features]` and their eigenvalues, largest first. Axes
    that the samples do not span are left out.
    """
    samples = samples.astype(np.float64)
    n, features = samples.shape
    values, vectors = np.linalg.eigh(samples @ samples.T if n < features else samples.T @ samples)
    count = min(count, int(np.sum(values > values[-1] * 1e-11)))
    values, axes = values[::-1][:count], vectors.T[::-1][:count]
    if n < features:
        axes = (axes / np.sqrt(values)[:, None]) @ samples
    return np.ascontiguousarray(axes, np.float32), values / n


@dataclass(frozen=True)
class FaceFeatures:
    """Faces as `features [n, L]` on the eigenfaces `basis [L, height, width]` (Gunturk's eq. 2)."""

    features: np.ndarray
    basis: np.ndarray

    def images(self) -> np.ndarray:
        return np.tensordot(self.features, self.basis, 1).astype(np.float32)
