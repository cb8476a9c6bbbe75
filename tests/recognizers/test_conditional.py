"""The conditional recogniser against literal forms of its mathematics."""

import numpy as np
import pytest
from scipy.stats import multivariate_t

from fsr_core import conditional_models
from fsr_core.camera import Camera
from study.recognizers.conditional import Conditional
from tests.user import small_faces


@pytest.mark.parametrize("seed", range(3))
def test_a_surprise_is_the_miss_of_a_regression_without_the_image_and_its_mirror(seed):
    rng, count, pooling = np.random.default_rng(seed), 4, 2.0
    own, whiten = rng.normal(size=(2 * count, 6)), rng.normal(size=(6, 6))
    weights = np.repeat([1, 0.3], count) / (1.3 * count)
    found = conditional_models.left_out(own, weights, whiten, pooling) @ own
    white = own @ whiten.T
    for image in range(count):
        rest = np.arange(2 * count) % count != image
        kernel = white @ white.T / pooling + 1e7  # the constant is the intercept
        shares = np.linalg.solve(kernel[np.ix_(rest, rest)] + np.diag(1 / weights[rest]), kernel[rest, image])
        np.testing.assert_allclose(found[image], own[image] - shares @ own[rest], atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_distances_are_students_t_under_each_probes_own_covariance(seed):
    rng, labels = np.random.default_rng(seed), np.repeat(np.arange(4), [1, 2, 5, 5])
    models = conditional_models.learn(rng.normal(size=(2, 2, 13, 6)), labels, 2, 0.5, 0.01, 0.1)
    probes, noise = rng.normal(size=(3, 6)), 0.3 * np.eye(6)
    found = conditional_models.distances(models, probes, noise, 5, 0, candidates=4)
    for probe, row in zip(probes, found, strict=True):
        squares = np.sum((models.places - probe) ** 2, axis=1)
        weights = (1 + squares / np.sort(squares)[4]) ** -4.0
        shared = np.einsum("n,nvi,nvj->ij", weights / weights.sum(), models.surprises, models.surprises)
        literal = [
            -2 * multivariate_t(mean, shared + models.floor + noise + factor.T @ factor, df=5).logpdf(probe)
            for mean, factor in zip(models.means, models.factors, strict=True)
        ]
        np.testing.assert_allclose(row - row[0], np.subtract(literal, literal[0]), atol=1e-3)
    shortlisted = conditional_models.distances(models, probes, noise, 5, 0, candidates=2)
    nearest = np.argsort(shortlisted, axis=1)[:, :2]
    np.testing.assert_allclose(*(np.take_along_axis(one, nearest, 1) for one in (shortlisted, found)))


def test_it_films_the_gallery_with_its_blur_and_allows_for_the_cameras_noise():
    faces, labels = small_faces().pixels[:, 0] / np.float32(255), small_faces().labels

    def distances(noise=2, **options):
        camera = Camera(faces.shape[1:], scale=4, psf_sigma=1, noise=noise)
        recognizer = Conditional(train_on="camera", dimension=30, **options)
        fitted = recognizer.refine(recognizer.enrol_through(camera, faces[::2], labels[::2]))
        return recognizer.distances(fitted, camera.forward(faces[1::2]))

    assert np.mean(distances().argmin(axis=1) == labels[1::2]) > 0.9
    np.testing.assert_allclose(distances(psf_sigma=1), distances())
    assert not np.allclose(distances(psf_sigma=3), distances(), rtol=0.01)
    assert not np.allclose(distances(noise=30), distances(), rtol=0.01)
    np.testing.assert_allclose(distances().mean(axis=1), 1)
    assert not Conditional(train_on="camera", refilm=False).films_gallery and not Conditional().films_gallery


@pytest.mark.parametrize(("level", "gamma"), [(0.1, 0.5), (0.8, 0.5), (0.5, 1)])
def test_the_noise_allowed_for_is_what_normalising_makes_of_the_cameras(level, gamma):
    recognizer, face = Conditional(normalization="unit", gamma=gamma), np.full((1, 8, 8), level, np.float32)
    noisy = face + np.random.default_rng(0).normal(0, 2 / 255, (2000, 8, 8))
    modelled = recognizer._noise({"axes": np.eye(64), "noise": np.array([2 / 255])}, face)[0]
    assert np.trace(modelled) == pytest.approx(recognizer._samples(noisy).var(axis=0).sum(), rel=0.1)
