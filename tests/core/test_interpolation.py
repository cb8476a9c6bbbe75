import numpy as np
import pytest
from PIL import Image
from scipy import fft

from fsr_core.cosine import dct, idct
from fsr_core.interpolation import resize

IMAGE = np.random.default_rng(0).random((12, 18), np.float32)


@pytest.mark.parametrize("kernel", ["bilinear", "bicubic"])
@pytest.mark.parametrize("shape", [(48, 72), (36, 27), (17, 20), (4, 6), (5, 7)])
def test_resizing_is_pillows_on_a_mirrored_image(kernel, shape):
    padded = Image.fromarray(np.pad(IMAGE, 8, "symmetric"))
    expected = padded.resize(shape[::-1], Image.Resampling[kernel.upper()], box=(8, 8, 26, 20))
    np.testing.assert_allclose(resize(IMAGE, shape, kernel), expected, atol=1e-5)


def test_nearest_repeats_each_pixel():
    np.testing.assert_array_equal(resize(IMAGE, (36, 72), "nearest"), np.kron(IMAGE, np.ones((3, 4))))


@pytest.mark.parametrize("kernel", ["nearest", "bilinear", "bicubic"])
def test_the_same_size_changes_nothing(kernel):
    np.testing.assert_allclose(resize(IMAGE, IMAGE.shape, kernel), IMAGE, atol=1e-7)


def test_the_cosine_transform_is_scipys_and_inverts():
    np.testing.assert_allclose(dct(IMAGE[:7]), fft.dctn(IMAGE[:7], norm="ortho"), atol=1e-5)
    np.testing.assert_allclose(idct(dct(IMAGE)), IMAGE, atol=1e-5)
