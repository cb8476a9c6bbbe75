import numpy as np
import pytest
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from fsr_core.metrics import feature_error, psnr, ssim
from tests.scenes import blobs


@pytest.mark.parametrize("shape", [(64, 64), (7, 7), (9, 31), (130, 12), (5, 5), (3, 3)])
def test_psnr_and_ssim_are_scikit_images(shape):
    truth = blobs(20, shape)
    images = (truth + np.linspace(0.02, 1, 20, dtype=np.float32)[:, None, None] * blobs(20, shape, 1)) / 1.3
    pairs = list(zip(truth.astype(float), images.astype(float), strict=True))
    expected = [structural_similarity(*pair, data_range=1, win_size=min(7, *shape)) for pair in pairs]
    np.testing.assert_allclose(ssim(images, truth), expected, atol=1e-4)
    expected = [peak_signal_noise_ratio(*pair, data_range=1) for pair in pairs]
    np.testing.assert_allclose(psnr(images, truth), expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(12, 12), (4, 20), (6, 2), (1, 1)])
def test_equal_images_score_the_finite_maximum_at_any_size(shape):
    images = np.random.default_rng(0).random((3, *shape), np.float32)
    images[0] = 0
    np.testing.assert_allclose(psnr(images, images), 100)
    np.testing.assert_allclose(ssim(images, images), 1, atol=1e-6)
    assert (ssim(1 - images, images) < 1).all()


def test_feature_error_divides_by_the_norm_and_by_the_length():
    truth = np.array([[3.0, 4, 0, 0], [0, 0, 0, 0]])
    errors = feature_error(truth + np.array([0, 0, 1, 0]), truth)
    assert errors[0] == pytest.approx(100 / 5 / 4) and np.isfinite(errors[1])
