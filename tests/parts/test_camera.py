"""The simulated camera's effects, and priors from other faces."""

import io

import numpy as np
import pytest
from PIL import Image

import study
from fsr_core.motion_blur import smear
from study.config.reading import read_config, read_configs
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.evaluation.stages.filming import eight_bits
from study.execution.inline import InlineExecutor
from tests.parts.pages import save_examples
from tests.user import small_faces


def problem(*overrides, tuning=False):
    return Problem(read_config("small.yaml", overrides), tuning=tuning)


def filmed(*overrides, gallery=False, tuning=False):
    """uint8 frames by sample."""
    one = problem(*overrides, tuning=tuning)
    shards = one.test.splits[0].gallery_shards if gallery else one.test.shards
    seen = InlineExecutor().compute(list(map(Pipeline(one, one.test).seen, shards)))
    return {
        sample: frames
        for shard, own in zip(shards, seen, strict=True)
        for sample, frames in zip(shard.samples, eight_bits(own["frames"]), strict=True)
    }


@pytest.mark.parametrize("gallery", [False, True])
def test_jpeg_is_the_librarys_on_the_same_frames(folder, gallery):
    plain, compressed = filmed(gallery=gallery), filmed("camera.jpeg=30", gallery=gallery)
    for sample, frames in plain.items():
        Image.fromarray(frames[0]).save(file := io.BytesIO(), "JPEG", quality=30)
        np.testing.assert_array_equal(compressed[sample][0], Image.open(file))


@pytest.mark.parametrize("seed", range(4))
def test_a_smear_spreads_a_point_evenly_along_its_line(seed):
    length, angle = np.random.default_rng(seed).uniform((4, 0), (12, np.pi))
    point = np.zeros((31, 31))
    point[15, 15] = 1
    weights, places = smear(point, length, angle).ravel(), np.indices((31, 31)).reshape(2, -1) - 15
    along, across = np.array([[np.sin(angle), np.cos(angle)], [np.cos(angle), -np.sin(angle)]]) @ places
    assert weights.sum() == pytest.approx(1) and weights @ along == pytest.approx(0, abs=1e-9)
    assert weights @ along**2 == pytest.approx(length**2 / 12, abs=0.25) and weights @ across**2 < 0.25


def test_each_probe_draws_its_own_noise_level_from_the_range(folder):
    sharp = ["camera={scale: 1, psf_sigma: 0, noise: 0}"]
    truth, noisy = filmed(*sharp), filmed(*sharp, "camera.vary.noise=[2, 12]")
    levels = [np.std(noisy[sample].astype(float) - truth[sample]) for sample in truth]
    assert 1.7 < min(levels) < 4 and 10 < max(levels) < 13.5
    assert problem("camera.vary={noise: {low: 2, high: 12}}").camera.noise == 7


def test_every_effect_hangs_off_the_seed_and_the_image(folder):
    save_examples(folder)
    effects = ["camera.frames=3", "camera.degradation=coarse:Coarse"]
    effects += ["camera.vary={psf_sigma: [0.5, 2], motion_blur: [0, 5], jpeg: [30, 90]}"]
    few, every = filmed(*effects, tuning=True), filmed(*effects)
    assert all(np.array_equal(few[sample], every[sample]) for sample in few)
    assert len(np.unique(list(filmed(*effects, gallery=True).values()))) <= 16


@pytest.mark.parametrize("effect", ["camera.motion_blur=8", "camera.vary.psf_sigma=[2, 4]", "camera.jpeg=5"])
def test_an_effect_harms_the_pictures_and_leaves_the_truth(folder, effect):
    def psnr(*overrides):
        one = problem("method.name=bicubic", "camera.noise=0", *overrides)
        return (
            InlineExecutor().compute([Pipeline(one, one.test).evaluate(one.candidate())])[0].score()["psnr"]
        )

    assert psnr(effect) < psnr() - 0.2


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("camera.vary.noise=[9, 1]", "noise should run upwards"),
        ("camera.vary.noise=3", "camera.vary.noise: should be a range"),
        ("camera.vary.nois=[1, 2]", "did you mean noise"),
        ("camera.jpeg=0", "camera.jpeg"),
        ("camera.degradation.levels=3", "needs a name"),
        ("search.space.camera.degradation.quality=[1, 2]", "easiest problem"),
    ],
)
def test_a_camera_that_cannot_be_is_refused(folder, override, message):
    with pytest.raises(study.InputError, match=message):
        problem(override)


def test_a_list_of_degradations_is_a_set_of_studies(folder):
    listed = "camera.degradation=[{name: jpeg, quality: 20}, {name: jpeg, quality: 80}]"
    names = [config.name for config in read_configs("small.yaml", [listed, "camera.vary.noise=[0, 4]"])]
    assert names == ["small-degradation_quality20", "small-degradation_quality80"]


def test_others_are_the_people_left_out(folder):
    one = problem("data.subjects=4", "protocol.prior=others")
    np.testing.assert_array_equal(one.test.splits[0].training.arrays["pixels"], small_faces().pixels[40:, 0])
    np.savez("faces.npz", faces=small_faces().pixels[:63, 0], labels=small_faces().labels[:63])
    assert problem("protocol.prior=others").splits.test[0].prior.numbers.tolist() == [60, 61, 62]
    with pytest.raises(study.InputError, match="all are enrolled"):
        problem("protocol.prior=others", "data.images=3", "protocol.gallery=1")


def test_a_prior_from_another_set_trains_on_it_and_shares_no_photo_with_the_probes(home):
    probes = problem("data.subjects=4").test.samples
    larger = [
        Image.fromarray(face).resize((48, 48))
        for face in small_faces().pixels[[*range(40, 70), probes[0]], 0]
    ]
    np.savez("other.npz", faces=np.array(larger), labels=np.arange(31) // 10)
    options = ["data.subjects=4", "data.prior=other.npz"]
    one = problem(*options)
    assert one.setting.training == 31 and sorted(one.test.samples) == sorted(probes[1:])
    summary = study.run("small.yaml", *options).summary
    assert summary["prior"] == "data.prior" and "borrows" not in str(summary["findings"])
    assert study.reproduce(summary["run_id"]).match
    np.savez("other.npz", faces=np.array(larger[1:]), labels=np.arange(30) // 10)
    assert "data" in study.reproduce(summary["run_id"]).differences
