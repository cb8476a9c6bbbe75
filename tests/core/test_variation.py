import itertools

import numpy as np
import pytest
from scipy.optimize import approx_fprime, minimize
from scipy.special import huber

from fsr_core.camera import Camera
from fsr_core.variation import KNEE, Bilateral, Total, minimise
from tests.scenes import blobs, camera_matrices, film


def total_variation(face):
    down, right = np.diff(face, axis=0, append=face[-1:]), np.diff(face, axis=1, append=face[:, -1:])
    return huber(KNEE, np.hypot(down, right)).sum() / KNEE


def bilateral_variation(face, radius=2, decay=0.6):
    pixels = np.argwhere(np.ones(face.shape))
    apart = np.abs(pixels[:, None] - pixels)
    weights = decay ** apart.sum(axis=2) * (apart.max(axis=2) <= radius)
    reach = [range(-min(radius, size - 1), min(radius, size - 1) + 1) for size in face.shape]
    norm = sum(decay ** (abs(m) + abs(k)) for m, k in itertools.product(*reach)) - 1
    return (weights * huber(KNEE, face.reshape(-1, 1) - face.ravel())).sum() / KNEE / norm


PENALTIES = pytest.mark.parametrize(
    ("penalty", "literal"),
    [(Total, total_variation), (lambda shape: Bilateral(shape, 2, 0.6), bilateral_variation)],
    ids=["tv", "btv"],
)


@PENALTIES
@pytest.mark.parametrize("shape", [(6, 7), (5, 2), (2, 4)])
def test_gradient_agrees_with_finite_differences(penalty, literal, shape):
    faces = 0.3 * blobs(3, shape, width=0.8).reshape(3, -1).astype(float)
    expected = [approx_fprime(face, lambda x: literal(x.reshape(shape))) for face in faces]
    np.testing.assert_allclose(penalty(shape).gradient(faces), expected, atol=1e-4)


@PENALTIES
@pytest.mark.parametrize("weight", [0.003, 0.1])
def test_descent_reaches_the_minimum_of_the_stated_cost(penalty, literal, weight):
    camera = Camera((6, 8), 2, psf_sigma=0.7, frames=3, jitter=2, noise=5)
    frames, motion = film(camera, blobs(1, camera.shape))
    matrices = camera_matrices(camera, motion[0])

    def cost(x):
        misfit = ((matrices @ x - frames.reshape(3, -1)) ** 2).sum()
        return 2**2 / (2 * 3) * misfit + weight * literal(x.reshape(camera.shape))

    found = minimise(frames, motion, camera, penalty(camera.shape), weight=weight, iterations=400)
    polished = minimize(cost, found.ravel(), bounds=[(0, 1)] * found.size, tol=1e-12)
    np.testing.assert_allclose(found.ravel(), polished.x, atol=2e-3)


@PENALTIES
def test_an_edge_stays_sharp(penalty, literal):
    camera = Camera((16, 16), 2, psf_sigma=1, noise=1)
    face = np.where(np.arange(16) < 7, 0.2, 0.8).astype(np.float32) * np.ones((1, 16, 1), np.float32)
    found = minimise(*film(camera, face), camera, penalty(camera.shape), weight=0.005, iterations=300)
    assert np.diff(found[0].mean(axis=0)).max() > 0.3
