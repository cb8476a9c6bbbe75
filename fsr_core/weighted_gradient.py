"""Kim's regularised descent (eqs. 4, 6 and 7), in closed form:

    X ← X + β [ s² (DB)ᵀ (Y - DB X) + λ (ω ∇²X - (1 - ω) ∇²X₀) ]

In the cosine basis the mirrored Laplacian is diagonal, and the camera folds s×s frequencies of the
face onto each one of the frame. The iteration therefore splits into one small linear system for
each frequency of the frame, and any number of steps is a matrix power.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from fsr_core.camera import Camera
from fsr_core.cosine import cosines, dct


@dataclass(frozen=True)
class _Folding:
    """One axis of the camera, with the face's frequencies grouped by the frame's that they fold onto."""

    basis: np.ndarray
    gains: np.ndarray
    """`[low size, s]`: what D B leaves of each frequency."""
    curvatures: np.ndarray
    """`[low size, s]`: the eigenvalues of -∇²."""


def _fold(matrix: np.ndarray) -> _Folding:
    low, size = matrix.shape
    phase = np.arange(size) % (2 * low)
    # Odd multiples of the frame's size vanish in the frame; they fill the group of frequency 0.
    order = np.argsort(np.minimum(phase, 2 * low - phase) % low, kind="stable")
    basis = cosines(size)[order]
    gains = np.einsum("jx,jax->ja", cosines(low) @ matrix, basis.reshape(low, -1, size))
    curvatures = 2 - 2 * np.cos(np.pi / size * order).reshape(low, -1)
    return _Folding(basis.astype(np.float32), gains, curvatures)


@lru_cache(maxsize=64)
def _foldings(camera: Camera) -> tuple[_Folding, _Folding]:
    return _fold(camera.rows), _fold(camera.columns)


def _blocks(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """The gains of s D B and the eigenvalues of -∇², each `[h, w, s²]`."""
    down, across = _foldings(camera)
    gains = camera.scale * down.gains[:, None, :, None] * across.gains[:, None]
    curvatures = down.curvatures[:, None, :, None] + across.curvatures[:, None]
    return gains.reshape(*camera.low_shape, -1), curvatures.reshape(*camera.low_shape, -1)


def step_limit(camera: Camera, prior_weight: float, omega: float) -> float:
    """The β at which the descent starts to diverge: 2 over the largest eigenvalue of s² (DB)ᵀDB - λω∇².

    Each block is a diagonal d plus g gᵀ, so that eigenvalue is the largest μ with Σ g² / (μ - d) = 1.
    """
    gains, curvatures = _blocks(camera)
    energies, diagonal = gains**2, prior_weight * omega * curvatures
    low = diagonal.max()
    high = low + energies.sum(axis=-1).max()
    for _ in range(30):
        middle = (low + high) / 2
        below = np.vecdot(energies, 1 / (middle - diagonal)).max() > 1
        low, high = (middle, high) if below else (low, middle)
    return float(2 / high)


def spectra(initial: np.ndarray, frames: np.ndarray, camera: Camera) -> np.ndarray:
    """X₀ and Y as `descend` takes them, `[h, w, s² + 1, n]`: s² frequencies of X₀, then the one of Y."""
    down, across = _foldings(camera)
    (h, w), s, n = camera.low_shape, camera.scale, len(initial)
    blocks = np.empty((h, w, s * s + 1, n), np.float32)
    spectrum = down.basis @ (across.basis @ initial.transpose(1, 2, 0)).reshape(h * s, -1)
    blocks[:, :, :-1].reshape(h, w, s, s, n)[...] = spectrum.reshape(h, s, w, s, n).swapaxes(1, 2)
    blocks[:, :, -1] = dct(frames).transpose(1, 2, 0)
    return blocks


@lru_cache(maxsize=8)
def _propagator(camera: Camera, prior_weight: float, omega: float, beta: float, steps: int) -> np.ndarray:
    """`[h, w, s², s² + 1]`: what `steps` iterations make of each block of `spectra`."""
    gains, curvatures = _blocks(camera)
    identity = np.eye(gains.shape[-1])
    step = identity * (1 - beta * prior_weight * omega * curvatures)[..., None]
    step -= beta * gains[..., None] * gains[..., None, :]
    power, total = identity, 0 * identity  # stepᵗ and the sum of the powers below it
    for bit in f"{steps:b}":
        total, power = total + power @ total, power @ power
        if bit == "1":
            total, power = total + power, power @ step
    from_initial = power + total * (beta * prior_weight * (1 - omega) * curvatures)[..., None, :]
    from_frame = total @ (beta * camera.scale * gains)[..., None]
    propagator = np.concatenate([from_initial, from_frame], axis=-1)
    return np.where(np.abs(propagator) < 1e-12, 0, propagator).astype(np.float32)  # no slow subnormals


def descend(
    blocks: np.ndarray, camera: Camera, prior_weight: float, omega: float, beta: float, steps: int
) -> np.ndarray:
    """Faces `[n, height, width]` after `steps` iterations from `spectra`; `prior_weight` is λ."""
    down, across = _foldings(camera)
    (h, w), s, n = camera.low_shape, camera.scale, blocks.shape[-1]
    result = (_propagator(camera, prior_weight, omega, beta, steps) @ blocks).reshape(h, w, s, s, n)
    lines = (down.basis.T @ result.swapaxes(1, 2).reshape(h * s, -1)).reshape(*camera.shape, n)
    faces = np.empty((n, *camera.shape), np.float32)
    np.matmul(lines.mT, across.basis, out=faces.swapaxes(0, 1))
    return faces
