"""How close reconstructions `[n, height, width]` in [0, 1] are to the truth, one figure a face."""

import numpy as np

from fsr_core.chunks import chunks

_PSNR_CAP = 100
_WINDOW = 7
_C1, _C2 = 0.01**2, 0.03**2


def psnr(images: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Peak signal-to-noise ratio in dB; equal images score 100."""
    pixels = truth.shape[1] * truth.shape[2]
    error = np.empty(len(truth))
    for part in chunks(len(truth), pixels):
        difference = (images[part] - truth[part]).reshape(-1, pixels)
        error[part] = np.vecdot(difference, difference) / pixels
    return -10 * np.log10(np.maximum(error, 10 ** (-_PSNR_CAP / 10)))


def _window_means(size: int, window: int) -> np.ndarray:
    """The band matrix that averages every `window` neighbours of a line."""
    return sum(np.eye(size - window + 1, size, k, np.float32) for k in range(window)) / np.float32(window)


def ssim(images: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Structural similarity (Wang et al. 2004) over 7×7 windows, cut to the face if that is smaller.

    In terms of the sum s and the difference d of the two images, each of its two factors is
    `(S - D + 2C) / (S + D + 2C)`, with S and D their squared means or their sample variances.
    That takes four local means where the usual form takes five.
    """
    n, height, width = truth.shape
    tall, wide = min(_WINDOW, height), min(_WINDOW, width)
    down, across = _window_means(height, tall), _window_means(width, wide).T.copy()
    constants = np.float32([2 * _C1, 2 * _C2 * (1 - 1 / max(tall * wide, 2))])[:, None, None]
    scores = np.empty(n)
    for part in chunks(n, 2 * height * width):
        x, y = images[part], truth[part]
        maps = np.empty((2, 2, *y.shape), np.float32)
        np.add(x, y, out=maps[0, 0])
        np.subtract(x, y, out=maps[0, 1])
        np.square(maps[0], out=maps[1])
        moments = (down @ maps @ across).reshape(2, 2, len(y), -1)
        moments[0] *= moments[0]
        moments[1] -= moments[0]
        of_sum, of_difference = moments[:, 0], moments[:, 1]
        of_sum += constants
        factors = of_sum - of_difference
        of_sum += of_difference
        factors /= of_sum
        scores[part] = np.vecdot(factors[0], factors[1]) / factors.shape[-1]
    return scores


def feature_error(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Gunturk's eq. 33 on features `[n, L]`: the relative error in percent, divided by L."""
    length = np.maximum(np.linalg.norm(truth, axis=1), 1e-6)  # a black face has no length
    return 100 * np.linalg.norm(estimate - truth, axis=1) / length / truth.shape[1]
