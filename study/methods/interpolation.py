"""Plain interpolation of the first frame."""

from typing import ClassVar

import numpy as np

from fsr_core.camera import Camera
from fsr_core.interpolation import Kernel, resize
from study.components.base import Arrays
from study.methods.base import Method


class Bicubic(Method):
    kernel: ClassVar[Kernel] = "bicubic"

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray:
        return resize(probes["frames"][:, 0], camera.shape, self.kernel)


class Bilinear(Bicubic):
    kernel = "bilinear"


class Nearest(Bicubic):
    kernel = "nearest"
