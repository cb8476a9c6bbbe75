import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import study
from tests.user import INLINE, VEILED, fsr, fsr_json, save_faces, small_faces


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["method.name=gunturk", "camera.frames=4", "camera.motion=estimated"],
        ["method.name=posterior", "recognizer.name=fisherfaces", "recognizer.train_on=method"],
        [VEILED, "recognizer.name=gaussian", "recognizer.train_on=camera", "protocol.prior=strangers"],
    ],
)
def test_an_exported_model_gives_the_studys_own_predictions(home, options):
    probes = study.sweep("small.yaml", INLINE, "search.trials=3", "camera.noise=40", *options).probes
    study.export("small", probes="probes").save("model.fsr")
    inputs = sorted(Path("probes").glob("*/*"), key=lambda path: (path.parent.name, int(path.stem)))
    answers = fsr_json("identify", "model.fsr", *inputs, "--clips", "--top", 7)
    assert [answer["candidates"][0]["person"] for answer in answers] == probes.predicted.tolist()
    ranks = [
        [c["person"] for c in a["candidates"]].index(p) + 1
        for a, p in zip(answers, probes.person, strict=True)
    ]
    assert ranks == probes["rank"].tolist() and max(ranks) > 1


@pytest.fixture
def model(home):
    study.export(study.run("small.yaml").summary["run_id"], probes="probes").save("model.fsr")
    return home / "model.fsr"


def test_reconstruct_writes_faces_without_ray_or_mlflow_and_overwrites_nothing(model):
    command = [sys.executable, "-X", "importtime", "-m", "study", "reconstruct", model, "probes"]
    imported = {
        line.split("|")[-1].strip()
        for line in subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    }
    assert "numpy" in imported and not {"ray", "mlflow", "optuna"} & imported
    assert [Image.open(path).size for path in Path("reconstructed").rglob("*.png")] == [(24, 24)] * 42
    assert "exists already" in fsr("reconstruct", model, "probes", code=2).stderr


def test_a_damaged_pickled_or_future_model_is_refused(model):
    content, arrays = model.read_bytes(), dict(np.load(model))
    for cut in np.random.default_rng(0).integers(0, len(content), 20):
        model.write_bytes(content[:cut])
        with pytest.raises(study.InputError, match="cannot be read"):
            study.Model.load(model)
    np.savez("pickled.npz", **arrays | {"prior/low": np.array([{}], object)})
    with pytest.raises(study.InputError, match="allow_pickle"):
        study.Model.load("pickled.npz")
    np.savez("future.npz", **arrays | {"about": np.frombuffer(b'{"format": 99}', np.uint8)})
    with pytest.raises(study.InputError, match="format 99"):
        study.Model.load("future.npz")


def test_export_refuses_other_data(home):
    run_id = study.run("small.yaml").summary["run_id"]
    save_faces("faces.npz", 255 - small_faces().pixels)
    with pytest.raises(study.InputError, match="data differs"):
        study.export(run_id)


def test_export_refuses_settings_that_were_never_scored(home):
    with pytest.raises(study.InputError, match="as it was scored"):
        study.export(study.run("small.yaml").summary["run_id"], "camera.scale=2")


def test_a_method_that_prints_leaves_json_whole(home):
    run_id = study.run("small.yaml", VEILED, "method.trouble=chatter").summary["run_id"]
    study.export(run_id, probes="probes").save("model.fsr")
    assert [len(fsr_json(verb, "model.fsr", "probes")) for verb in ("identify", "reconstruct")] == [42, 42]


def test_real_probes_can_have_a_layout_of_their_own(home):
    low = small_faces().pixels[:, 0, ::2, ::3].reshape(70, -1)
    np.savez("low.npz", faces=low, labels=small_faces().labels)
    with pytest.raises(study.InputError, match=r"data\.probe_layout='\{shape"):
        study.run("small.yaml", "data.probes=low.npz")
    result = study.run("small.yaml", "data.probes=low.npz", "data.probe_layout={shape: [12, 8]}")
    assert result.scores.rate["method"] > 0.7 and study.reproduce(result.summary["run_id"]).match


def test_real_low_resolution_probes_give_recognition_only(model):
    simulated = study.run("small.yaml").scores
    real = study.run("small.yaml", "data.probes=probes")
    assert real.scores.rate["method"] == simulated.rate["method"]
    assert real.scores[["psnr", "ssim", "feature_error"]].isna().all(axis=None)
    assert real.summary["scores"]["high_res"]["rate"] is None
    assert study.sweep("small.yaml", INLINE, "data.probes=probes", "data.subjects=5").summary["probes"] == 15
    assert study.reproduce("small").match
