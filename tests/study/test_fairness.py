"""The seven rules of a fair problem."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import study
from study.config.reading import read_config
from study.evaluation.face_sets import FaceSets
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.execution.inline import InlineExecutor
from study.search.objective import Objective
from study.search.trial import Trial
from tests.user import INLINE, history, save_faces, small_faces

PROTOCOLS = [
    [],
    ["protocol.repeats=3"],
    ["protocol.prior=strangers"],
    ["protocol.folds=2"],
    ["protocol.gallery=[1, 2]", "protocol.probes=[-1, -2, -3]"],
    ["protocol.probes=4", "protocol.repeats=2"],
]


def problem(*overrides, tuning=True, faces=None):
    return Problem(read_config("small.yaml", overrides), tuning=tuning, sets=faces and FaceSets(faces))


def compute(step):
    return InlineExecutor().compute([step])[0]


def scrambled(samples):
    pixels = small_faces().pixels.copy()
    pixels[samples] = np.random.default_rng(0).integers(0, 256, pixels[samples].shape)
    return replace(small_faces(), pixels=pixels)


@pytest.mark.parametrize("key", ["camera.psf_sigma", "data.size", "protocol.gallery", "seed"])
def test_the_problem_itself_cannot_be_searched(folder, key):
    with pytest.raises(study.InputError, match="easiest problem"):
        read_config("small.yaml", [f"search.space.{key}=[1, 2]"])


def test_the_assumed_blur_changes_the_reconstruction_and_not_the_probes(folder):
    seen, psnr = [], []
    for sigma in (1, 2):
        one = problem(f"method.psf_sigma={sigma}")
        pipeline = Pipeline(one, one.validation)
        seen.append(compute(pipeline.seen(one.validation.shards[0]))["frames"])
        psnr.append(compute(pipeline.evaluate(one.candidate())).score()["psnr"])
    assert np.array_equal(*seen) and psnr[0] != psnr[1]


@pytest.mark.parametrize("protocol", PROTOCOLS[:4])
def test_changing_test_pixels_changes_no_trial(home, protocol):
    options = [INLINE, "search.trials=3", *protocol]
    before = study.sweep("small.yaml", *options)
    pixels = small_faces().pixels.copy()
    pixels[problem(*protocol).test.samples] = pixels[0, :, ::-1]  # which makes them duplicates too
    pixels[problem(*protocol).test.samples[::2]] //= np.uint8(2)
    save_faces("faces.npz", pixels)
    after = study.sweep("small.yaml", *options, "name=changed")
    assert history("changed") == history()
    assert after.summary["scores"] != before.summary["scores"]


@pytest.mark.parametrize("protocol", PROTOCOLS)
def test_no_sample_has_two_roles(folder, protocol):
    tuned, single = problem(*protocol), problem(*protocol, tuning=False)
    for fold in (*tuned.validation.splits, *tuned.test.splits, *single.test.splits):
        assert not {*fold.split.probes.numbers} & {*fold.split.gallery.numbers, *fold.split.prior.numbers}
    for fold in tuned.validation.splits:
        assert not {*tuned.test.samples} & {
            *fold.split.probes.numbers,
            *fold.split.gallery.numbers,
            *fold.split.prior.numbers,
        }
    assert np.array_equal(
        tuned.test.splits[0].split.gallery.numbers, single.test.splits[0].split.gallery.numbers
    )


def manifest(*splits):
    """The small faces as files, each person's ten with these splits."""
    rows = ["path,person,split"]
    for number, face in enumerate(small_faces().pixels[:, 0]):
        Image.fromarray(face).save(f"{number}.png")
        rows.append(f"{number}.png,{number // 10},{splits[number % 10]}")
    Path("list.csv").write_text("\n".join(rows))
    return "data.path=list.csv"


@pytest.mark.parametrize("protocol", [[], ["protocol.probes=3", "protocol.repeats=3"]])
def test_a_manifests_test_images_are_never_validated_on(folder, protocol):
    one = problem(manifest(*["train"] * 4, *["validation"] * 3, *["test"] * 3), *protocol)
    assert {*one.validation.samples % 10} == {4, 5, 6} and {*one.test.samples % 10} == {7, 8, 9}


def test_a_manifest_without_validation_images_is_swept_by_folds(folder):
    data = manifest(*["train"] * 6, *["test"] * 4)
    with pytest.raises(study.InputError, match=r"needs validation images.*protocol\.folds=3"):
        problem(data)
    assert max(problem(data, "protocol.folds=3").validation.samples % 10) == 5


@pytest.mark.parametrize("size", [24, 16])
def test_gallery_images_among_real_probes_are_left_out(folder, size):
    np.savez("gallery.npz", faces=small_faces().pixels[::2, 0], labels=small_faces().labels[::2])
    options = ["data.path=gallery.npz", f"data.size={size}", "protocol.gallery=5"]
    one = problem(*options, "data.probes=faces.npz", tuning=False)
    assert sorted(one.test.samples) == list(range(1, 70, 2))
    assert any("repeating another image: 35" in note for note in one.notes)
    with pytest.raises(study.InputError, match="every probe repeats"):
        problem(*options, "data.probes=gallery.npz", tuning=False)


@pytest.mark.parametrize("train_on", ["high_res", "method", "camera"])
def test_probes_train_nothing(folder, train_on):
    def fitted(faces):
        one = problem(f"recognizer.train_on={train_on}", tuning=False, faces=faces)
        pipeline, candidate, fold = Pipeline(one, one.test), one.candidate(), one.test.splits[0]
        prior = compute(pipeline.prior(candidate.method, fold))
        return prior | compute(pipeline.enrolled(candidate, fold))

    fold = problem(tuning=False).test.splits[0].split
    np.testing.assert_equal(fitted(scrambled(fold.probes.numbers)), fitted(small_faces()))
    with pytest.raises(AssertionError):
        np.testing.assert_equal(fitted(scrambled(fold.gallery.numbers[:1])), fitted(small_faces()))


def test_strangers_are_neither_enrolled_nor_asked_about(home):
    fold, labels = (
        problem("protocol.prior=strangers", tuning=False).test.splits[0].split,
        small_faces().labels,
    )
    assert not {*labels[fold.prior.numbers]} & {*labels[fold.gallery.numbers], *labels[fold.probes.numbers]}
    assert study.run("small.yaml", "protocol.prior=strangers").summary["prior"] == "strangers"


@pytest.mark.parametrize("seed", range(5))
def test_identical_images_never_straddle_a_split(folder, seed):
    pixels = small_faces().pixels.copy()
    pixels[1::2] = pixels[::2]
    one = problem(f"seed={seed}", faces=replace(small_faces(), pixels=pixels))
    parts = [one.test.splits[0].split.gallery.numbers, one.validation.samples, one.test.samples]
    originals = [{sample // 2 for sample in part} for part in parts]
    assert sum(map(len, originals)) == len(set.union(*originals))
    assert any("repeating another image" in note for note in one.notes)


def test_people_with_too_few_images_are_left_out_and_named(folder):
    np.savez("faces.npz", faces=small_faces().pixels[:64, 0], labels=small_faces().labels[:64] + 1)
    one = problem()
    assert len(one.people) == 6 and any("too few images: 1 (7)" in note for note in one.notes)


def test_controls_are_the_same_recogniser_on_the_same_probes(home):
    result = study.run("small.yaml", "recognizer.dimension=3")
    alone = {
        "bicubic": ["method.name=bicubic"],
        "low_res": ["method.name=bicubic", "recognizer.train_on=camera"],
        "high_res": ["method.name=nearest", "camera={scale: 1, psf_sigma: 0, noise: 0}"],
    }
    for control, overrides in alone.items():
        ranks = study.run("small.yaml", "recognizer.dimension=3", *overrides).probes["rank"]
        assert ranks.tolist() == result.probes[f"rank_{control}"].tolist()
        assert result.scores.rate[control] == (ranks == 1).mean()


def test_a_sweep_starts_from_the_defaults_and_reports_them(home):
    summary = study.sweep("small.yaml", INLINE, "search.trials=1").summary
    paper = {"method.lambda": 0.05, "method.omega": 0.7, "method.beta": 0.3, "method.psf_sigma": 2}
    assert paper.items() <= summary["best"]["params"].items()
    assert summary["scores"]["defaults"] == summary["scores"]["method"]


def test_noise_hangs_off_the_seed_and_the_image(folder):
    def frames(*overrides, tuning):
        one = problem("camera.frames=3", *overrides, tuning=tuning)
        seen = [compute(Pipeline(one, one.test).seen(shard))["frames"] for shard in one.test.shards]
        return dict(zip(one.test.samples, np.concatenate(seen), strict=True))

    few, every = frames(tuning=True), frames(tuning=False)
    assert all(np.array_equal(few[sample], every[sample]) for sample in few)
    other = frames("seed=1", tuning=False)
    assert not any(np.array_equal(other[sample], every[sample]) for sample in other.keys() & every)


def test_equal_rates_are_decided_by_margin_not_by_arrival():
    now = datetime.now()
    scores = [(0.9, 0.1), (0.9, 0.3), (0.9, 0.2), (0.8, 0.9)]
    trials = [Trial(n, "complete", {}, now, now, {"rate": r, "margin": m}) for n, (r, m) in enumerate(scores)]
    assert Objective().best(trials).number == Objective().best(reversed(trials)).number == 1
