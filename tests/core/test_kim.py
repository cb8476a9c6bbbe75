import numpy as np
import pytest
from scipy import ndimage

from benchmarks import per_image
from fsr_core.bilateral import bilateral
from fsr_core.camera import Camera
from fsr_core.interpolation import resize
from fsr_core.metrics import psnr
from fsr_core.patches import PatchGrid
from fsr_core.weighted_gradient import descend, spectra, step_limit
from study.components.base import Setting
from study.methods.kim import Kim
from tests.scenes import blobs, film

CAMERA = Camera((32, 28), 4, 1.5)
CAMERAS = [
    CAMERA,
    Camera((15, 21), 3, 1, psf_size=3),
    Camera((14, 16), 2, sensor="bicubic"),
    Camera((10, 5), 5, 2, sensor="bicubic"),
    Camera((8, 16), 8, 4),
    Camera((5, 6), 1, 0.8),
]
TRAINING, TRUTH = blobs(80, CAMERA.shape, width=2), blobs(5, CAMERA.shape, 1, width=2)
FRAMES, MOTION = film(CAMERA, TRUTH)


def literal_descent(initial, frames, camera, prior_weight, omega, beta, steps):
    def laplace(faces):
        return ndimage.laplace(faces, axes=(1, 2))

    faces = initial.astype(float)
    for _ in range(steps):
        data = camera.scale**2 * camera.adjoint(frames - camera.forward(faces))
        faces = faces + beta * (
            data + prior_weight * (omega * laplace(faces) - (1 - omega) * laplace(initial))
        )
    return faces


def fitted(method, faces=TRAINING):
    return method.fit(faces, CAMERA, np.random.default_rng(0))


def reconstructed(method, prior=None):
    prior = prior or fitted(method)
    return method.reconstruct(prior, method.prepare(prior, FRAMES, MOTION, CAMERA), CAMERA)


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize("steps", [0, 1, 7, 30])
def test_the_closed_form_is_the_literal_iteration(camera, steps):
    rng = np.random.default_rng(steps)
    initial, frames = (
        rng.random((3, *camera.shape), np.float32),
        rng.random((3, *camera.low_shape), np.float32),
    )
    prior_weight, omega, share = rng.random(3)
    settings = prior_weight, omega, share * step_limit(camera, prior_weight, omega), steps
    found = descend(spectra(initial, frames, camera), camera, *settings)
    np.testing.assert_allclose(found, literal_descent(initial, frames, camera, *settings), atol=2e-5)


@pytest.mark.parametrize("camera", CAMERAS)
@pytest.mark.parametrize(("prior_weight", "omega"), [(0, 0.5), (0.05, 0.7), (0.2, 0.7), (1, 1)])
def test_the_step_limit_is_where_the_literal_iteration_stops_contracting(camera, prior_weight, omega):
    impulses = np.eye(np.prod(camera.shape)).reshape(-1, *camera.shape)
    hessian = camera.scale**2 * camera.adjoint(camera.forward(impulses))
    hessian -= prior_weight * omega * ndimage.laplace(impulses, axes=(1, 2))
    largest = np.linalg.eigvalsh(hessian.reshape(len(impulses), -1))[-1]
    assert step_limit(camera, prior_weight, omega) == pytest.approx(2 / largest, rel=1e-5)


def test_a_diverging_descent_is_refused_with_the_limit():
    setting = Setting(CAMERA, 10, 10, 5)
    Kim(**{"lambda": 1, "omega": 1, "beta": 0.25}).check(setting)
    with pytest.raises(ValueError, match=r"diverges.*below 0\.25"):
        Kim(**{"lambda": 1, "omega": 1, "beta": 0.26}).check(setting)


@pytest.mark.parametrize("low_shape", [(16, 16), (8, 7), (3, 4), (2, 1)])
def test_merging_patches_undoes_cutting_them(low_shape):
    grid, images = PatchGrid(low_shape), blobs(2, (3 * low_shape[0], 3 * low_shape[1]))
    np.testing.assert_allclose(grid.merge(grid.cut(images, 3), 3), images, atol=1e-6)


@pytest.mark.parametrize("shape", [(20, 13), (2, 3)])
@pytest.mark.parametrize("widths", [(1, 0.05), (1.7, 0.2)])
def test_the_bilateral_filter_is_the_weighted_mean_of_each_window(shape, widths):
    images = blobs(3, shape, width=0.8)
    expected = [per_image.bilateral(image, *widths) for image in images]
    np.testing.assert_allclose(bilateral(images, *widths), expected, atol=1e-6)


def test_the_whole_method_is_the_one_written_per_image_with_libraries():
    method = Kim(atoms=64)
    dictionary = per_image.Dictionary.of(**fitted(method))
    expected = [per_image.reconstruct(dictionary, low, CAMERA, 0.05, 0.7, 0.3) for low in FRAMES[:, 0]]
    np.testing.assert_allclose(reconstructed(method).clip(0, 1), expected, atol=1e-4)


@pytest.mark.parametrize("coder", ["omp", "lasso"])
def test_the_learned_detail_is_what_lifts_the_initial_image_above_bicubic(coder):
    method = Kim(atoms=64, coder=coder, iterations=0, bilateral_spatial=0)
    prior, bicubic = fitted(method), resize(FRAMES[:, 0], CAMERA.shape)
    assert psnr(reconstructed(method, prior), TRUTH).mean() > psnr(bicubic, TRUTH).mean() + 2
    np.testing.assert_allclose(reconstructed(method, prior | {"high": 0 * prior["high"]}), bicubic, atol=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {"lambda": 0.1},
        {"omega": 0.5},
        {"beta": 0.1},
        {"iterations": 5},
        {"atoms": 16},
        {"sparsity": 2},
        {"coder": "omp"},
        {"lasso_penalty": 0.5},
        {"bilateral_spatial": 2},
        {"bilateral_range": 0.2},
    ],
    ids=str,
)
def test_each_parameter_changes_the_faces(change):
    base = {"atoms": 32, "coder": "lasso"}
    assert np.abs(reconstructed(Kim(**base | change)) - reconstructed(Kim(**base))).max() > 1e-3


@pytest.mark.parametrize("coder", ["omp", "lasso"])
def test_blank_training_faces_give_a_dictionary_that_adds_nothing(coder):
    method = Kim(coder=coder, iterations=0, bilateral_range=0)
    found = reconstructed(method, fitted(method, 0 * TRAINING[:2]))
    np.testing.assert_allclose(found, resize(FRAMES[:, 0], CAMERA.shape), atol=1e-5)
