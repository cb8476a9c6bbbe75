"""The posterior mean of a face given one frame, `m + C Hᵀ (H C Hᵀ + σ²I)⁻¹ (y - H m)`.

Each frequency of the face folds onto just one of the frame, so the stationary part of the prior and
the noise are together diagonal there. Dividing by them leaves a ridge regression on the components.
"""

from typing import NamedTuple

import numpy as np

from fsr_core.camera import Camera
from fsr_core.chunks import chunks
from fsr_core.cosine import dct
from fsr_core.face_prior import FacePrior
from fsr_core.interpolation import separable

_CANDIDATES = 16
_CHANCE = 8
"""The squared z-score that an example reaches by chance, among a few hundred."""


class Gain(NamedTuple):
    """The regression for one prior and one camera."""

    spread: np.ndarray
    """`[h, w]`: the standard deviation of what the components leave of each frequency of a frame."""
    views: np.ndarray
    """`[components, h * w]`: what the camera sees of each component, divided by `spread`."""
    solver: np.ndarray
    """`(I + views viewsᵀ)⁻¹ views`."""


def noise_variance(camera: Camera) -> float:
    """Of a frame's pixel, with the rounding to 8 bits."""
    return (camera.noise**2 + 1 / 12) / 255**2


def learn_gain(prior: FacePrior, camera: Camera) -> Gain:
    rows, columns = dct(camera.rows), dct(camera.columns)
    spread = np.sqrt(separable(rows**2, prior.power, columns**2) + noise_variance(camera))
    seen = [
        separable(rows[:, : c.shape[1]], c, columns[:, : c.shape[2]]) for c in (prior.examples, prior.local)
    ]
    views = (np.concatenate(seen) / spread).reshape(-1, spread.size)
    wide = min(views, views.T, key=len).astype(float)  # either side gives the same solver
    solver = np.linalg.solve(wide @ wide.T + np.eye(len(wide)), wide).astype(np.float32)
    return Gain(spread, views, solver if len(views) <= spread.size else solver.T.copy())


def _resemblance(gain: Gain, residuals: np.ndarray, count: int, focus: float) -> np.ndarray:
    """Further coefficients, from widening the prior along the examples that each frame resembles.

    On its own, example i would make the frame likeliest with the extra variance (zᵢ² - 1) / sᵢ, where zᵢ
    is its z-score and sᵢ its precision (Tipping and Faul 2003). It gets `focus` times that, with chance
    in place of the 1.
    """
    fits = residuals @ gain.solver.T
    left = residuals - fits @ gain.views
    misfit = (np.vecdot(fits, fits) + np.vecdot(left, left))[:, None] / residuals.shape[1] + 1e-12
    precisions = np.vecdot(gain.solver[:count], gain.views[:count]) + 1e-12
    variances = focus * np.maximum(fits[:, :count] ** 2 / precisions / misfit - _CHANCE, 0) / precisions
    nearest = np.argsort(-variances * precisions, axis=1)[:, :_CANDIDATES]
    further = np.zeros_like(fits)
    for part in chunks(len(fits), nearest.shape[1] * residuals.shape[1]):
        chosen = np.arange(len(fits))[part, None], nearest[part]
        overlaps = gain.solver[nearest[part]] @ gain.views[nearest[part]].mT
        system = np.eye(nearest.shape[1]) + variances[chosen][..., None] * overlaps
        further[chosen] = np.linalg.solve(system, (variances[chosen] * fits[chosen])[..., None])[..., 0]
    return further


def posterior_mean(
    prior: FacePrior, gain: Gain, frames: np.ndarray, camera: Camera, focus: float
) -> np.ndarray:
    """The spectra of the faces behind `frames [n, h, w]`. A `focus` of 0 leaves the prior as it is."""
    rows, columns = dct(camera.rows), dct(camera.columns)
    residuals = ((dct(frames) - separable(rows, prior.mean, columns)) / gain.spread).reshape(len(frames), -1)
    coefficients = _resemblance(gain, residuals, len(prior.examples), focus)
    coefficients += (residuals - coefficients @ gain.views) @ gain.solver.T
    left = (residuals - coefficients @ gain.views).reshape(frames.shape) / gain.spread
    return prior.mean + prior.synthesise(coefficients) + prior.power * separable(rows.T, left, columns.T)
