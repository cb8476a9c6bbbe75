"""The bilateral filter (Tomasi and Manduchi 1998), with mirrored borders."""

import math

import numpy as np

from fsr_core.chunks import chunks


def bilateral(images: np.ndarray, spatial_sigma: float, range_sigma: float) -> np.ndarray:
    """Filter `[n, height, width]` over a square that reaches twice `spatial_sigma`; a σ of 0 is no filter.

    With the padded images laid end to end, a neighbour is a fixed offset, and each pair of pixels
    is weighed once for both.
    """
    if not spatial_sigma or not range_sigma:
        return images
    radius = math.ceil(2 * spatial_sigma)
    reach = range(-radius, radius + 1)
    neighbours = [(down, right) for down in reach for right in reach if (down, right) > (0, 0)]
    unit = math.sqrt(2) * range_sigma
    filtered = np.empty_like(images)
    for part in chunks(len(images), 3 * images[0].size):
        padded = np.pad(images[part] / unit, ((0, 0), (radius, radius), (radius, radius)), "symmetric")
        pixels = padded.ravel()
        change, total = np.zeros_like(pixels), np.ones_like(pixels)
        for down, right in neighbours:
            offset = down * padded.shape[2] + right
            difference = pixels[offset:] - pixels[:-offset]
            weight = np.square(difference)
            np.subtract(-0.5 * (down**2 + right**2) / spatial_sigma**2, weight, out=weight)
            np.exp(weight, out=weight)
            difference *= weight
            change[:-offset] += difference
            change[offset:] -= difference
            total[:-offset] += weight
            total[offset:] += weight
        change *= unit / total
        filtered[part] = images[part] + change.reshape(padded.shape)[:, radius:-radius, radius:-radius]
    return filtered
