"""How close the reconstructions are to the true faces, pixel by pixel."""

import numpy as np

from fsr_core import metrics
from study.metrics.base import ImageMetric


class Psnr(ImageMetric):
    title = "PSNR (dB)"
    digits = 2
    tolerance = 0.03
    order = 10

    def measure(self, faces: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return metrics.psnr(faces, truth)


class Ssim(ImageMetric):
    title = "SSIM"
    digits = 3
    tolerance = 0.003
    order = 11

    def measure(self, faces: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return metrics.ssim(faces, truth)
