"""No result comes from before a change to anything that a user's code reads."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import study
from study.evaluation import provenance
from study.execution.steps import Step
from study.methods import interpolation
from study.metrics.description import disagreements
from study.metrics.recognition import Margin, Rate
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.user import INLINE, VEILED, assert_logged_once, history, trials_of

MINE = """
import importlib, sys
from pathlib import Path
import numpy as np
from fsr_core.interpolation import resize
from study import File, Method, Range, parameter

HERE = Path(__file__).parent
sys.path.append(str(HERE / "lib"))
import outside
AT_IMPORT = np.fromfile(HERE / "at_import.bin")

class Mine(Method):
    veil: float = parameter(0.1, search=Range(low=0, high=0.3), stage="reconstruct")

    def fit(self, faces, camera, rng):
        from helpers import inner
        with open(HERE / "fits", "a") as marks:
            marks.write("x")
        gain = np.fromfile(HERE / "in_fit.bin") * AT_IMPORT * outside.GAIN * inner.GAIN
        return {"file": gain, "mean": faces.mean(axis=0)}

    def reconstruct(self, prior, probes, camera):
        prior["file"], gain = 0 * prior["file"], prior["file"] * np.fromfile(HERE / "late.bin")
        faces = resize(probes["frames"][:, 0], camera.shape)
        return gain * (1 - self.veil) * faces + self.veil * prior["mean"]

class Declared(Mine):
    cache_on_disk = True
    weights: File = parameter("in_fit.bin")
"""
CHANGES = ["in_fit.bin", "at_import.bin", "lib/outside.py", "helpers/inner.py"]
OPTIONS = ["small.yaml", INLINE, "method.name=mine:Mine", "search.trials=3"]


def set_gain(path, gain):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(f"GAIN = {gain}".encode() if path.endswith(".py") else np.float64(gain).tobytes())


@pytest.fixture
def mine(home, monkeypatch):
    monkeypatch.syspath_prepend(home / "unused")  # so that sys.path is restored
    monkeypatch.setattr("sys.dont_write_bytecode", False)
    Path("mine.py").write_text(MINE)
    for path in (*CHANGES, "late.bin"):
        set_gain(path, 1)


def rates(*overrides):
    return study.run(*OPTIONS, "method.veil=0", *overrides).scores.rate


@pytest.mark.parametrize("path", CHANGES)
def test_a_run_sees_a_change_to_whatever_its_code_reads(mine, path):
    for _ in range(2):  # the second would show a prior that `reconstruct` has spoilt
        before = rates()
        assert before["method"] == before["bicubic"] > 0.6
    set_gain(path, 0)
    assert rates()["method"] == pytest.approx(1 / 7)


def test_only_a_part_that_asks_for_it_is_cached_on_disk(mine):
    for _ in range(2):
        assert rates("method.name=mine:Declared")["method"] > 0.6
    assert Path("fits").read_text() == "x"
    set_gain("in_fit.bin", 0)
    assert rates("method.name=mine:Declared")["method"] == pytest.approx(1 / 7)


def test_a_change_that_alters_results_stops_sweep_export_and_model_and_loses_nothing(mine):
    study.sweep(*OPTIONS)
    study.export("small").save("model.fsr")
    before = trials_of()
    set_gain("late.bin", 0.5)
    for more in ("search.trials=3", "search.trials=5"):
        with pytest.raises(
            study.InputError, match=r"(?s)scores differently.*psnr: .*reads without declaring"
        ):
            study.sweep(*OPTIONS, more)
    with pytest.raises(study.InputError, match="not be the one that was scored"):
        study.export("small")
    with pytest.raises(study.InputError, match="has changed since"):
        study.Model.load("model.fsr")
    assert trials_of() == before and not study.reproduce("small").match


def test_a_harmless_edit_strands_nothing(mine):
    study.sweep(*OPTIONS, "search.trials=5", "name=whole")
    study.sweep(*OPTIONS)
    study.export("small").save("model.fsr")
    Path("mine.py").write_text(f"import yaml\n{MINE}    # a comment\n")
    outcome = study.reproduce("small")
    assert outcome.match and outcome.notes["code"][0].startswith("mine.py: ")
    assert study.Model.load("model.fsr").people == study.export("small").people
    study.sweep(*OPTIONS, "search.trials=5")
    assert history() == history("whole")
    assert "PyYAML" in Tracker(Workspace.at()).find_run(trials_of()[-1].run_id).tags["fsr.versions"]


def test_an_upgrade_of_fsr_is_judged_by_what_it_computes(home, monkeypatch):
    options = ["small.yaml", INLINE, "method.name=bicubic"]
    study.sweep(*options, "search.trials=2")
    monkeypatch.setattr(provenance, "code_digest", lambda: "harmless")
    assert study.reproduce("small").match and study.reproduce("small").notes["code"]
    study.sweep(*options, "search.trials=3")
    monkeypatch.setattr(provenance, "code_digest", lambda: "harmful")
    monkeypatch.setattr(interpolation.Bicubic, "kernel", "nearest")
    with pytest.raises(study.InputError, match="fsr's source: harmless → harmful"):
        study.sweep(*options, "search.trials=4")


def test_reproduce_allows_for_rounding_and_never_passes_having_compared_nothing(home):
    summary, client = study.run("small.yaml").summary, Tracker(Workspace.at()).client
    run_id, score = summary["run_id"], summary["scores"]["method"]
    for step, (name, change, match) in enumerate([("psnr", 0.002, True), ("psnr", 0.1, False)], 1):
        client.log_metric(run_id, name, score[name] + change, step=step)
        assert study.reproduce(run_id).match == match
    study.sweep(
        "small.yaml", INLINE, VEILED, "search.space={method.trouble: [none, raise]}", "search.sampler=grid"
    )
    for command in (study.reproduce, study.export):
        with pytest.raises(study.InputError, match="no score to reproduce"):
            command(trials_of()[1].run_id)


def test_a_control_is_exported_as_it_was_scored(home):
    study.sweep("small.yaml", INLINE, "search.trials=1")
    runs = {
        run.data.tags["fsr.control"]: run.info.run_id
        for run in Tracker(Workspace.at()).runs("small", role="control")
    }
    assert study.export(runs["bicubic"]).about["method"]["name"] == "bicubic"
    assert study.export(runs["low_res"]).about["recognizer"]["train_on"] == "camera"
    with pytest.raises(study.InputError, match="before the camera"):
        study.export(runs["high_res"])


@pytest.mark.parametrize(("error", "failed"), [("MemoryError", 0), ("RuntimeError", 1)])
@pytest.mark.parametrize("address", ["inline", "local"])
def test_one_failure_of_a_shared_fit_is_not_held_against_later_trials(home, error, failed, address):
    once = (
        f"if not Path({str(home / 'once')!r}).exists():\n            Path({str(home / 'once')!r}).touch()\n"
    )
    source = Path("trial_methods.py").read_text()
    Path("trial_methods.py").write_text(
        source.replace('return {"veil"', f'{once}            raise {error}\n        return {{"veil"')
    )
    counts = study.sweep("small.yaml", VEILED, f"compute.address={address}", "search.trials=6").summary[
        "trials"
    ]
    assert (counts["complete"], counts["failed"]) == (6 - failed, failed)


def test_raising_the_timeout_reruns_the_trials_that_timed_out(home):
    source = Path("trial_methods.py").read_text()
    slow = "time.sleep(600 * (self.veil > 0.6) * Path('slow').exists())"
    Path("trial_methods.py").write_text(source.replace("time.sleep(self.pause)", slow))
    options = [
        "small.yaml",
        INLINE,
        VEILED,
        "search.sampler=grid",
        "search.space={method.veil: [0.5, 0.7, 0.1]}",
    ]
    study.sweep(*options, "name=whole")
    Path("slow").touch()
    assert study.sweep(*options, "search.timeout=4").summary["trials"]["failed"] == 1
    shutil.move("slow", "quick")
    assert study.sweep(*options, "search.timeout=4").summary["trials"]["failed"] == 1
    study.sweep(*options, "search.timeout=60")
    assert history() == history("whole")
    assert_logged_once()


def test_a_steps_key_covers_every_element_of_an_array():
    first, second = np.zeros((2, 5000))
    second[2500] = 1e-12
    assert Step(np.sum, first).key == Step(np.sum, first.copy()).key != Step(np.sum, second).key


def test_a_near_tie_may_fall_the_other_way_only_under_another_rounding():
    metrics, recorded = [Rate.describe(), Margin.describe()], {"rate": 0.9, "margin": 0.5}
    assert not disagreements(metrics, recorded, {"rate": 0.91, "margin": 0.5003}, 100)
    assert disagreements(metrics, recorded, {"rate": 0.91, "margin": 0.5}, 100) == ["rate: 0.9 → 0.91"]
    assert disagreements(metrics, recorded, {"rate": 0.93, "margin": 0.5003}, 100) == ["rate: 0.9 → 0.93"]
