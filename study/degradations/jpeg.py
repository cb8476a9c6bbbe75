"""JPEG compression."""

import io

import numpy as np
from PIL import Image

from study.components.parameters import parameter
from study.degradations.base import Degradation


class Jpeg(Degradation):
    takes_color = True

    quality: int = parameter(75, ge=1, le=100)
    """On libjpeg's scale."""

    def apply(self, frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.array([self._through(frame) for frame in np.rint(frames * 255).astype(np.uint8)]) / 255

    def _through(self, frame: np.ndarray) -> np.ndarray:
        file = io.BytesIO()
        Image.fromarray(frame).save(file, "JPEG", quality=self.quality)
        return np.asarray(Image.open(file))
