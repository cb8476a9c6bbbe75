"""Small synthetic faces and sequences, and the camera as an explicit matrix."""

import numpy as np
from scipy.ndimage import gaussian_filter


def blobs(count, shape, seed=0, width=1.5):
    """Smooth random images that share a common part, as faces do."""
    rng = np.random.default_rng(seed)
    noise = np.random.default_rng(99).normal(size=shape) + rng.normal(size=(count, *shape))
    smooth = gaussian_filter(noise, (0, width, width))
    return (0.5 + 0.13 * smooth / smooth.std()).clip(0, 1).astype(np.float32)


def film(camera, faces, seed=0):
    return camera.capture(faces, [np.random.default_rng([seed, i]) for i in range(len(faces))])


def as_field(shifts, camera, wobble=0.0):
    """Shifts as a vector for every low-resolution pixel, disturbed by `wobble` after the first frame."""
    field = np.random.default_rng(5).normal(0, wobble, (*shifts.shape[:2], *camera.low_shape, 2))
    field[:, 0] = 0
    return (field + shifts[:, :, None, None]).astype(np.float32)


def camera_matrices(camera, motion):
    """H of each frame of one sequence, `[frames, low pixels, pixels]`."""
    pixels = camera.shape[0] * camera.shape[1]
    impulses = np.eye(pixels, dtype=np.float32).reshape(pixels, *camera.shape)
    responses = camera.moving(np.repeat(motion[None], pixels, axis=0)).forward(impulses)
    return responses.reshape(pixels, len(motion), -1).transpose(1, 2, 0).astype(float)
