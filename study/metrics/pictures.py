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


class PsnrY(Psnr):
    """On the Y of MATLAB's rgb2ycbcr, which runs from 16 to 235, with a peak of 255."""

    title = "PSNR on Y (dB)"
    on_request = True
    order = 12

    def measure(self, faces: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return metrics.psnr(faces * (219 / 255), truth * (219 / 255))


class PsnrRgb(Psnr):
    title = "PSNR on RGB (dB)"
    takes_color = on_request = True
    order = 13

    def measure(self, faces: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return metrics.psnr(faces.reshape(len(faces), -1, 3), truth.reshape(len(truth), -1, 3))


class Ssim(ImageMetric):
    title = "SSIM"
    digits = 3
    tolerance = 0.003
    order = 11

    def measure(self, faces: np.ndarray, truth: np.ndarray) -> np.ndarray:
        return metrics.ssim(faces, truth)
