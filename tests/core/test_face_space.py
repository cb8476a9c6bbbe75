import numpy as np
import pytest

from fsr_core.face_space import FaceFeatures, principal_axes


@pytest.mark.parametrize("shape", [(9, 30), (30, 9)])
def test_principal_axes_are_the_uncentred_singular_vectors(shape):
    samples = np.random.default_rng(0).random(shape)
    axes, values = principal_axes(samples, 5)
    _, singular, vectors = np.linalg.svd(samples)
    np.testing.assert_allclose(np.abs(axes @ vectors[:5].T), np.eye(5), atol=1e-5)
    np.testing.assert_allclose(values, singular[:5] ** 2 / len(samples))


def test_axes_that_the_samples_do_not_span_are_left_out_and_the_rest_rebuild_them():
    faces = np.random.default_rng(1).random((3, 4, 5))[[0, 1, 2, 1, 0]]
    axes, _ = principal_axes(faces.reshape(5, -1), 10)
    assert len(axes) == 3
    rebuilt = FaceFeatures(faces.reshape(5, -1) @ axes.T, axes.reshape(3, 4, 5)).images()
    np.testing.assert_allclose(rebuilt, faces, atol=1e-5)
