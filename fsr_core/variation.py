"""Super-resolution regularised by total variation or bilateral total variation (Kim's eq. 3).

Both minimise `s² / (2 F) Σ ‖H x − y‖² + λ Γ(x)` over faces in [0, 1], for F frames at scale s. Γ is
rounded off near zero by Huber's function, so that it has a gradient.
"""

from typing import Protocol

import numpy as np

from fsr_core.camera import Camera
from fsr_core.chunks import chunks
from fsr_core.interpolation import resize

KNEE = 0.02
"""Differences below this are penalised by their square."""


class _Difference:
    """`x[pixel + (down, right)] − x[pixel]` on flattened faces, where it is one contiguous subtraction."""

    def __init__(self, shape: tuple[int, int], down: int, right: int) -> None:
        rows, columns = np.indices(shape).reshape(2, -1)
        self._offset = down * shape[1] + right
        self._inside = (
            (rows + down < shape[0]) & (columns + right >= 0) & (columns + right < shape[1])
        ).astype(np.float32)

    def forward(self, faces: np.ndarray) -> np.ndarray:
        differences = np.zeros_like(faces)
        flat = faces.reshape(-1)
        np.subtract(flat[self._offset :], flat[: -self._offset], out=differences.reshape(-1)[: -self._offset])
        differences *= self._inside
        return differences

    def add_adjoint(self, differences: np.ndarray, total: np.ndarray) -> None:
        total -= differences
        total.reshape(-1)[self._offset :] += differences.reshape(-1)[: -self._offset]


class Penalty(Protocol):
    """Γ, on flattened faces `[n, pixels]`."""

    stiffness: float
    """An upper bound on the curvature."""

    def gradient(self, faces: np.ndarray) -> np.ndarray: ...


class Total:
    """Σ |∇x|, isotropic, by forward differences (Rudin, Osher and Fatemi, 1992)."""

    stiffness = 8 / KNEE

    def __init__(self, shape: tuple[int, int]) -> None:
        self._down, self._right = _Difference(shape, 1, 0), _Difference(shape, 0, 1)

    def gradient(self, faces: np.ndarray) -> np.ndarray:
        down, right = self._down.forward(faces), self._right.forward(faces)
        length = np.sqrt(down * down + right * right).clip(KNEE, np.inf)
        total = np.zeros_like(faces)
        self._down.add_adjoint(down / length, total)
        self._right.add_adjoint(right / length, total)
        return total


class Bilateral:
    """Σ α^(|l| + |m|) |x − x shifted by (l, m)| within `radius` (Farsiu, Robinson, Elad and Milanfar, 2004).

    Each pair of pixels counts once, and the weights are scaled to sum to one, so that λ keeps its
    meaning as `decay` (α) and `radius` change.
    """

    stiffness = 4 / KNEE

    def __init__(self, shape: tuple[int, int], radius: int, decay: float) -> None:
        rows, columns = (min(radius, size - 1) for size in shape)
        steps = [(m, k) for m in range(rows + 1) for k in range(-columns, columns + 1) if (m, k) > (0, 0)]
        weights = [decay ** (down + abs(right)) for down, right in steps]
        self._terms = [
            (_Difference(shape, *step), weight / sum(weights) / KNEE)
            for step, weight in zip(steps, weights, strict=True)
        ]

    def gradient(self, faces: np.ndarray) -> np.ndarray:
        total = np.zeros_like(faces)
        for difference, weight in self._terms:
            slopes = difference.forward(faces)
            slopes.clip(-KNEE, KNEE, out=slopes)
            slopes *= weight
            difference.add_adjoint(slopes, total)
        return total


def minimise(
    frames: np.ndarray,
    motion: np.ndarray,
    camera: Camera,
    penalty: Penalty,
    *,
    weight: float,
    iterations: int,
) -> np.ndarray:
    """Faces `[n, height, width]`, by projected descent with Nesterov's momentum from the bicubic start.

    `weight` is λ. Each pixel's step comes from a bound on its curvature, so no λ can diverge.
    """
    faces = resize(frames[:, 0], camera.shape, "bicubic")
    gain = camera.scale**2 / frames.shape[1]
    for part in chunks(len(faces), faces[0].size):
        moving = camera.moving(motion[part])
        estimate = ahead = faces[part]
        coverage = gain * moving.adjoint(moving.forward(np.ones_like(estimate)))
        step = 1 / (np.maximum(coverage, 1) + weight * penalty.stiffness)
        for iteration in range(iterations):
            gradient = moving.adjoint(gain * (moving.forward(ahead) - frames[part]))
            gradient += weight * penalty.gradient(ahead.reshape(len(ahead), -1)).reshape(ahead.shape)
            previous, estimate = estimate, (ahead - step * gradient).clip(0, 1)
            ahead = estimate + iteration / (iteration + 3) * (estimate - previous)
        faces[part] = estimate
    return faces
