from dataclasses import replace

import numpy as np
import pytest

from fsr_core.camera import Camera
from fsr_core.cosine import idct
from fsr_core.face_prior import learn_prior
from fsr_core.fusion import fuse
from fsr_core.metrics import psnr
from fsr_core.posterior import learn_gain, noise_variance, posterior_mean
from study.methods.posterior import Posterior
from tests.scenes import as_field, blobs, camera_matrices, film

STILL = Camera((24, 20), 4, 1, noise=1)
VIDEO = replace(STILL, frames=12, jitter=2)
TRAINING, STRANGERS = blobs(30, STILL.shape), blobs(4, STILL.shape, 1)


def textbook_mean(prior, matrix, observed, camera):
    """m + C Hᵀ (H C Hᵀ + σ²I)⁻¹ (y - H m), with the covariance written out."""
    pixels, count = prior.mean.size, len(prior.examples) + len(prior.local)
    stationary = np.eye(pixels).reshape(-1, *camera.shape) * np.sqrt(prior.power)
    factor = idct(np.concatenate([prior.synthesise(np.eye(count)), stationary])).reshape(-1, pixels)
    cross, mean = factor.T @ factor @ matrix.T, idct(prior.mean).ravel()
    total = matrix @ cross + noise_variance(camera) * np.eye(len(matrix))
    return (mean + cross @ np.linalg.solve(total, observed.ravel() - matrix @ mean)).reshape(camera.shape)


def prior_for(camera):
    return learn_prior(blobs(20, camera.shape), camera, 0.2, np.random.default_rng(0))


def reconstructed(camera, frames, motion, training=TRAINING, **parameters):
    method = Posterior(**parameters)
    camera = method.assumed(camera)
    prior = method.fit(training, camera, np.random.default_rng(0))
    return method.reconstruct(prior, method.prepare(prior, frames, motion, camera), camera)


def quality(camera, truth=STRANGERS, **parameters):
    return psnr(reconstructed(camera, *film(camera, truth), **parameters), truth).mean()


@pytest.mark.parametrize(
    "camera",
    [
        STILL,
        Camera((15, 9), 3),
        Camera((12, 14), 2, 1, sensor="bicubic", noise=5),
        Camera((36, 36), 1, 1, noise=9),
    ],
)
def test_one_frame_gives_the_textbook_posterior_mean(camera):
    prior, (frames, motion) = prior_for(camera), film(camera, blobs(1, camera.shape, 1))
    found = posterior_mean(prior, learn_gain(prior, camera), frames[:, 0], camera, focus=0)
    expected = textbook_mean(prior, camera_matrices(camera, motion[0])[0], frames, camera)
    np.testing.assert_allclose(idct(found)[0], expected, atol=2e-4)


@pytest.mark.parametrize("dense", [False, True])
def test_many_frames_give_the_textbook_posterior_mean(dense):
    camera = replace(VIDEO, frames=5, noise=3)
    prior, (frames, motion) = prior_for(camera), film(replace(camera, noise=1), STRANGERS[:1])
    motion = as_field(motion, camera, wobble=0.05) if dense else motion
    first = posterior_mean(prior, learn_gain(prior, camera), frames[:, 0], camera, focus=0)
    expected = textbook_mean(prior, np.vstack(camera_matrices(camera, motion[0])), frames, camera)
    np.testing.assert_allclose(idct(fuse(prior, first, frames, motion, camera, 0))[0], expected, atol=1e-3)


def test_focus_helps_with_known_faces_and_costs_strangers_little():
    known = 0.9 * TRAINING[:4] + 0.1 * STRANGERS
    assert quality(STILL, known) > quality(STILL, known, focus=0) + 1
    assert quality(STILL) > quality(STILL, focus=0) - 0.1


def test_errors_in_the_motion_are_corrected_if_they_are_declared():
    shaky = replace(VIDEO, motion_error=1)
    assert quality(shaky) > quality(VIDEO) - 1
    told, untold = (reconstructed(VIDEO, *film(shaky, STRANGERS), motion_sigma=sigma) for sigma in (1, 0))
    assert psnr(told, STRANGERS).mean() > psnr(untold, STRANGERS).mean() + 3


def test_a_frame_of_something_else_is_all_but_ignored():
    frames, motion = film(VIDEO, STRANGERS)
    frames[:, 5] = 1 - frames[:, 5]
    assert psnr(reconstructed(VIDEO, frames, motion), STRANGERS).mean() > quality(VIDEO) - 1


@pytest.mark.parametrize(
    "change", [{"noise": 10}, {"taper": 0.05}, {"training": TRAINING[:10]}], ids=["noise", "taper", "faces"]
)
def test_the_prior_and_the_assumed_noise_change_the_faces(change):
    probes = film(STILL, STRANGERS)
    assert np.abs(reconstructed(STILL, *probes, **change) - reconstructed(STILL, *probes)).max() > 1e-2


def test_blank_training_faces_still_leave_room_for_a_face():
    assert quality(VIDEO, training=0 * TRAINING[:1]) > psnr(0 * STRANGERS + 0.5, STRANGERS).mean() + 1


def test_the_fitted_state_at_128_pixels_is_far_smaller_than_a_covariance():
    camera = Camera((128, 128), 8, 2)
    state = Posterior().fit(blobs(20, camera.shape), camera, np.random.default_rng(0))
    assert sum(array.size for array in state.values()) < 128**4 / 50
