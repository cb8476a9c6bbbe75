"""The bilinear warp W: a frame shows the face at `pixel + motion`, mirrored at the borders.

Motion is (down, right) in high-resolution pixels: `[n, frames, 2]` for whole-frame shifts, or
`[n, frames, h, w, 2]` for a field on any grid, which is interpolated to the face's own.
"""

import numpy as np

from fsr_core.interpolation import mirror, resize


def shifted(matrix: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """`matrix @ W` for each shift of a line: `[..., rows, size]` from `[rows, size]` and `[...]`."""
    size = matrix.shape[1]
    whole = np.floor(shifts).astype(int)
    first = whole.min()
    sources = mirror(np.arange(first, whole.max() + 2)[:, None] + np.arange(size), size)
    table = matrix @ np.eye(size, dtype=matrix.dtype)[sources]
    share = (shifts - whole).astype(matrix.dtype)[..., None, None]
    return (1 - share) * table[whole - first] + share * table[whole - first + 1]


class DenseWarp:
    """W for motion fields, with the four source pixels of every frame pixel worked out once."""

    def __init__(self, motion: np.ndarray, shape: tuple[int, int]) -> None:
        height, width = shape
        down, right = resize(np.moveaxis(motion, -1, 0), shape, "bilinear")
        y = down + np.arange(height, dtype=np.float32)[:, None]
        x = right + np.arange(width, dtype=np.float32)
        top, left = np.floor(y), np.floor(x)
        face = np.arange(len(motion))[:, None, None, None] * height
        rows = [(face + mirror(top.astype(np.int32) + step, height)) * width for step in (0, 1)]
        columns = [mirror(left.astype(np.int32) + step, width) for step in (0, 1)]
        self._shape = (len(motion), height, width)
        self._corners = [
            (row + column, row_weight * column_weight)
            for row, row_weight in zip(rows, (1 - (y - top), y - top), strict=True)
            for column, column_weight in zip(columns, (1 - (x - left), x - left), strict=True)
        ]

    def forward(self, faces: np.ndarray) -> np.ndarray:
        """`[n, height, width]` to `[n, frames, height, width]`."""
        return np.sum([faces.take(source) * weight for source, weight in self._corners], axis=0)

    def adjoint(self, frames: np.ndarray) -> np.ndarray:
        """`[n, frames, height, width]` to `[n, height, width]`."""
        size = int(np.prod(self._shape))
        spread = [np.bincount(at.ravel(), (frames * weight).ravel(), size) for at, weight in self._corners]
        return np.sum(spread, axis=0).reshape(self._shape).astype(frames.dtype)
