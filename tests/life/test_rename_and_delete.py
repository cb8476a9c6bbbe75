import itertools
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest

import study
from study.search.backends import sole_driver
from study.search.store import study_names
from study.tracking.records import DESCRIPTION
from study.tracking.tracker import Tracker
from study.workflows import delete, rename
from study.workspace import Workspace
from tests.user import INLINE, VEILED, assert_logged_once, files_holding, fsr, history, trials_of

pytestmark = pytest.mark.slow
STORED = ["orl", "method.name=kim", "method.atoms=16", "data={size: 16, subjects: 4}", INLINE]
STORED += ["camera={scale: 2, psf_sigma: 1}"]


def names():
    return study_names(Workspace.at())


def pictures(folder="fsr-runs"):
    return list(Path(folder).rglob("*.png"))


def experiments(workspace=None):
    found = Tracker(workspace or Workspace.at()).client.search_experiments(view_type=3)
    return {one.name: one.lifecycle_stage for one in found if one.name != "Default"}


def test_a_renamed_study_of_the_first_release_extends_under_its_new_name(stored):
    before = trials_of("stored")
    study.rename("stored", new := "Über '1'")
    assert names() == list(experiments()) == [new] and len(list(Path("fsr-runs/studies").iterdir())) == 1
    assert trials_of(new) == before and study.best(new)["name"] == new
    [winner] = Tracker(Workspace.at()).find_runs(new, {"role": "winner"})
    assert winner.id in winner.tags[DESCRIPTION] and "reproduce stored" not in winner.tags[DESCRIPTION]
    study.sweep(*STORED, f"name={new}", "search.trials=4")
    assert trials_of(new)[:3] == before and len(assert_logged_once(new)) == 4


def test_deleting_spares_a_study_that_once_had_the_name_but_not_their_logged_comparison(stored):
    study.rename("stored", "kept")
    kept = pictures()
    study.sweep(*STORED, "name=stored", "search.trials=2", "seed=1")
    study.report("kept", "stored")
    assert len(list(Path("fsr-runs").rglob("comparison.html"))) == 2
    study.delete("stored", yes=True)
    assert names() == list(experiments()) == ["kept"] and sorted(pictures()) == sorted(kept)
    assert not list(Path("fsr-runs").rglob("comparison.html"))
    assert_logged_once("kept")
    study.delete("kept", yes=True)
    assert not [
        path for part in ("artifacts", "studies", "cache") for path in Path("fsr-runs", part).glob("*")
    ]


@pytest.mark.parametrize("lost", ["studies/stored/optuna.log", "mlflow.db"])
def test_a_damaged_study_is_deleted_with_its_pictures(stored, lost):
    Path("fsr-runs", lost).unlink()
    study.delete("stored", yes=True)
    assert not names() and not pictures()


def test_what_is_refused_changes_nothing(stored):
    workspace = Workspace.at()
    workspace.enrol("other")
    Tracker(workspace).experiment("mine")
    refusals = {"other": "already a study", "mine": "another experiment", " ": "blank", "stored": "already"}
    for new, message in refusals.items():
        with pytest.raises(study.InputError, match=message):
            study.rename("stored", new)
    with pytest.raises(study.InputError, match="no study absent"):
        study.delete("absent", yes=True)
    with sole_driver(workspace, "stored"):
        with pytest.raises(study.InputError, match="being run"):
            study.rename("stored", "new")
        with pytest.raises(study.InputError, match="being run"):
            study.delete("stored", yes=True)
    assert sorted(path.name for path in Path("fsr-runs/studies").iterdir()) == ["other", "stored"]
    assert_logged_once("stored")


def test_deleting_asks_on_a_terminal_and_refuses_without_one(stored):
    assert "--yes" in fsr("delete", "stored", code=2, stdin=subprocess.DEVNULL).stderr
    keyboard, terminal = pty.openpty()
    for answer, code, left in ((b"\n", 1, ["stored"]), (b"y\n", 0, [])):
        os.write(keyboard, answer)
        assert "3 trials" in fsr("delete", "stored", code=code, stdin=terminal).stderr
        assert names() == left
    os.close(keyboard), os.close(terminal)


class Killed(BaseException):
    pass


def interrupted_at_each_step(command, steps, monkeypatch):
    """Yields in a new copy of the workspace, after `command` has been stopped before one more step."""
    shutil.copytree("fsr-runs", "original")
    for allowed in itertools.count():
        shutil.rmtree("fsr-runs")
        shutil.copytree("original", "fsr-runs")
        calls = itertools.count()

        def guarded(step, calls=calls, allowed=allowed):
            def call(*arguments):
                if next(calls) == allowed:
                    raise Killed
                return step(*arguments)

            return call

        try:
            with monkeypatch.context() as patch:
                for holder, name in steps:
                    patch.setattr(holder, name, guarded(getattr(holder, name)))
                command()
        except Killed:
            yield
        else:
            assert allowed >= len(steps)
            return


def test_an_interrupted_rename_loses_nothing_and_is_finished_by_repeating_it(stored, monkeypatch):
    before = history("stored")
    steps = [(rename, name) for name in ("rename_records", "rename_experiment", "remove_folder")]
    steps += [(Workspace, "enrol"), (delete, "_remove")]
    for _ in interrupted_at_each_step(lambda: study.rename("stored", "new"), steps, monkeypatch):
        assert before in (history("stored"), history("new"))
        for name in names() if len(names()) == 2 else ():
            with pytest.raises(study.InputError, match="fsr rename stored new"):
                study.delete(name, yes=True)
            with pytest.raises(study.InputError, match="fsr rename stored new"):
                study.sweep(*STORED, f"name={name}")
        if "stored" in names() or Workspace.at().note("new").unfinished:
            study.rename("stored", "new")
        assert names() == list(experiments()) == ["new"] and history("new") == before


def test_an_interrupted_deletion_is_finished_by_repeating_it(stored, monkeypatch):
    from study.tracking import internals, study_experiment

    steps = [(study_experiment, "_delete_orphans"), (internals, "purge_experiment"), (delete, "_remove")]
    for _ in interrupted_at_each_step(lambda: study.delete("stored", yes=True), steps, monkeypatch):
        if names():
            study.delete("stored", yes=True)
        assert not names() and not pictures() and not experiments()


def test_on_servers_a_study_is_renamed_packed_and_deleted(folder, postgres, mlflow_server):
    servers = Workspace.at(storage=postgres, tracking=mlflow_server.url)
    options, others = ["small.yaml", VEILED, INLINE], set(pictures(mlflow_server.folder))
    study.sweep(*options, "name=first name", "search.trials=2", workspace=servers)
    before = history("first name", servers)
    elsewhere = Workspace.at("elsewhere", postgres)
    with sole_driver(elsewhere, "first name"), pytest.raises(study.InputError, match="being run"):
        study.rename("first name", "second name", workspace=servers)
    study.rename("first name", "second name", workspace=servers)
    assert "first name" not in {*study_names(servers), *experiments(servers)}
    study.sweep(*options, "name=second name", "search.trials=3", workspace=servers)
    assert history("second name", servers)[:2] == before
    assert len(assert_logged_once("second name", servers)) == 3

    shutil.unpack_archive(study.pack("second name", "pack.zip", workspace=servers).path, "inside")
    assert not files_holding("127.0.0.1", "inside")
    study.unpack("pack.zip", workspace="reviewer")
    assert history("second name", "reviewer") == history("second name", servers)

    assert "mlflow gc" in study.delete("second name", yes=True, workspace=servers)[0]
    assert "second name" not in {*study_names(servers), *experiments(servers)}
    assert set(pictures(mlflow_server.folder)) == others
