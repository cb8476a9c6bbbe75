"""Photometric normalisations."""

from typing import get_args

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from scipy.stats import zscore
from skimage.exposure import equalize_hist

from fsr_core.photometric import Normalization, normalize

LEVELS = np.random.default_rng(0).integers(0, 256, (3, 32, 20), np.uint8)
FACES = (LEVELS / 255).astype(np.float32)


def blur(face, sigma):
    return gaussian_filter(face, sigma, radius=int(np.ceil(3 * sigma)))


def tan_triggs(face):
    face = blur(face**0.2, 0.5) - blur(face**0.2, 1)
    face = face / np.mean(np.abs(face) ** 0.1) ** 10
    face = face / np.mean(np.minimum(10, np.abs(face)) ** 0.1) ** 10
    return 10 * np.tanh(face / 10)


ORACLES = {
    "none": lambda face: face,
    "unit": lambda face: face / np.linalg.norm(face),
    "standard": lambda face: zscore(face, axis=None),
    "equalize": lambda face: equalize_hist(np.rint(face * 255).astype(np.uint8)),
    "log": lambda face: np.log(face * 255 + 4) - np.log(face * 255 + 4).mean(),
    "self_quotient": lambda face: (face * 255 + 4) / blur(face * 255 + 4, 2),
    "tan_triggs": tan_triggs,
}


@pytest.mark.parametrize("gamma", [1, 0.5])
@pytest.mark.parametrize("name", get_args(Normalization))
def test_each_face_is_normalised_by_itself_after_the_power(name, gamma):
    oracle = [ORACLES[name](face**gamma) for face in FACES.astype(float)]
    np.testing.assert_allclose(normalize(FACES, name, gamma), oracle, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("shape", [(8, 7), (1, 1)])
@pytest.mark.parametrize("name", get_args(Normalization))
def test_flat_and_overshooting_faces_stay_finite(name, shape):
    faces = np.ones((5, *shape), np.float32) * np.float32([-0.1, 0, 0.3, 1, 1.2])[:, None, None]
    assert np.abs(normalize(faces, name, 0.5)).max() <= 1.001
