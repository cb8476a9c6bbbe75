"""Find the filter by which small faces were made from large ones."""

import numpy as np

from fsr_core.interpolation import mirror, resize_matrix
from study.data.copies.spectrum import filtered

_RIDGE = 10  # keeps the weights of nearly equal filters from growing
_MOST_LINES = 32  # beyond it, fitting the place of each line takes too long


class Shrinking:
    """A separable filter that starts as bilinear, and an offset for pixels that were rounded down.

    Its weights always sum to 1, so that a brighter photo is never explained away.
    """

    def __init__(self, large: tuple[int, ...], small: tuple[int, ...]) -> None:
        rows, columns = map(_usual_filters, large, small)
        self._rows, self._columns, self._offset = rows[0], columns[0], 0.0
        self._usual = list(zip(rows, columns, strict=True))

    def __call__(self, large: np.ndarray) -> np.ndarray:
        return filtered(self._rows, large, self._columns) + self._offset

    def try_usual_filters(self, large: np.ndarray, small: np.ndarray) -> None:
        """Change to a usual filter if it fits the three closest pairs far better."""

        def misfit(pair: tuple[np.ndarray, np.ndarray]) -> float:
            spread = (small - filtered(pair[0], large, pair[1])).var(axis=(1, 2))
            return float(np.sort(spread / (small.var(axis=(1, 2)) + 1))[:3].sum())

        best = min(self._usual, key=misfit)
        if 2 * misfit(best) < misfit((self._rows, self._columns)):
            self._rows, self._columns = best

    def improve(self, large: np.ndarray, small: np.ndarray) -> None:
        """Take one Gauss-Newton step towards the filter that turns each of `large` into its `small`."""
        rows, columns = self._rows, self._columns
        moves = [
            *((r - rows, c - columns) for r, c in self._usual),
            *((move, 0 * columns) for move in _shifts(rows)),
            *((0 * rows, move) for move in _shifts(columns)),
        ]
        down, across = rows @ large, large @ columns.T
        slopes = [r @ across + down @ c.T for r, c in moves]
        design = np.stack([*slopes, np.ones(small.shape)]).reshape(len(moves) + 1, -1)
        normal = design @ design.T + _RIDGE * np.eye(len(design))
        *steps, offset = np.linalg.solve(normal, design @ (small - self(large)).ravel())
        self._rows = rows + sum(step * r for step, (r, _) in zip(steps, moves, strict=True))
        self._columns = columns + sum(step * c for step, (_, c) in zip(steps, moves, strict=True))
        self._offset = float(np.clip(self._offset + offset, -0.5, 0.5))


def _shifts(matrix: np.ndarray) -> list[np.ndarray]:
    """The changes that move one line of the small face each.

    Box and nearest-neighbour filters place their lines unevenly where one size does not divide the other.
    """
    if len(matrix) > _MOST_LINES:
        return []
    slope = np.gradient(matrix, axis=1)
    slope -= slope.sum(axis=1, keepdims=True) * matrix
    return [slope * line[:, None] for line in np.eye(len(matrix))]


def _usual_filters(size: int, new_size: int) -> np.ndarray:
    """`[filters, new_size, size]`: what image libraries, and scripts that blur and decimate, do to a line."""
    step = size / new_size
    taps = np.arange(-size, 2 * size)
    distance = taps - ((np.arange(new_size)[:, None] + 0.5) * step - 0.5)
    scaled = distance / max(step, 1)

    def gaussian(blur: float, shift: float = 0) -> np.ndarray:
        return np.exp(-0.5 * ((distance - shift) / max(blur * step, 0.3)) ** 2)

    mirrored = [
        np.clip((step + 1) / 2 - np.abs(distance), 0, 1),  # the mean of each block
        *(gaussian(blur) for blur in (0, 0.2, 0.4, 0.7, 1.2)),
        *(gaussian(blur, shift) for shift in ((1 - step) / 2, 0.5) for blur in (0, 0.25, 0.6)),  # decimation
    ]
    cut_at_the_border = [
        np.sinc(scaled) * np.sinc(scaled / 3) * (np.abs(scaled) < 3),  # Lanczos
        np.maximum(1 - np.abs(scaled), 0),
        gaussian(0.7),
    ]
    fold = np.eye(size)[mirror(taps, size)]
    filters = np.array(
        [
            resize_matrix(size, new_size, "bilinear"),
            resize_matrix(size, new_size, "bicubic"),
            *(weights @ fold for weights in mirrored),
            *(weights[:, size : 2 * size] for weights in cut_at_the_border),
        ]
    )
    return filters / filters.sum(axis=2, keepdims=True)
