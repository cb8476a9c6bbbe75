"""Kim's method one image at a time, as it is written with scikit-learn, scikit-image and scipy.

It is the baseline of the sweep benchmark: the paper's settings, an area sensor, and the same training
patches and sizes as `study.methods.kim`. Given that method's dictionaries it returns the same faces to
within 1e-4, except in the rare patch where two atoms tie and rounding decides.
"""

import math
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image
from scipy import ndimage
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import Ridge, orthogonal_mp_gram
from sklearn.preprocessing import normalize

from fsr_core.camera import Camera
from fsr_core.sparse_image import training_patches

ATOMS, SPARSITY, ITERATIONS = 512, 3, 30


class Dictionary(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    gram: np.ndarray

    @classmethod
    def of(cls, low: np.ndarray, high: np.ndarray) -> "Dictionary":
        return cls(low, high, low @ low.T)


def _codes(low: np.ndarray, gram: np.ndarray, features: np.ndarray) -> np.ndarray:
    return orthogonal_mp_gram(gram, low @ features.T, n_nonzero_coefs=SPARSITY).T


def fit(faces: np.ndarray, camera: Camera) -> Dictionary:
    """Cluster the features' directions for the low-resolution atoms, and regress for the others.

    `MiniBatchDictionaryLearning` takes minutes on these patches, which would flatter the comparison.
    """
    features, details = training_patches(faces, camera, np.random.default_rng(0))
    clusters = MiniBatchKMeans(ATOMS, init="random", n_init=1, random_state=0).fit(normalize(features))
    low = normalize(clusters.cluster_centers_)
    codes = _codes(low, low @ low.T, features)
    return Dictionary.of(low, Ridge(0.1, fit_intercept=False).fit(codes, details).coef_.T.copy())


def bicubic(low: np.ndarray, camera: Camera) -> np.ndarray:
    padded = Image.fromarray(np.pad(low, 2, "symmetric"))
    box = (2, 2, low.shape[1] + 2, low.shape[0] + 2)
    return np.array(padded.resize(camera.shape[::-1], Image.Resampling.BICUBIC, box))


def sparse_image(dictionary: Dictionary, low: np.ndarray, camera: Camera) -> np.ndarray:
    filters = product(([-1, 0, 1], [1, 0, -2, 0, 1]), (1, 0))
    features = np.stack([ndimage.correlate1d(low, taps, axis) for taps, axis in filters], axis=-1)
    corners = list(product(*([*range(0, size - 3, 2), size - 3] for size in low.shape)))
    patches = np.array([features[y : y + 3, x : x + 3].ravel() for y, x in corners])
    details = _codes(dictionary.low, dictionary.gram, patches) @ dictionary.high
    total, count = np.zeros((2, *camera.shape), np.float32)
    s = camera.scale
    for (y, x), detail in zip(corners, details, strict=True):
        total[s * y : s * (y + 3), s * x : s * (x + 3)] += detail.reshape(3 * s, 3 * s)
        count[s * y : s * (y + 3), s * x : s * (x + 3)] += 1
    return bicubic(low, camera) + total / count


def bilateral(face: np.ndarray, spatial_sigma: float = 1, range_sigma: float = 0.05) -> np.ndarray:
    """scikit-image's `denoise_bilateral` is no faster, and as of 0.26 its spatial kernel is off centre."""
    radius = math.ceil(2 * spatial_sigma)
    neighbours = sliding_window_view(np.pad(face, radius, "symmetric"), face.shape)
    squares = np.arange(-radius, radius + 1, dtype=face.dtype) ** 2
    distances = (squares[:, None] + squares)[..., None, None] / spatial_sigma**2
    weights = np.exp(-0.5 * (distances + ((neighbours - face) / range_sigma) ** 2))
    return (weights * neighbours).sum(axis=(0, 1)) / weights.sum(axis=(0, 1))


def descend(
    initial: np.ndarray,
    low: np.ndarray,
    camera: Camera,
    prior_weight: float,
    omega: float,
    beta: float,
    iterations: int = ITERATIONS,
) -> np.ndarray:
    s, (h, w) = camera.scale, low.shape
    radius = math.ceil(3 * camera.psf_sigma) if camera.psf_size is None else camera.psf_size // 2
    face, target = initial.copy(), (1 - omega) * ndimage.laplace(initial)
    for _ in range(iterations):
        blurred = ndimage.gaussian_filter(face, camera.psf_sigma, radius=radius)
        error = low - blurred.reshape(h, s, w, s).mean(axis=(1, 3))
        data = ndimage.gaussian_filter(error.repeat(s, 0).repeat(s, 1), camera.psf_sigma, radius=radius)
        face += beta * (data + prior_weight * (omega * ndimage.laplace(face) - target))
    return face


def reconstruct(
    dictionary: Dictionary, low: np.ndarray, camera: Camera, prior_weight: float, omega: float, beta: float
) -> np.ndarray:
    """One face `[height, width]` from one frame `[h, w]`."""
    initial = bilateral(sparse_image(dictionary, low, camera))
    return descend(initial, low, camera, prior_weight, omega, beta).clip(0, 1)


def quality(face: np.ndarray, truth: np.ndarray) -> tuple[float, float]:
    """PSNR and SSIM."""
    return peak_signal_noise_ratio(truth, face, data_range=1), structural_similarity(
        face, truth, data_range=1
    )
