"""Users' own parts, as the docs show them."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import study
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.parts.pages import PAGES, save_examples, save_weights
from tests.user import INLINE, assert_logged_once, fsr, fsr_json, history


@pytest.fixture
def examples(home):
    save_examples(home)
    return home


@pytest.mark.parametrize("module", PAGES)
def test_a_documented_example_passes_the_check_sweeps_and_reproduces(examples, module):
    assert not [one for one in study.check(f"{module}.yaml", "data.subjects=8") if one.problem]
    summary = study.sweep(f"{module}.yaml", INLINE, "data.subjects=8", "search.trials=3").summary
    assert summary["trials"]["complete"] == 3 and summary["scores"]["method"]["rate"] > 0.5
    assert study.reproduce(module).match


def test_all_four_kinds_together_sweep_on_ray_and_show_everywhere(examples):
    (examples / "elsewhere").mkdir()
    printed = fsr("sweep", "../four.yaml", "--workspace", "../fsr-runs", cwd="elsewhere").stdout
    result = study.sweep("four.yaml", INLINE, "name=inline")
    assert history("four") == history("inline") and len(result.summary["recognizers"]) == 3
    worst, scores = result.probes.worst.mean(), result.summary["scores"]
    assert scores["method"]["worst"] == pytest.approx(worst) and scores["low_res"]["worst"] is None
    assert scores["method"]["worst_low"] < worst < scores["method"]["worst_high"]
    assert scores["low_res"]["reciprocal_rank"] == pytest.approx((1 / result.probes.rank_low_res).mean())
    lead = result.summary["differences"]["bicubic"]["worst"]
    assert lead["difference"] == pytest.approx(worst - scores["bicubic"]["worst"])
    shown = f"{scores['method']['worst']:.4g}"
    assert shown in printed and shown in study.report("four").path.read_text()
    [run] = [run.data for run in assert_logged_once("four").values() if run.data.tags["fsr.role"] == "winner"]
    assert run.metrics["test_worst"] == scores["method"]["worst"]
    assert json.loads(run.tags["fsr.inputs"]) == {
        "small.npy": hashlib.sha256(Path("small.npy").read_bytes()).hexdigest()
    }
    assert "validation_worst" in fsr_json("reproduce", "four")["metrics"]


def test_a_model_holds_its_files_and_gives_the_stored_distances(examples):
    result = study.run("four.yaml", "camera.noise=20")
    study.export(result.summary["run_id"], probes="probes").save("model.fsr")
    Path("small.npy").unlink()
    files = [
        f"probes/{person}/{condition}.png"
        for person, condition in result.probes[["person", "condition"]].values
    ]
    distances = study.Model.load("model.fsr").distances(np.array([Image.open(file) for file in files]))
    np.testing.assert_allclose(distances, result.distances, atol=1e-6)


def test_a_file_is_known_by_its_contents_and_not_by_its_place(examples):
    options = ["four.yaml", INLINE, "recognizer.name=projected:Projected", "search.trials=2"]
    study.sweep(*options)
    shutil.move("small.npy", "moved.npy")
    with pytest.raises(study.InputError, match=r"cannot read .*small.npy.* recognizer.weights=FILE"):
        study.reproduce("four")
    assert study.reproduce("four", "recognizer.weights=moved.npy").match
    assert study.export("four", "recognizer.weights=moved.npy").people
    study.sweep(*options, "recognizer.weights=moved.npy", "search.trials=3")
    save_weights("moved.npy", seed=1)
    with pytest.raises(study.InputError, match=r"moved.npy: \w+ → \w+"):
        study.sweep(*options, "recognizer.weights=moved.npy", "search.trials=4")


def test_a_search_chooses_among_files(examples):
    np.save("flat.npy", np.ones((64, 576)))
    space = "search.space={recognizer.weights: [flat.npy, small.npy]}"
    best = study.sweep(
        "small.yaml", INLINE, "recognizer.name=projected:Projected", space, "search.sampler=grid"
    )
    assert best.summary["best"]["params"] == {"recognizer.weights": str(examples / "small.npy")}


def test_heavy_state_is_loaded_once_a_worker(examples):
    marking = f"def load(self):\n        open({str(examples / 'loads')!r}, 'a').write(f'{{self.weights}}\\n')"
    Path("projected.py").write_text(Path("projected.py").read_text().replace("def load(self):", marking))
    fsr("sweep", "four.yaml", "recognizer.name=projected:Projected", "compute.workers=2")
    loads = Path("loads").read_text().split()
    assert 1 <= len(loads) <= 2 and len(set(loads)) == 1 and not Path(loads[0]).exists()


def test_distances_are_stored_for_the_winner_its_controls_and_single_runs(home):
    options = ["small.yaml", INLINE, "search.trials=2", "protocol.repeats=2"]
    first, again = study.sweep(*options), study.sweep(*options)
    assert first.distances.equals(again.distances)
    for result in (again, study.run("small.yaml")):
        probes = result.probes
        assert result.distances.idxmin(axis=1).tolist() == probes.predicted.tolist()
        for control in ("bicubic", "low_res", "high_res"):
            hits = result.distances_of(control).idxmin(axis=1) == probes.person
            assert hits.tolist() == (probes[f"rank_{control}"] == 1).tolist()
    tracker = Tracker(Workspace.at())
    assert all(
        tracker.fetch(run.info.run_id, "distances.npz") for run in tracker.runs("small", role="control")
    )


BROKEN = """
import numpy as np
from study import *

class Random(Degradation):
    def apply(self, frames, rng):
        return frames * np.random.default_rng().uniform(0.5, 1)

class Centred(EmbeddingRecognizer):
    def embed(self, faces):
        return (faces - faces.mean(axis=0)).reshape(len(faces), -1)

class Deaf(Method):
    knob: float = parameter(0.5, search=Range(low=0, high=1))
    def reconstruct(self, prior, probes, camera):
        return camera.adjoint(probes["frames"][:, 0])

class Relative(ImageMetric):
    def measure(self, faces, truth):
        return faces.mean(axis=(1, 2)) / truth.mean(axis=(1, 2))
"""


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "broken"),
    [
        ("Random", "run again"),
        ("Centred", "any batch"),
        ("Deaf", "ends of knob"),
        ("Relative", "black and white"),
    ],
)
def test_the_check_finds_a_broken_promise(folder, name, broken):
    Path("broken.py").write_text(BROKEN)
    failed = [one.promise for one in study.check(f"broken:{name}", "data.subjects=6") if one.problem]
    assert broken in failed[0]


@pytest.mark.slow
def test_the_check_exits_1_and_says_why(folder):
    Path("broken.py").write_text(BROKEN)
    assert "method.knob has no effect" in fsr("check", "broken:Deaf", code=1).stdout
