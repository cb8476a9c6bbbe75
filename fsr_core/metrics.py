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


def _running_sums(values: np.ndarray, count: int, stride: int) -> np.ndarray:
    """Sums of `count` entries `stride` apart, in about log₂ `count` additions."""
    sums, covered = values, 1
    for bit in f"{count:b}"[1:]:
        sums = sums[: -covered * stride] + sums[covered * stride :]
        covered *= 2
        if bit == "1":
            sums = sums[:-stride]
            sums += values[covered * stride :]
            covered += 1
    return sums


def ssim(images: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Structural similarity (Wang et al. 2004) over 7×7 windows, cut to the face if that is smaller.

    In terms of the sum s and the difference d of the two images, each of its two factors is
    `(S - D + 2C) / (S + D + 2C)`, with S and D their squared means or their sample variances.
    That takes four local sums where the usual form takes five. They run over the images laid end to
    end, and the windows that straddle a border are left out afterwards.
    """
    n, height, width = truth.shape
    tall, wide = min(_WINDOW, height), min(_WINDOW, width)
    area = tall * wide
    constants = np.array([2 * _C1 * area**2, 2 * _C2 * area * max(area - 1, 1)], np.float32)[:, None]
    inside = np.tile(np.arange(width) <= width - wide, height - tall + 1).astype(np.float32)
    scores = np.empty(n)
    for part in chunks(n, 2 * height * width):
        x, y = images[part].ravel(), truth[part].ravel()
        flat = np.empty(4 * len(y) + (tall - 1) * width + wide - 1, np.float32)
        flat[4 * len(y) :] = 0
        maps = flat[: 4 * len(y)].reshape(2, 2, -1)
        np.add(x, y, out=maps[0, 0])
        np.subtract(x, y, out=maps[0, 1])
        np.square(maps[0], out=maps[1])
        moments = _running_sums(_running_sums(flat, tall, width), wide, 1).reshape(maps.shape)
        moments[0] *= moments[0]
        moments[1] *= area
        moments[1] -= moments[0]
        of_sum, of_difference = moments[:, 0], moments[:, 1]
        of_sum += constants
        factors = of_sum - of_difference
        of_sum += of_difference
        factors /= of_sum
        similarity = (factors[0] * factors[1]).reshape(-1, height * width)
        scores[part] = np.vecdot(similarity[:, : len(inside)], inside)
    return scores / inside.sum()


def feature_error(estimate: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Gunturk's eq. 33 on features `[n, L]`: the relative error in percent, divided by L."""
    length = np.maximum(np.linalg.norm(truth, axis=1), 1e-6)  # a black face has no length
    return 100 * np.linalg.norm(estimate - truth, axis=1) / length / truth.shape[1]
