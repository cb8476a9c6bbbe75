"""The camera `y = D B W x + n` (Gunturk's eqs. 6 and 7, Kim's eq. 1) and its adjoint."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

import numpy as np

from fsr_core.color import by_channel
from fsr_core.interpolation import resize_matrix, separable, tap_matrix
from fsr_core.warp import DenseWarp, shifted

Sensor = Literal["area", "bicubic"]


@lru_cache(maxsize=128)
def _line_matrix(size: int, scale: int, sigma: float, psf_size: int | None, sensor: Sensor) -> np.ndarray:
    """D B along one axis."""
    if sensor == "area":
        matrix = np.kron(np.eye(size // scale), np.full(scale, 1 / scale))
    else:
        matrix = resize_matrix(size, size // scale, "bicubic").astype(float)
    if sigma > 0:
        radius = math.ceil(3 * sigma) if psf_size is None else psf_size // 2
        offsets = np.arange(-radius, radius + 1)
        weights = np.exp(-0.5 * (offsets / sigma) ** 2)
        matrix = matrix @ tap_matrix(np.arange(size)[:, None] + offsets, weights, size)
    # Products of the far tail would be float32 subnormals, which are ten times slower.
    matrix = np.where(np.abs(matrix) < 1e-9, 0, matrix).astype(np.float32)
    matrix.flags.writeable = False
    return matrix


@dataclass(frozen=True)
class Camera:
    """How faces of `shape` become low-resolution frames. Lengths are in high-resolution pixels."""

    shape: tuple[int, int]
    scale: int
    psf_sigma: float = 0.0
    psf_size: int | None = None
    """Odd width of the Gaussian kernel; by default it reaches 3σ."""
    sensor: Sensor = "area"
    noise: float = 0.0
    """Standard deviation, in grey levels of 255."""
    frames: int = 1
    jitter: float = 0.0
    """Frames after the first are shifted uniformly within ± this."""
    motion_error: float = 0.0
    """Standard deviation of the error in the motion that `capture` reports."""

    @property
    def low_shape(self) -> tuple[int, int]:
        return self.shape[0] // self.scale, self.shape[1] // self.scale

    @property
    def rows(self) -> np.ndarray:
        """D B down the face, `[low height, height]`."""
        return _line_matrix(self.shape[0], self.scale, self.psf_sigma, self.psf_size, self.sensor)

    @property
    def columns(self) -> np.ndarray:
        """D B across the face, `[low width, width]`."""
        return _line_matrix(self.shape[1], self.scale, self.psf_sigma, self.psf_size, self.sensor)

    def forward(self, images: np.ndarray) -> np.ndarray:
        """D B on `[..., height, width]`."""
        return separable(self.rows, images, self.columns)

    def adjoint(self, images: np.ndarray) -> np.ndarray:
        """(D B)ᵀ on `[..., low height, low width]`."""
        return separable(self.rows.T, images, self.columns.T)

    def moving(self, motion: np.ndarray) -> "ShiftedCamera | WarpedCamera":
        """H = D B W for a batch of sequences; `fsr_core.warp` describes `motion`."""
        if motion.ndim == 3:
            return ShiftedCamera(shifted(self.rows, motion[..., 0]), shifted(self.columns, motion[..., 1]))
        return WarpedCamera(self, DenseWarp(motion, self.shape))

    def capture(
        self, faces: np.ndarray, generators: Sequence[np.random.Generator]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Film still faces, grey or colour, one generator each: the frames, and the shifts as reported."""
        shifts = np.array([g.uniform(-self.jitter, self.jitter, (self.frames, 2)) for g in generators])
        errors = np.array([g.normal(0, self.motion_error, (self.frames, 2)) for g in generators])
        shifts[:, 0] = errors[:, 0] = 0
        # In float32 the order of the sums, which varies between processors, would decide some roundings.
        frames = self.digitise(by_channel(self.moving(shifts).forward, faces.astype(float), 3), generators)
        return frames, (shifts + errors).astype(np.float32)

    def digitise(self, frames: np.ndarray, generators: Sequence[np.random.Generator]) -> np.ndarray:
        """Add each sequence's noise and round to 8 bits."""
        levels = frames * 255
        if self.noise:
            levels += self.noise * np.array([g.standard_normal(frames.shape[1:]) for g in generators])
        return (np.rint(levels).clip(0, 255) / 255).astype(np.float32)


@dataclass(frozen=True)
class ShiftedCamera:
    """H for whole-frame shifts: frame f of face i is `rows[i, f] @ face @ columns[i, f].T`."""

    rows: np.ndarray
    columns: np.ndarray

    def forward(self, faces: np.ndarray) -> np.ndarray:
        n, frames, low, height = self.rows.shape
        down = self.rows.reshape(n, frames * low, height) @ faces
        return down.reshape(n, frames, low, -1) @ self.columns.mT

    def adjoint(self, sequences: np.ndarray) -> np.ndarray:
        n, frames, low, height = self.rows.shape
        across = (sequences @ self.columns).reshape(n, frames * low, -1)
        return self.rows.reshape(n, frames * low, height).mT @ across


@dataclass(frozen=True)
class WarpedCamera:
    """H for motion fields."""

    camera: Camera
    warp: DenseWarp

    def forward(self, faces: np.ndarray) -> np.ndarray:
        return self.camera.forward(self.warp.forward(faces))

    def adjoint(self, sequences: np.ndarray) -> np.ndarray:
        return self.warp.adjoint(self.camera.adjoint(sequences))
