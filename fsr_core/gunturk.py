"""Super-resolution in the face space (Gunturk, Batur, Altunbasak, Hayes and Mersereau, 2003).

The cost of eq. 25 is quadratic in the features, so a sequence enters only through its normal
equations. They are built once, and serve every λ and both solvers.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fsr_core.camera import Camera
from fsr_core.chunks import chunks
from fsr_core.face_space import principal_axes
from fsr_core.interpolation import resize_matrix, separable
from fsr_core.warp import shifted

_ROUNDING_VARIANCE = 1 / (12 * 255**2)
"""What 8-bit pixels leave unknown: no estimated variance is taken to be smaller."""
_TABLE_SIZE = 625
"""Beyond this many whole-pixel shifts, blending a table is slower than filming the basis."""


class Statistics(NamedTuple):
    """All that is known before a probe is seen (section V-C)."""

    basis: np.ndarray
    """Φ, `[L, height, width]`."""
    mean: np.ndarray
    """μ_a, eq. 29."""
    variance: np.ndarray
    """The diagonal of Λ, eq. 30."""
    low_basis: np.ndarray
    """Ψ, `[at most L, low pixels]`."""
    noise_mean: np.ndarray
    """η = Ψᵀ μ_v, eq. 31."""
    noise_covariance: np.ndarray
    """Q = Ψᵀ K Ψ, eqs. 20 and 32."""


class Evidence(NamedTuple):
    """What sequences say about their features, with G = Ψᵀ H Φ for each frame."""

    curvature: np.ndarray
    """Σ Gᵀ Q⁻¹ G, `[n, L, L]`."""
    pull: np.ndarray
    """Σ Gᵀ Q⁻¹ (â − η), `[n, L]`."""
    start: np.ndarray
    """The features of the first frame, interpolated bilinearly, `[n, L]`."""


def _total_noise(
    faces: np.ndarray, features: np.ndarray, basis: np.ndarray, camera: Camera, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """μ_v and the diagonal of K (eqs. 31 and 32), from filming the training faces."""
    moments = np.zeros((2, *camera.low_shape))
    for part in chunks(len(faces), camera.frames * moments[0].size):
        frames, motion = camera.capture(faces[part], [rng] * len(faces[part]))
        noise = frames - camera.moving(motion).forward(np.tensordot(features[part], basis, 1))
        moments += [noise.sum(axis=(0, 1)), (noise**2).sum(axis=(0, 1))]
    mean, square = moments.reshape(2, -1) / (len(faces) * camera.frames)
    return mean, np.maximum(square - mean**2, _ROUNDING_VARIANCE)


def learn(faces: np.ndarray, camera: Camera, dimension: int, rng: np.random.Generator) -> Statistics:
    """Both face spaces and the statistics of features and noise, from `faces [n, height, width]`."""
    pixels = faces.reshape(len(faces), -1)
    axes, _ = principal_axes(pixels, dimension)
    low_basis, _ = principal_axes(camera.forward(faces).reshape(len(faces), -1), dimension)
    basis, features = axes.reshape(-1, *camera.shape), pixels @ axes.T
    noise_mean, noise_variance = _total_noise(faces, features, basis, camera, rng)
    return Statistics(
        basis=basis,
        mean=features.mean(axis=0, dtype=float),
        variance=np.maximum(features.var(axis=0, dtype=float), _ROUNDING_VARIANCE),
        low_basis=low_basis,
        noise_mean=low_basis @ noise_mean,
        noise_covariance=(low_basis * noise_variance) @ low_basis.T,
    )


def _film_basis(basis: np.ndarray, projection: np.ndarray, camera: Camera, motion: np.ndarray) -> np.ndarray:
    """`projection @ H Φ` for any motion, the frames stacked: `[n, frames × projections, L]`."""
    moving = camera.moving(motion)
    filmed = np.array([moving.forward(np.tile(face, (len(motion), 1, 1))) for face in basis])
    projected = filmed.reshape(-1, projection.shape[1]) @ projection.T
    return projected.reshape(len(basis), len(motion), -1).transpose(1, 2, 0)


def _tabulate(
    basis: np.ndarray, projection: np.ndarray, camera: Camera, stops: list[np.ndarray]
) -> np.ndarray:
    """`projection @ H Φ` at a grid of whole-pixel shifts: `[stops down, stops right, projections, L]`."""
    columns = shifted(camera.columns, stops[1])
    across = columns[:, None] @ np.ascontiguousarray(basis.transpose(1, 2, 0))
    across = across.reshape(len(columns), camera.shape[0], -1)
    return np.array(
        [
            projection @ (rows @ across).reshape(len(columns), -1, len(basis))
            for rows in shifted(camera.rows, stops[0])
        ]
    )


def _blend(table: np.ndarray, stops: list[np.ndarray], motion: np.ndarray) -> np.ndarray:
    """As `_film_basis`: the warp is bilinear, so a shift blends its four nearest entries of the table."""
    down, right = (
        np.maximum(1 - np.abs(shifts[:, None] - line), 0)
        for shifts, line in zip(motion.reshape(-1, 2).T, stops, strict=True)
    )
    weights = (down[:, :, None] * right[:, None]).reshape(len(down), -1).astype(np.float32)
    return (weights @ table.reshape(weights.shape[1], -1)).reshape(len(motion), -1, table.shape[-1])


def _observation_model(
    basis: np.ndarray, projection: np.ndarray, camera: Camera, motion: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """The quicker way to film the basis under any part of `motion`."""
    if motion.ndim == 3:
        stops = [np.union1d(whole, whole + 1) for whole in np.floor(motion).reshape(-1, 2).T]
        if len(stops[0]) * len(stops[1]) <= _TABLE_SIZE:
            return partial(_blend, _tabulate(basis, projection, camera, stops), stops)
    return partial(_film_basis, basis, projection, camera)


def observe(statistics: Statistics, frames: np.ndarray, motion: np.ndarray, camera: Camera) -> Evidence:
    """The normal equations of eq. 17 for `frames [n, frames, h, w]`."""
    n, count = frames.shape[:2]
    basis = statistics.basis
    # Whitened by Q^(-1/2), the observations of all frames stack into one least-squares problem.
    whitener = np.linalg.inv(np.linalg.cholesky(statistics.noise_covariance))
    projection = (whitener @ statistics.low_basis).astype(np.float32)
    offset = (whitener @ statistics.noise_mean).astype(np.float32)
    observed = (frames.reshape(n * count, -1) @ projection.T - offset).reshape(n, 1, -1)
    filmed_basis = _observation_model(basis, projection, camera, motion)
    curvature = np.empty((n, len(basis), len(basis)), np.float32)
    pull = np.empty((n, len(basis)), np.float32)
    for part in chunks(n, count * basis[0].size // 4):
        model = filmed_basis(motion[part])
        curvature[part] = model.mT @ model
        pull[part] = (observed[part] @ model)[:, 0]
    rows, columns = map(resize_matrix, camera.low_shape, camera.shape, ["bilinear"] * 2)
    upsampled_basis = separable(rows.T, basis, columns.T).reshape(len(basis), -1)
    return Evidence(curvature, pull, start=frames[:, 0].reshape(n, -1) @ upsampled_basis.T)


class Cost:
    """E(a) of eq. 25 for each sequence; `prior_weight` is its λ."""

    def __init__(self, statistics: Statistics, evidence: Evidence, prior_weight: float) -> None:
        precision = prior_weight / statistics.variance
        self.hessian = np.multiply(evidence.curvature, 1 - prior_weight, dtype=float)
        """Eq. 28, `[n, L, L]`."""
        self.hessian += np.diag(precision)
        self._pull = (1 - prior_weight) * evidence.pull.astype(float) + precision * statistics.mean

    def _bend(self, vectors: np.ndarray) -> np.ndarray:
        return (self.hessian @ vectors[..., None])[..., 0]

    def gradient(self, features: np.ndarray) -> np.ndarray:
        """Eq. 26."""
        return self._bend(features) - self._pull

    def descend(self, start: np.ndarray, iterations: int) -> np.ndarray:
        """Steepest descent (eq. 24) with the Hessian's step (eq. 27)."""
        features = start.astype(float)
        gradient = self.gradient(features)
        for _ in range(iterations):
            change = self._bend(gradient)
            slope, bend = np.vecdot(gradient, gradient), np.vecdot(gradient, change)
            step = np.divide(slope, bend, out=np.zeros_like(slope), where=bend > 0)[:, None]
            features -= step * gradient
            gradient -= step * change
        return features

    def minimise(self, start: np.ndarray) -> np.ndarray:
        """The exact minimiser. What the cost leaves open, as it may at λ = 0, stays as in `start`."""
        # Curvature below the rounding of float32 normal equations is no evidence.
        ridge = np.finfo(np.float32).eps * np.trace(self.hessian, axis1=1, axis2=2)
        damped = self.hessian + ridge[:, None, None] * np.eye(start.shape[1])
        return start - np.linalg.solve(damped, self.gradient(start)[..., None])[..., 0]
