"""The smear of a face that moves in a straight line while the shutter is open."""

import math

import numpy as np

from fsr_core.warp import shifted


def smear(images: np.ndarray, length: float, angle: float) -> np.ndarray:
    """The mean of `[..., height, width]` along a centred line of `length` pixels, at `angle` from level."""
    count = math.ceil(2 * length) + 1
    along = length * ((np.arange(count) + 0.5) / count - 0.5)
    rows = shifted(np.eye(images.shape[-2]), along * math.sin(angle))
    columns = shifted(np.eye(images.shape[-1]), along * math.cos(angle))
    return (
        np.sum([row @ images @ column.T for row, column in zip(rows, columns, strict=True)], axis=0) / count
    )
