import itertools

import numpy as np
import pytest
from scipy.fft import dctn, idctn

from fsr_core.camera import Camera
from fsr_core.motion import block_motion, estimate_motion, global_motion
from tests.scenes import as_field, blobs, film


def rms(errors):
    return np.sqrt(np.mean(errors**2))


@pytest.mark.parametrize(
    ("shape", "scale", "jitter"), [((40, 40), 4, 2), ((48, 33), 3, 6), ((64, 64), 2, 14), ((18, 25), 1, 3)]
)
def test_global_motion_recovers_planted_shifts(shape, scale, jitter):
    camera = Camera(shape, scale, psf_sigma=1, frames=8, jitter=jitter, noise=1)
    frames, shifts = film(camera, blobs(5, shape, width=scale + 1))
    assert rms(global_motion(frames, scale) - shifts) < 0.05 * scale


@pytest.mark.parametrize(("shape", "scale"), [((40, 40), 4), ((48, 33), 3), ((24, 28), 4)])
def test_block_matching_recovers_planted_shifts(shape, scale):
    camera = Camera(shape, scale, psf_sigma=1, frames=4, jitter=scale)
    frames, shifts = film(camera, blobs(2, shape, width=scale))
    assert rms(block_motion(frames, scale) - as_field(shifts, camera)) < 0.125 * scale


def test_block_matching_follows_parts_that_move_differently():
    camera = Camera((48, 96), 2, psf_sigma=1)
    field = np.zeros((1, 2, 24, 48, 2), np.float32)
    field[0, 1, :, :24], field[0, 1, :, 24:] = (1.5, -3), (-15, 0.5)
    found = block_motion(camera.moving(field).forward(blobs(1, camera.shape, width=2.5)), 2)
    np.testing.assert_array_equal(found[0, 1, 4:20, 6:18], field[0, 1, 4:20, 6:18])
    np.testing.assert_array_equal(found[0, 1, 12:20, 30:44], field[0, 1, 12:20, 30:44])


def test_block_matching_equals_a_literal_full_search():
    frames = blobs(2, (9, 11), width=1)
    spectrum = dctn(frames[0].astype(float), norm="ortho")

    def cosines(positions, size):
        basis = np.cos(np.pi / size * np.outer(positions.clip(-1, size) + 0.5, np.arange(size)))
        return basis * np.sqrt(np.r_[1, [2] * (size - 1)] / size)

    np.testing.assert_allclose(
        cosines(np.arange(9), 9) @ spectrum @ cosines(np.arange(11), 11).T, idctn(spectrum, norm="ortho")
    )
    found = block_motion(frames[None], 1)[0, 1]
    for (y, x), (top, left) in {(0, 0): (0, 0), (4, 6): (0, 2), (8, 10): (1, 3)}.items():
        rows, columns = top + np.arange(8), left + np.arange(8)
        errors = {
            (down, right): np.abs(
                cosines(rows + down, 9) @ spectrum @ cosines(columns + right, 11).T
                - frames[1][np.ix_(rows, columns)]
            ).mean()
            for down, right in itertools.product(np.arange(-32, 33) / 4, repeat=2)
        }
        assert errors[tuple(found[y, x])] == pytest.approx(min(errors.values()), abs=1e-6)


def test_the_default_estimator_is_the_more_accurate():
    camera = Camera((40, 40), 4, psf_sigma=1, psf_size=5, frames=8, jitter=2, noise=2)
    frames, shifts = film(camera, blobs(4, camera.shape, width=3))
    assert rms(estimate_motion(frames, 4) - shifts) < rms(block_motion(frames, 4) - as_field(shifts, camera))


@pytest.mark.parametrize("estimator", [global_motion, block_motion])
class TestEveryEstimator:
    @pytest.mark.parametrize("shape", [(6, 5), (1, 1), (2, 9)])
    @pytest.mark.parametrize("level", [0, 0.7])
    def test_featureless_frames_do_not_move(self, estimator, shape, level):
        motion = estimator(np.full((2, 3, *shape), level, np.float32), 4)
        np.testing.assert_allclose(motion, 0, atol=1e-3)

    @pytest.mark.parametrize("count", [1, 3])
    def test_the_first_frame_is_the_reference(self, estimator, count):
        frames, _ = film(Camera((24, 20), 2, frames=count, jitter=2, noise=5), blobs(2, (24, 20)))
        motion = estimator(frames, 2)
        assert motion.dtype == np.float32
        assert motion.shape[:2] == (2, count)
        assert not motion[:, 0].any()

    def test_a_sequence_does_not_depend_on_its_batch(self, estimator):
        frames, _ = film(Camera((24, 20), 2, frames=3, jitter=2), blobs(3, (24, 20)))
        np.testing.assert_allclose(estimator(frames[2:], 2), estimator(frames, 2)[2:], atol=1e-5)
