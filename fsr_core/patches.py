"""Kim's patches: 3×3 low-resolution pixels that overlap by one, and the derivatives that describe them."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fsr_core.interpolation import separable

_SIDE = 3
_OVERLAP = 1


def derivatives(frames: np.ndarray) -> np.ndarray:
    """F in eq. 5: `[-1, 0, 1]` and `[1, 0, -2, 0, 1]`, across and down, as `[n, h, w, 4]`."""
    padded = np.pad(frames, ((0, 0), (2, 2), (2, 2)), "symmetric")
    across, down = padded[:, 2:-2], padded[:, :, 2:-2]
    return np.stack(
        [
            across[:, :, 3:-1] - across[:, :, 1:-3],
            down[:, 3:-1] - down[:, 1:-3],
            across[:, :, 4:] + across[:, :, :-4] - 2 * frames,
            down[:, 4:] + down[:, :-4] - 2 * frames,
        ],
        axis=-1,
    )


@dataclass(frozen=True)
class PatchGrid:
    """Patches from the upper left of a frame of `low_shape`; the last of a line ends at the border."""

    low_shape: tuple[int, int]

    def _side(self, axis: int) -> int:
        return min(_SIDE, self.low_shape[axis])

    def _starts(self, axis: int) -> np.ndarray:
        last = self.low_shape[axis] - self._side(axis)
        return np.append(np.arange(0, last, _SIDE - _OVERLAP), last)

    def __len__(self) -> int:
        return len(self._starts(0)) * len(self._starts(1))

    def cut(self, images: np.ndarray, scale: int = 1) -> np.ndarray:
        """`[n * patches, values]` from `[n, height, width, ...]` at `scale` times the frame's resolution."""
        channels = int(np.prod(images.shape[3:]))
        lines = images.reshape(*images.shape[:2], -1)
        windows = sliding_window_view(
            lines, (self._side(0) * scale, self._side(1) * scale * channels), (1, 2)
        )
        faces, tops, lefts = np.ix_(np.arange(len(images)), self._starts(0), self._starts(1))
        return windows[faces, tops * scale, lefts * scale * channels].reshape(len(images) * len(self), -1)

    def _averaging(self, axis: int, scale: int) -> np.ndarray:
        pixels = (scale * self._starts(axis)[:, None] + np.arange(scale * self._side(axis))).ravel()
        covers = np.arange(scale * self.low_shape[axis])[:, None] == pixels
        return (covers / covers.sum(axis=1, keepdims=True)).astype(np.float32)

    def merge(self, patches: np.ndarray, scale: int) -> np.ndarray:
        """Undo `cut`: images `[n, height, width]`, averaged where the patches overlap."""
        down, across = self._averaging(0, scale), self._averaging(1, scale)
        tiles = patches.reshape(-1, len(self._starts(1)), scale * self._side(0), scale * self._side(1))
        return separable(down, tiles.swapaxes(1, 2).reshape(-1, down.shape[1], across.shape[1]), across)
