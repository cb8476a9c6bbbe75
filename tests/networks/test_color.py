import io

import numpy as np
import pytest
from PIL import Image
from skimage.color import rgb2ycbcr
from skimage.metrics import peak_signal_noise_ratio

import study
from fsr_core.camera import Camera
from fsr_core.color import LUMA_NOISE, as_rgb, luma, resize_rgb
from study.config.reading import read_config
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.evaluation.stages.filming import SimulatedCamera
from study.execution.inline import InlineExecutor
from study.metrics.pictures import Psnr, PsnrRgb, PsnrY
from tests.user import INLINE, fsr, small_faces

COLOR = "data.color=true"
PARTS = """
import numpy as np
from fsr_core.color import resize_rgb
from study import Degradation, EmbeddingRecognizer, Method

class Hue(EmbeddingRecognizer):
    takes_color = True
    def embed(self, faces):
        assert faces.shape[1:] == (24, 24, 3)
        return (faces - faces.mean(axis=3, keepdims=True)).mean(axis=(1, 2)) + 1e-6

class InColor(Method):
    takes_color = True
    def fit(self, faces, camera, rng):
        assert faces.shape[1:] == (24, 24, 3)
        return {}
    def reconstruct(self, prior, probes, camera):
        return resize_rgb(probes["frames"][:, 0], camera.shape)

class Hole(Degradation):
    def apply(self, frames, rng):
        frames[:, rng.integers(6), rng.integers(6)] = 0
        return frames
"""


@pytest.fixture
def tinted(folder):
    """Each person has a tint of their own."""
    faces = small_faces()
    turns = 2 * np.pi * (faces.labels[:, None] / 7 + np.arange(3) / 3)
    pixels = 40 + 0.6 * faces.pixels[:, 0, ..., None] + 30 * np.cos(turns)[:, None, None]
    np.savez(folder / "faces.npz", faces=pixels.astype(np.uint8), labels=faces.labels)
    (folder / "parts.py").write_text(PARTS)


def computed(*overrides):
    """The first shard's frames and reconstructions, the evaluation, and the method."""
    problem = Problem(read_config("small.yaml", overrides), tuning=False)
    pipeline, split, candidate = Pipeline(problem, problem.test), problem.test.splits[0], problem.checked()
    steps = [pipeline.seen(split.shards[0]), pipeline.reconstructed(candidate.method, split, split.shards[0])]
    seen, made, evaluation = InlineExecutor().compute([*steps, pipeline.evaluate(candidate)])
    return seen["frames"], made.faces, evaluation, candidate.method


def test_the_three_conventions_of_psnr_agree_with_scikit_image():
    truth, faces = np.random.default_rng(0).random((2, 1, 9, 7, 3))
    y = peak_signal_noise_ratio(rgb2ycbcr(truth)[..., 0], rgb2ycbcr(faces)[..., 0], data_range=255)
    assert PsnrY().measure(luma(faces), luma(truth)) == pytest.approx(y, abs=1e-3)
    assert Psnr().measure(luma(faces), luma(truth)) == pytest.approx(y - 1.32, abs=0.01)
    assert PsnrRgb().measure(faces, truth) == pytest.approx(peak_signal_noise_ratio(truth, faces))


@pytest.mark.parametrize("effects", [{}, {"motion_blur": 3}])
@pytest.mark.parametrize("frames", [1, 3], ids=["stills", "clips"])
def test_the_camera_films_each_channel_as_it_would_a_grey_face(effects, frames):
    pixels = np.random.default_rng(0).integers(0, 256, (2, frames, 12, 8, 3), np.uint8)
    camera = SimulatedCamera(Camera((12, 8), 2, psf_sigma=1, frames=3, jitter=1), "known", 0, **effects)
    draws = np.eye(2, 3, dtype=int)
    grey = [camera.film(pixels[..., channel], draws)[0] for channel in range(3)]
    np.testing.assert_array_equal(camera.film(pixels, draws)[0], np.stack(grey, axis=-1))


def test_each_channel_has_its_own_noise_and_a_grey_method_assumes_the_lumas(tinted):
    noisy, _, _, method = computed(COLOR, "method.name=posterior")
    noise = 255 * (noisy - computed(COLOR, "method.name=bicubic", "camera.noise=0")[0])
    assert noise.std() == pytest.approx(12, rel=0.08) and method.noise == 12 * LUMA_NOISE
    assert luma(noise).std() == pytest.approx(method.noise, rel=0.1)


def test_jpeg_of_a_grey_study_is_that_of_a_grey_file(folder):
    plain, compressed = (computed("method.name=bicubic", *more)[0] for more in ([], ["camera.jpeg=40"]))
    Image.fromarray(np.rint(plain[0, 0] * 255).astype(np.uint8)).save(
        file := io.BytesIO(), "JPEG", quality=40
    )
    np.testing.assert_array_equal(np.rint(compressed[0, 0] * 255), Image.open(file))


@pytest.mark.parametrize("method", ["kim", "gunturk", "posterior"])
def test_a_grey_method_makes_the_luma_and_the_chroma_is_interpolated(tinted, method):
    options = f"method.name={method}", "camera.noise=0", "camera.frames=2", "camera.motion=estimated"
    frames, faces, color, _ = computed(COLOR, *options, "metrics=[psnr_rgb, psnr_y]")
    chroma = resize_rgb(frames[:, 0] - luma(frames[:, 0])[..., None], (24, 24))
    assert np.abs(faces - luma(faces)[..., None] - chroma).mean() < 1e-3 and np.abs(chroma).mean() > 0.05
    score = color.score()
    assert score["psnr"] == pytest.approx(computed(*options)[2].score()["psnr"], abs=0.5)
    assert score["psnr_y"] == pytest.approx(score["psnr"] + 1.322, abs=0.001) and score["psnr_rgb"] > 20
    assert Image.open(io.BytesIO(color.sheet)).mode == "RGB"


def test_parts_that_take_colour_get_it_in_any_study(tinted):
    options = "recognizer.name=parts:Hue", "camera.noise=2", "recognizer.adapt=false"
    for color, is_recognised in ([COLOR], True), ([], False):
        _, faces, evaluation, _ = computed(*options, "method.name=parts:InColor", *color)
        np.testing.assert_allclose(faces, computed(*options, "method.name=bicubic", *color)[1], atol=1e-5)
        assert (evaluation.score()["rate"] == 1) == is_recognised


def test_a_grey_degradation_hits_the_same_place_in_each_channel(tinted):
    frames = computed(COLOR, "method.name=bicubic", "camera.noise=0", "camera.degradation=parts:Hole")[0]
    assert ((frames == 0).all(axis=-1).sum(axis=(1, 2, 3)) == 1).all()


def test_colour_goes_through_export_and_reconstruct(home, tinted):
    result = study.run("small.yaml", COLOR, INLINE, "method.name=posterior", "camera.jpeg=90")
    model = study.export(result.summary["run_id"], probes=home / "probes")
    model.save("model.fsr")
    fsr("reconstruct", "model.fsr", "probes/0", "--out", "made")
    low, made = (
        np.array([Image.open(f) for f in sorted((home / d).glob("*.png"))]) for d in ("probes/0", "made")
    )
    assert made.shape == (6, 24, 24, 3) and made[..., 0].mean() > made[..., 1].mean() + 30
    np.testing.assert_array_equal(model.reconstruct(low), made)
    np.testing.assert_array_equal(model.reconstruct(low[..., 0]), model.reconstruct(as_rgb(low[..., 0])))
    with pytest.raises(study.InputError, match=r"\[n, 6, 6, 3\]"):
        model.reconstruct(made)
