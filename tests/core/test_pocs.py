import numpy as np
import pytest

from fsr_core.camera import Camera
from fsr_core.interpolation import resize
from fsr_core.pocs import project
from tests.scenes import as_field, blobs, camera_matrices, film

FACES = blobs(2, (12, 15))


def test_separate_footprints_give_the_textbook_projections_pixel_by_pixel():
    camera, tolerance = Camera((12, 15), 3, frames=3, noise=8), 0.01
    frames, motion = film(camera, FACES)
    face = resize(frames[1, 0], camera.shape, "bilinear").ravel().astype(float)
    for _ in range(2):
        for matrix, frame in zip(camera_matrices(camera, motion[1]), frames[1], strict=True):
            for footprint, pixel in zip(matrix, frame.ravel(), strict=True):
                residual = pixel - footprint @ face
                if abs(residual) > tolerance:
                    face += (residual - np.sign(residual) * tolerance) * footprint / (footprint @ footprint)
        face = face.clip(0, 1)
    found = project(frames, motion, camera, iterations=2, tolerance=tolerance, relaxation=1)
    np.testing.assert_allclose(found[1].ravel(), face, atol=1e-5)


@pytest.mark.parametrize("sensor", ["area", "bicubic"])
@pytest.mark.parametrize("relaxation", [1, 1.9])
@pytest.mark.parametrize("dense", [False, True])
def test_the_result_lies_in_every_set(sensor, relaxation, dense):
    camera, tolerance = Camera((12, 15), 3, psf_sigma=0.8, sensor=sensor, frames=4, jitter=3), 1 / 255
    frames, motion = film(camera, FACES)
    motion = as_field(motion, camera) if dense else motion
    found = project(frames, motion, camera, iterations=300, tolerance=tolerance, relaxation=relaxation)
    assert np.abs(camera.moving(motion).forward(found) - frames).max() < 1.2 * tolerance
    assert found.min() >= 0 and found.max() <= 1


def test_no_pass_moves_away_from_a_face_that_explains_the_frames():
    camera = Camera((12, 15), 3, psf_sigma=1, frames=6, jitter=3)
    frames, motion = film(camera, FACES)
    errors = [
        np.linalg.norm(project(frames, motion, camera, iterations=k, tolerance=0.002, relaxation=1.9) - FACES)
        for k in range(10)
    ]
    assert np.all(np.diff(errors) < 0)
