"""Giving each part grey or colour pictures, as it declares, whichever the study has."""

from dataclasses import replace

import numpy as np

from fsr_core.camera import Camera
from fsr_core.color import LUMA_NOISE, as_rgb, luma, resize_rgb
from fsr_core.interpolation import resize
from study.components.base import Component

FACES, SEQUENCES = 3, 4
"""How many axes such arrays have in grey. Colour adds a last one."""


def shown_to(part: Component, images: np.ndarray, grey_axes: int = FACES) -> np.ndarray:
    is_color = images.ndim > grey_axes
    if is_color == part.takes_color:
        return images
    return luma(images) if is_color else as_rgb(images)


def camera_for(part: Component | type[Component], camera: Camera, is_color: bool) -> Camera:
    """A grey part sees less noise in the luma than the camera adds to each channel."""
    return replace(camera, noise=camera.noise * LUMA_NOISE) if is_color and not part.takes_color else camera


def enlarged(frames: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """One frame for each face, grey or colour, bicubically."""
    return resize_rgb(frames, shape) if frames.ndim > FACES else resize(frames, shape)
