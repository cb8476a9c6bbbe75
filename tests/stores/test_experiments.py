"""A study and its MLflow experiment stay one to one, and what MLflow loses is logged again."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import study
from study.errors import InputError, Stopped
from study.search.store import read_study, writing
from study.tracking.experiments import StudyKey
from study.tracking.log_queue import LogQueue
from study.tracking.tracker import RunRecord, Tracker
from study.workflows.recorded import study_key
from study.workflows.study_log import StudyLog
from study.workspace import Workspace
from tests.user import INLINE, VEILED, assert_logged_once, trials_of

pytestmark = pytest.mark.slow
STORED = ["name=stored", "method.name=kim", "method.atoms=16", "data={size: 16, subjects: 4}"]


def sweep_stored(trials=3):
    study.sweep("orl", *STORED, "camera={scale: 2, psf_sigma: 1}", f"search.trials={trials}", INLINE)


def sweep_small(*options):
    study.sweep("small.yaml", VEILED, INLINE, "search.trials=3", *options)


def experiments():
    """By name: the ids of the studies whose runs it holds, and its number of winners."""
    tracker = Tracker(Workspace.at())
    names = [one.name for one in tracker.client.search_experiments() if one.name != "Default"]
    tags = {name: [run.tags for run in tracker.find_runs(name, {})] for name in names}
    return {
        name: (len({one["fsr.study"] for one in own}), sum(one["fsr.role"] == "winner" for one in own))
        for name, own in tags.items()
    }


def artifacts():
    return {path for path in Path("fsr-runs/artifacts").rglob("*") if path.is_file()}


def test_a_reused_name_gets_a_new_experiment_and_the_old_runs_stay(stored):
    for count in (2, 3):  # the first experiment is 0.1.0's, and has no tag
        earlier = trials_of("stored")[0].run_id
        shutil.rmtree("fsr-runs/studies/stored")
        sweep_stored()
        assert list(experiments().values()) == [(1, 1)] * count
        assert_logged_once("stored")
        assert Tracker(Workspace.at()).fetch(earlier, "config.json")


def test_a_deleted_namesake_stays_deleted(stored):
    client = Tracker(Workspace.at()).client
    client.delete_experiment(client.get_experiment_by_name("stored").experiment_id)
    shutil.rmtree("fsr-runs/studies/stored")
    sweep_stored()
    assert experiments() == {"stored": (1, 1)}


def test_restarting_a_study_whose_trials_all_failed_starts_a_new_experiment(home):
    with pytest.raises(Stopped, match="failed"):
        sweep_small("method.trouble=raise")
    sweep_small()
    assert sorted(experiments().values()) == [(1, 0), (1, 1)]
    assert_logged_once()


def test_a_renamed_experiment_keeps_its_study(stored):
    tracker = Tracker(Workspace.at())
    number = tracker.find_experiment("stored").id
    for name, trials in (("table 1", 4), ("table 2", 5)):  # found by a run, and then by its new tag
        tracker.client.rename_experiment(number, name)
        assert tracker.find_experiment(study_key(read_study(Workspace.at(), "stored"))).name == name
        sweep_stored(trials)
        assert experiments() == {name: (1, 1)}
        assert len(tracker.find_runs(name, {"role": "trial"})) == trials - 1


@pytest.mark.parametrize("lost", ["*", "*/*/artifacts/test.png", "*/{first}/artifacts/images"])
def test_deleted_artifacts_are_logged_again_to_the_same_runs(stored, lost):
    before, runs = artifacts(), assert_logged_once("stored").keys()
    for path in Path("fsr-runs/artifacts").glob(lost.format(first=trials_of("stored")[0].run_id)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert artifacts() < before
    if lost == "*":
        with pytest.raises(InputError, match=r"has lost its config\.json.*fsr sweep"):
            study.reproduce("stored")
    sweep_stored()
    assert artifacts() >= before and assert_logged_once("stored").keys() == runs


def test_a_whole_study_is_not_logged_again_and_a_winners_lost_file_is(home):
    sweep_small()
    written = {path: path.stat().st_mtime_ns for path in artifacts()}
    sweep_small()
    assert {path: path.stat().st_mtime_ns for path in artifacts()} == written
    next(path for path in written if path.name == "trial_methods.py").unlink()
    sweep_small()
    assert artifacts() == written.keys()


def record_of(trial, sheet):
    key = f"{read_study(Workspace.at(), 'stored').id}-{trial.number}"
    tags = {"fsr.study": key.partition("-")[0], "fsr.role": "trial", "fsr.state": trial.state}
    if trial.state == "failed":
        return RunRecord(key, "run", {"old": 1}, {}, tags | {"fsr.reason": "slow"}, status="FAILED")
    return RunRecord(key, "run", {}, {"validation_rate": 1.0}, tags)


@pytest.mark.parametrize("killed_at", [None, "replace", "delete_run", "create_run", "set_terminated"])
def test_a_trial_that_is_run_again_ends_with_one_run_and_no_trace_of_the_failure(
    stored, monkeypatch, killed_at
):
    def killed(*_):
        raise RuntimeError("killed")

    workspace = Workspace.at()
    tracker, record = Tracker(workspace), read_study(workspace, "stored")
    key, trial = study_key(record), next(one for one in record.trials if one is not record.best)
    tracker.client.delete_run(trial.run_id)
    failed = record_of(replace(trial, state="failed"), None)
    old = tracker.put(key, failed)
    if killed_at and killed_at != "replace":
        with monkeypatch.context() as patch, pytest.raises(Stopped, match="killed"):
            patch.setattr(tracker.client, killed_at, killed)
            tracker.put(key, record_of(trial, None))
    with writing(workspace, "stored") as store, LogQueue(tracker) as queue:
        store.note(f"run:{trial.number}", old)
        log = StudyLog(record_of, store.read(), store, workspace, queue)
        assert log.is_lost(store.read())
        log.hold(trial.number, b"picture")
        log.send(trial, is_new=False) if killed_at else log.replace(trial, old)
        assert queue.wait()
    [run] = tracker.runs(key, key=failed.key)
    assert run.info.run_id == trials_of("stored")[trial.number].run_id != old
    assert (run.info.status, run.data.params, "fsr.reason" in run.data.tags) == ("FINISHED", {}, False)


def test_restoring_an_experiment_does_not_bring_back_an_earlier_winners_controls(stored):
    tracker, record = Tracker(Workspace.at()), read_study(Workspace.at(), "stored")
    key = StudyKey("stored", record.id)
    tracker.unmark_winner(key, 99)
    tracker.client.delete_experiment(tracker.experiment(key))
    Tracker(Workspace.at()).experiment(key)
    assert [run.tags["fsr.role"] for run in tracker.find_runs(key, {})] == ["trial"] * 3
