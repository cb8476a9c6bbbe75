"""The examples in a small form, and a real pretrained network."""

from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

import numpy as np
import pytest

from benchmarks.embedding import against_a_bare_loop, save_resnet18
from study.config.reading import read_config
from study.evaluation.pipeline import Pipeline, View
from study.evaluation.problem import Problem
from study.execution.inline import InlineExecutor
from tests.user import INLINE, fsr, fsr_json

EXAMPLES = Path(__file__).parents[2] / "examples"
HOW = "`make networks` installs it"


def evaluated(config, *overrides, view=View.RECONSTRUCTED):
    problem = Problem(read_config(str(config), overrides), tuning=False)
    return InlineExecutor().compute([Pipeline(problem, problem.test).evaluate(problem.checked(), view)])[0]


def test_dlibs_network_recognises_people_of_lfw(face_data, tmp_path):
    pytest.importorskip("dlib", reason=f"needs dlib; {HOW}")
    try:
        models = distribution("face_recognition_models").locate_file("face_recognition_models/models")
    except PackageNotFoundError:
        pytest.skip(f"needs a copy of dlib's weights; {HOW}")
    config = EXAMPLES / "lfw-dlib/study.yaml"
    options = [
        f"data.path={face_data / 'lfwcrop_grey.zip'}/lfwcrop_grey/faces/A[a-l]*",
        f"recognizer.model={models}/dlib_face_recognition_resnet_model_v1.dat",
    ]
    people = [name for name in read_config(str(config), options).data.subjects if name < "Am"]
    small = [*options, f"data.subjects=[{', '.join(people)}]", "recognizer.adapt_faces=12"]
    adapted = evaluated(config, *small)
    assert len(adapted.ranks) == 3 * len(people) >= 12 and adapted.score()["rate"] >= 0.6


@pytest.mark.slow
def test_the_small_network_learns_and_its_identity_loss_changes_it(home):
    pytest.importorskip("torch", reason=f"needs PyTorch; {HOW}")
    small = "data.subjects=12", "data.size=24", "camera.scale=4", "camera.psf_sigma=2", "method.epochs=6"
    space = "search.space={method: null, method.identity_weight: [0, 0.3]}", "search.sampler=grid"
    result = fsr_json("sweep", EXAMPLES / "trained-network/study.yaml", *small, *space, INLINE)
    plain, with_identity = (trial["curves"] for trial in fsr_json("trials", "trained-network"))
    assert not any(plain["identity_loss"]) and all(with_identity["identity_loss"])
    assert plain["held_out_loss"] != with_identity["held_out_loss"]
    assert plain["held_out_loss"][-1] < plain["held_out_loss"][0] and result["best"]
    fsr("export", "trained-network", INLINE)
    assert all(
        name.startswith("prior/enlarger.") for name in np.load("model.fsr") if name.startswith("prior/")
    )


@pytest.mark.slow
def test_a_pretrained_resnet_recognises_sharp_faces_far_better_than_filmed_ones(folder):
    hub = pytest.importorskip("huggingface_hub", reason=f"needs timm's ResNet-18; {HOW}")
    if not isinstance(file := hub.try_to_load_from_cache("timm/resnet18.a1_in1k", "model.safetensors"), str):
        pytest.skip(f"needs timm's ResNet-18; {HOW}")
    weights = pytest.importorskip("safetensors.numpy").load_file(file)
    save_resnet18(folder / "resnet18.onnx", lambda name, _: weights[name])
    (folder / "resnet.yaml").write_text(
        "data: {size: 64, subjects: 24, images: 6}\n"
        "protocol: {gallery: 3, prior: strangers}\n"
        "camera: {scale: 4, psf_sigma: 1.5}\n"
        "method: {name: bicubic}\n"
        "recognizer: {name: onnx, model: resnet18.onnx, mean: [123.7, 116.3, 103.5], std: [58.4, 57.1, 57.4]}"
    )
    sharp = evaluated("resnet.yaml", view=View.SHARP).score()["rate"]
    assert sharp > 0.85 and evaluated("resnet.yaml").score()["rate"] < 0.5


@pytest.mark.slow
def test_the_benchmarks_two_sides_agree():
    (line,) = against_a_bare_loop(count=3, rounds=1)
    assert "times as long" in line
