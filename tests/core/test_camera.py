from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from fsr_core.camera import Camera
from fsr_core.interpolation import resize
from tests.scenes import as_field, blobs, film

CAMERAS = [
    Camera((16, 16), 4, 1.5),
    Camera((15, 21), 3, 1, psf_size=5),
    Camera((14, 8), 2, sensor="bicubic"),
    Camera((8, 16), 8, 4),
    Camera((5, 7), 1, 0.7),
]


def assert_adjoint(operator, x, rng):
    seen = operator.forward(x)
    y = rng.standard_normal(seen.shape, np.float32)
    assert np.vdot(seen, y) == pytest.approx(np.vdot(x, operator.adjoint(y)), abs=1e-4)


@pytest.mark.parametrize("camera", CAMERAS)
def test_the_adjoint_passes_the_dot_test_still_shifted_and_warped(camera):
    rng = np.random.default_rng(0)
    x, shifts = rng.standard_normal((2, *camera.shape), np.float32), rng.uniform(-9, 9, (2, 3, 2))
    for operator in camera, camera.moving(shifts), camera.moving(as_field(shifts, camera, wobble=1)):
        assert_adjoint(operator, x, rng)


@pytest.mark.parametrize(
    ("sigma", "size", "radius"), [(1.5, None, 5), (1, 5, 2), (6, None, 18), (0, None, 0)]
)
def test_the_area_sensor_averages_cells_of_scipys_blur(sigma, size, radius):
    faces = blobs(2, (12, 9))
    blurred = ndimage.gaussian_filter(faces, sigma, radius=radius, axes=(1, 2))
    cells = blurred.reshape(2, 4, 3, 3, 3).mean(axis=(2, 4))
    np.testing.assert_allclose(Camera((12, 9), 3, sigma, size).forward(faces), cells, atol=1e-6)


@pytest.mark.parametrize("sensor", ["area", "bicubic"])
@pytest.mark.parametrize("kernel", ["bilinear", "bicubic"])
@pytest.mark.parametrize("scale", [2, 3, 4])
def test_pixel_centres_agree_between_sensor_and_upsampler(sensor, kernel, scale):
    camera = Camera((12 * scale, 14 * scale), scale, 0.6, sensor=sensor)
    ramp = np.add.outer(np.arange(12 * scale), 2.0 * np.arange(14 * scale))
    inner = (slice(5 * scale, -5 * scale),) * 2
    np.testing.assert_allclose(
        resize(camera.forward(ramp), camera.shape, kernel)[inner], ramp[inner], atol=1e-3
    )


def test_shifts_and_fields_sample_the_face_as_scipy_does():
    camera, faces, rng = Camera((9, 12), 1), blobs(2, (9, 12)), np.random.default_rng(1)
    shifts = rng.uniform(-15, 15, (2, 3, 2))
    for motion in shifts, as_field(shifts, camera, wobble=2):
        frames = camera.moving(motion).forward(faces)
        for face, frame in np.ndindex(2, 3):
            places = np.moveaxis(np.indices(camera.shape).transpose(1, 2, 0) + motion[face, frame], 2, 0)
            expected = ndimage.map_coordinates(np.pad(faces[face], 30, "symmetric"), places + 30, order=1)
            np.testing.assert_allclose(frames[face, frame], expected, atol=1e-5)


def test_frames_have_eight_bits_and_the_stated_noise():
    camera = Camera((32, 32), 2, noise=10, frames=8)
    levels = 255 * film(camera, np.full((2, 32, 32), 0.5, np.float32))[0]
    np.testing.assert_allclose(levels, levels.round(), atol=1e-4)
    assert levels.std() == pytest.approx(10, rel=0.05)


def test_motion_error_changes_the_reported_shifts_and_not_the_frames():
    camera, faces = Camera((8, 8), 2, frames=200, jitter=2), blobs(2, (8, 8))
    (frames, shifts), (same, reported) = film(camera, faces), film(replace(camera, motion_error=0.5), faces)
    np.testing.assert_array_equal(frames, same)
    assert not reported[:, 0].any() and 1.9 < np.abs(shifts).max() <= 2
    assert (reported - shifts).std() == pytest.approx(0.5, rel=0.1)
