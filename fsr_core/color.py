"""Colour pictures `[..., height, width, 3]`, in RGB, and their luma by ITU-R BT.601."""

from collections.abc import Callable

import numpy as np

from fsr_core.interpolation import resize

THOUSANDTHS = np.array([299, 587, 114], np.float32)
"""Each channel's share of the luma. Whole numbers keep sums of 8-bit values exact."""
LUMA_NOISE = float(np.linalg.norm(THOUSANDTHS / 1000))
"""The luma's standard deviation, if each channel has independent noise of 1."""


def luma(images: np.ndarray) -> np.ndarray:
    """Grey on the same scale as the channels: white stays white. Equal channels give their own value."""
    red, green, blue = np.moveaxis(images, -1, 0)
    green = green.astype(np.result_type(green, np.float32))
    return green + ((red - green) * THOUSANDTHS[0] + (blue - green) * THOUSANDTHS[2]) / 1000


def as_rgb(grey: np.ndarray) -> np.ndarray:
    return np.stack([grey] * 3, axis=-1)


def by_channel(
    function: Callable[[np.ndarray], np.ndarray], images: np.ndarray, grey_axes: int
) -> np.ndarray:
    """A function of grey `images`, on each channel if they have an axis beyond `grey_axes`."""
    if images.ndim == grey_axes:
        return function(images)
    return np.stack([function(images[..., channel]) for channel in range(3)], axis=-1)


def resize_rgb(images: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.moveaxis(resize(np.moveaxis(images, -1, -3), shape), -3, -1)


def with_chroma(grey: np.ndarray, small: np.ndarray) -> np.ndarray:
    """Pictures whose luma is `grey`, and whose chroma is that of `small`, enlarged bicubically."""
    return grey[..., None] + resize_rgb(small - luma(small)[..., None], (grey.shape[-2], grey.shape[-1]))
