import json
import re
import shlex
import shutil
import stat
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

import study
from study.tracking.records import DESCRIPTION
from study.tracking.tracker import Tracker
from study.workflows.packs import unpack
from study.workflows.packs.pins import pins_of, requirements
from study.workspace import Workspace
from tests.user import INLINE, assert_logged_once, fsr, fsr_json, history, trials_of

SAMPLE = Path(__file__).parents[1] / "formats/pack-1.fsrpack"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.fixture(scope="module")
def packed(author, tmp_path_factory):
    return study.pack("own", tmp_path_factory.mktemp("pack") / "own.zip", workspace=author / "fsr-runs").path


@pytest.fixture
def reviewer(author, tmp_path, monkeypatch):
    """A current folder with only their own copy of the faces."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(author / "faces.npz", "theirs.npz")
    return tmp_path


def test_a_pack_holds_no_face_print_or_path(author, packed):
    inside = members(packed)
    assert "PRINTED" in trials_of("own", author / "fsr-runs")[0].output
    assert inside["code/mine.py"] == (author / "mine.py").read_bytes() and "code/helper.py" in inside
    for name, content in inside.items():
        assert Path(name).suffix in (".json", ".yaml", ".txt", ".csv", ".log", ".py", ".npz")
        assert str(author).encode() not in content and sys.prefix.encode() not in content
        if not name.endswith(".py"):
            assert b"PRINTED" not in content and not re.search(rb"thick for \W*\d", content)
    assert b"too thick for" in inside["trials.csv"]
    assert {Path(name).name for name in inside if name.endswith(".npz")} == {"distances.npz"}


def test_an_unpacked_study_reports_reproduces_and_extends_and_runs_code_only_when_told(
    author, packed, reviewer
):
    told = fsr_json("unpack", packed)
    assert history("own") == history("own", author / "fsr-runs")
    assert study.report("own").answer == study.report("own", workspace=author / "fsr-runs").answer
    shutil.copytree(told["code"], ".", dirs_exist_ok=True)  # even if it lies in the current folder
    for command in (study.reproduce, study.export):
        with pytest.raises(study.InputError, match="if you trust it, add method_folder="):
            command("own", "data.path=theirs.npz")
    assert "there is no mine.py" in fsr("sweep", told["config"], "data.path=theirs.npz", code=2).stderr
    assert "if you trust it" in fsr("sweep", "--study", "own", "data.path=theirs.npz", code=2).stderr
    assert not Path("imported").exists()

    shutil.copy(author / "face.npy", re.search("put it in (.*).", "\n".join(told["notes"]))[1])
    reproducing = shlex.split(told["commands"][1].replace("=PATH", "=theirs.npz"))
    assert study.reproduce(*reproducing[2:]).match
    study.rename("own", "ours")
    study.sweep(told["config"], *reproducing[3:], "search.trials=4", INLINE)
    assert len(assert_logged_once("ours")) == 4
    study.delete("ours", yes=True)
    assert not list(Path("fsr-runs/unpacked").iterdir())


def test_when_asked_a_pack_holds_pictures_and_files_and_its_copy_shares_nothing(author, copy):
    Path("mine.py").write_text("edited since")
    fsr("pack", "own", "--out", "all.zip", "--with-faces", "--with-files")
    with pytest.raises(study.InputError, match=r"already a study own.*--name"):
        study.unpack("all.zip")
    code = study.unpack("all.zip", name="twin").code
    study.delete("own", yes=True)
    [winner] = [run for run in assert_logged_once("twin").values() if run.data.tags["fsr.role"] == "winner"]
    assert winner.data.tags[DESCRIPTION].count(winner.info.run_id) == 2
    assert "PRINTED" in trials_of("twin")[0].output
    assert (code / "mine.py").read_text() == (author / "mine.py").read_text()
    assert study.reproduce("twin", f"method_folder={code}").match


def test_code_and_files_that_have_changed_since_the_results_are_refused(folder, empty_database):
    np.save("face.npy", np.zeros(1))
    source = (
        Path("trial_methods.py").read_text().replace("    pause:", "    face: File = parameter()\n    pause:")
    )
    Path("edited.py").write_text(f"from study import File\n{source}")
    study.sweep("small.yaml", INLINE, "method={name: 'edited:Veiled', face: face.npy}", "search.trials=1")
    shutil.rmtree(next(Path("fsr-runs/artifacts").rglob("code")))
    assert "code/edited.py" in members(study.pack("small", "small.zip").path)
    np.save("face.npy", np.ones(1))
    with pytest.raises(study.InputError, match=r"face\.npy is missing, or has changed"):
        study.pack("small", "small.zip", with_files=True)
    Path("edited.py").write_text(source)
    with pytest.raises(study.InputError, match=r"edited\.py in .* has changed"):
        study.pack("small", "small.zip")
    with pytest.raises(study.InputError, match="is not an fsr pack"):
        study.pack("small", "faces.npz")


@pytest.mark.slow
def test_a_study_of_the_first_release_is_packed_with_its_curves(stored):
    run_id = trials_of("stored")[0].run_id
    for step in range(3):
        Tracker(Workspace.at()).client.log_metric(run_id, "loss", 1 / (1 + step), step=step)
    study.unpack(study.pack("stored", "stored.zip").path, workspace="other")
    assert study.reproduce("stored", workspace="other").match
    curve = Tracker(Workspace.at("other")).client.get_metric_history(
        trials_of("stored", "other")[0].run_id, "loss"
    )
    assert sorted(point.step for point in curve) == [0, 1, 2]


@pytest.mark.slow
def test_the_first_format_of_pack_opens_on_no_server_and_after_an_interruption(folder, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(unpack, "write_commands", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        study.unpack(SAMPLE)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/elsewhere.db")
    unpacked = study.unpack(SAMPLE)
    assert not Path("elsewhere.db").exists() and len(list(Path("fsr-runs/unpacked").iterdir())) == 1
    assert study.reproduce("sample", f"method_folder={unpacked.code}").match
    study.sweep(unpacked.config, f"method_folder={unpacked.code}", "search.trials=3", INLINE)
    assert len(assert_logged_once("sample")) == 3


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def edited(name, change):
    return {name: json.dumps(change(json.loads(members(SAMPLE)[name])))}


def with_pin(about):
    about["pins"]["packages"]["numpy"] = "2\n--index-url elsewhere"
    return about


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda: {"code/../../../out.py": ""}, "could leave the workspace"),
        (lambda: {"/out.py": ""}, "could leave the workspace"),
        (lambda: {link("files/link"): "../.."}, "is a link"),
        (lambda: {"files/big": bytes(80 << 20)}, "would unfold to 80 MiB"),
        (lambda: {"optuna.log": "{}"}, "damaged"),
        (lambda: edited("pack.json", lambda about: about | {"format": 99}), "upgrade fsr"),
        (lambda: edited("pack.json", with_pin), "damaged"),
        (lambda: {"runs/a/config.json": '{"name": "a", "tracking": {"uri": "x"}}'}, "names a server"),
        (lambda: {"runs/a/config.json": '{"name": "a", "search": {"storage": "x"}}'}, "names a server"),
    ],
)
def test_a_bad_pack_is_refused_before_anything_is_written(changes, message, tmp_path):
    with zipfile.ZipFile(tmp_path / "bad.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=6) as archive:
        for name, content in (members(SAMPLE) | changes()).items():
            archive.writestr(name, content)
    with pytest.raises(study.InputError, match=message):
        study.unpack(tmp_path / "bad.zip", workspace=tmp_path / "deep/runs")
    assert [path.name for path in tmp_path.iterdir()] == ["bad.zip"]


def test_pins_are_the_recorded_versions_with_all_that_they_need_and_never_fsr():
    pins, notes = pins_of(
        {"fsr": "0.1.0", "python": "3.11", "Optuna": "5.0.0+local", "pytest": pytest.__version__}
    )
    lines = [line for line in requirements(pins).splitlines() if not line.startswith("#")]
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.!]+", line) for line in lines) and "optuna==5.0.0" in lines
    assert {
        "pluggy",
        "colorlog",
        "greenlet",
    } <= pins.packages.keys() and "fsr" not in pins.packages | pins.unpublished
    assert notes[0].startswith("optuna is pinned at 5.0.0")
