"""Update the posterior from a sequence's first frame by all its other frames at once.

The update solves `(C⁻¹ + Hᵀ N⁻¹ H) (x - x₁) = Hᵀ N⁻¹ (y - H x₁)` by conjugate gradients, where the first
frame, which x₁ has used, counts on the left only. An error in a frame's motion adds to N along that
frame's two gradients. Each round then corrects the motion by what it found there, and takes a frame
that still fits badly to be that noisy.
"""

import numpy as np

from fsr_core.camera import Camera
from fsr_core.chunks import chunks
from fsr_core.cosine import cosines, dct, idct
from fsr_core.face_prior import FacePrior
from fsr_core.posterior import noise_variance
from fsr_core.warp import shifted

_ALIGNMENTS = 2
"""Rounds that correct only the motion, before the face may bend to its errors."""
_ROUNDS = 4
_STEPS = 10


class _TypicalPosterior:
    """The covariance `(C⁻¹ + A)⁻¹` for a diagonal A near Hᵀ N⁻¹ H: the preconditioner."""

    def __init__(self, prior: FacePrior, camera: Camera, frames: int) -> None:
        shifts = np.linspace(-camera.scale, camera.scale, 16)
        energies = [
            np.square(shifted(matrix, shifts) @ cosines(matrix.shape[1]).T).sum(axis=1).mean(axis=0)
            for matrix in (camera.rows, camera.columns)
        ]
        self.precision = (np.outer(*energies) * frames / noise_variance(camera)).astype(np.float32)
        self._prior, self._unseen = prior, 1 / (1 + prior.power * self.precision)
        gram = prior.gram(self.precision * self._unseen)
        self._inverse = np.linalg.inv(gram + np.eye(len(gram))).astype(np.float32)

    def __call__(self, spectra: np.ndarray) -> np.ndarray:
        coefficients = self._prior.analyse(self._unseen * spectra) @ self._inverse
        return self._unseen * (self._prior.power * spectra + self._prior.synthesise(coefficients))


class _Likelihood:
    """H and N about one estimate of the faces and their motion, whose errors are in units of `spread`."""

    def __init__(
        self, faces: np.ndarray, frames: np.ndarray, motion: np.ndarray, camera: Camera, spread: float
    ) -> None:
        self._camera = camera.moving(motion)
        self.residuals = frames - self._camera.forward(faces)
        noise = noise_variance(camera)
        self._variances = np.maximum(np.square(self.residuals).mean(axis=(2, 3), keepdims=True), noise)
        self._slopes = spread * np.stack(
            [self._camera.forward(g) for g in np.gradient(faces, axis=(1, 2))], 2
        )
        self._variances[:, 0], self._slopes[:, 0] = noise, 0  # the first frame defines the face
        flat = self._slopes.reshape(*frames.shape[:2], 2, -1).astype(float)
        self._regression = (np.linalg.inv(flat @ flat.mT + self._variances * np.eye(2)) @ flat).astype(
            np.float32
        )

    def see(self, spectra: np.ndarray) -> np.ndarray:
        """H, to `[n, frames, h, w]`."""
        return self._camera.forward(idct(spectra))

    def motion_errors(self, residuals: np.ndarray) -> np.ndarray:
        """The posterior mean of each frame's error, `[n, frames, 2]`."""
        return np.einsum("nfkp,nfp->nfk", self._regression, residuals.reshape(*residuals.shape[:2], -1))

    def moved(self, errors: np.ndarray) -> np.ndarray:
        """What `errors` do to the frames, to first order."""
        return np.einsum("nfk,nfkyx->nfyx", errors, self._slopes)

    def pull(self, residuals: np.ndarray) -> np.ndarray:
        """Hᵀ N⁻¹, to spectra."""
        unexplained = residuals - self.moved(self.motion_errors(residuals))
        return dct(self._camera.adjoint(unexplained / self._variances))


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("nyx,nyx->n", a, b)[:, None, None]


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 1e-12)


def _solve(likelihood: _Likelihood, typical: _TypicalPosterior, residual: np.ndarray) -> np.ndarray:
    """x stacked on C⁻¹x, where `(C⁻¹ + Hᵀ N⁻¹ H) x = residual`.

    C is never inverted: `z = typical(r)` has `C⁻¹z = r - A z`, and x is a sum of such z.
    """
    solution, direction = np.zeros((2, 2, *residual.shape), np.float32)
    previous = np.zeros_like(residual[:, :1, :1])
    for _ in range(_STEPS):
        guess = typical(residual)
        energy = _dot(residual, guess)
        direction *= _ratio(energy, previous)
        direction[0] += guess
        direction[1] += residual - typical.precision * guess
        change = direction[1] + likelihood.pull(likelihood.see(direction[0]))
        step = _ratio(energy, _dot(direction[0], change))
        solution += step * direction
        residual, previous = residual - step * change, energy
    return solution


def _update(
    first: np.ndarray,
    frames: np.ndarray,
    motion: np.ndarray,
    camera: Camera,
    spread: float,
    typical: _TypicalPosterior,
) -> np.ndarray:
    frames = np.concatenate([camera.forward(idct(first))[:, None], frames[:, 1:]], axis=1)
    update = np.zeros((2, *first.shape), np.float32)  # x - x₁ and C⁻¹ of it
    errors = np.zeros((*frames.shape[:2], 2), np.float32)
    for turn in range(_ALIGNMENTS + _ROUNDS):
        corrected = motion + spread * (errors if motion.ndim == 3 else errors[:, :, None, None])
        likelihood = _Likelihood(idct(first + update[0]), frames, corrected, camera, spread)
        residuals = likelihood.residuals + likelihood.moved(errors)
        if turn >= _ALIGNMENTS:
            change = _solve(likelihood, typical, likelihood.pull(residuals) - update[1])
            update += change
            residuals -= likelihood.see(change[0])
        errors = likelihood.motion_errors(residuals)
    return first + update[0]


def fuse(
    prior: FacePrior, first: np.ndarray, frames: np.ndarray, motion: np.ndarray, camera: Camera, spread: float
) -> np.ndarray:
    """The faces' spectra given all of `frames [n, frames, h, w]`, from those given the `first` alone.

    `spread` is the standard deviation of the error in `motion`.
    """
    if frames.shape[1] == 1:
        return first
    typical = _TypicalPosterior(prior, camera, frames.shape[1])
    parts = chunks(len(frames), frames[0].size)
    return np.concatenate([_update(first[p], frames[p], motion[p], camera, spread, typical) for p in parts])
