"""fsr changes nothing for other programs, nor for stock MLflow in the program that calls it."""

import json
import subprocess
import sys
import tomllib
from importlib.util import find_spec
from pathlib import Path

import pytest

from study.errors import Stopped
from study.tracking.failures import Refused
from study.tracking.log_queue import LogQueue
from study.tracking.settings import SharedSetting
from study.tracking.tracker import RunRecord, Tracker
from study.workspace import Workspace
from tests.user import INLINE, VEILED, fsr, trials_of

PROGRAM = """
import json, logging, os, sys
import mlflow, optuna
from mlflow.store.artifact.artifact_repository_registry import get_registered_artifact_repositories
import study

def state():
    levels = [logging.getLogger(name).level for name in ("mlflow", "alembic", "optuna")]
    kinds = {scheme: repr(kind) for scheme, kind in get_registered_artifact_repositories().items()}
    return [dict(os.environ), levels, kinds, mlflow.get_tracking_uri(), sys.getswitchinterval()]

import threadpoolctl  # which sets a variable of its own
before = state()
study.sweep("small.yaml", *sys.argv[1:])
print(json.dumps([before, state()]))
logging.getLogger("mlflow.mine").warning("still heard")
"""


def test_installing_fsr_adds_no_plugin_to_other_programs():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert "entry-points" not in project


@pytest.mark.slow
def test_a_sweep_leaves_its_program_as_it_found_it(home):
    command = [sys.executable, "-P", "-c", PROGRAM, VEILED, INLINE, "search.trials=2"]
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "1", "PYTHONPATH": str(Path(__file__).parents[2])}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=quiet)
    before, after = json.loads(done.stdout)
    assert after == before and "still heard" in done.stderr


def test_a_shared_setting_lasts_until_its_last_user_leaves():
    events = []

    class Setting:
        def __enter__(self):
            events.append("set")

        def __exit__(self, *_):
            events.append("restored")

    shared = SharedSetting(Setting)
    with shared:
        with shared:
            pass
        assert events == ["set"]
    assert events == ["set", "restored"]


@pytest.mark.slow
def test_the_logging_process_does_not_run_a_study_py_in_the_current_folder(home, monkeypatch):
    Path("study.py").write_text("open('ran', 'w')")
    monkeypatch.syspath_prepend(home)
    with LogQueue(Tracker(Workspace.at()), apart=True) as queue:
        queue.send(lambda _: queue.call(Tracker.experiment, "mine"))
        assert queue.wait()
    assert Tracker(Workspace.at()).find_experiment("mine") and not Path("ran").exists()


@pytest.mark.slow
@pytest.mark.skipif(find_spec("boto3") is not None, reason="needs an artifact store that cannot be loaded")
def test_an_artifact_store_that_cannot_be_used_fails_the_sweep_and_blocks_no_run(home):
    tracker = Tracker(Workspace.at())
    tracker.client.create_experiment("small", "s3://faces/fsr")
    tracker.client.create_experiment("small (single runs)", "s3://faces/fsr")
    for command in ("run", "sweep"):
        done = fsr(command, "small.yaml", VEILED, INLINE, "search.trials=3", code=1)
        assert "boto" in done.stderr and "s3://faces/fsr" in done.stderr and "95% interval" in done.stdout
    rates = {
        run.tags.get("fsr.trial"): run.metrics["validation_rate"] for run in tracker.find_runs("small", {})
    }
    assert [rates[str(trial.number)] for trial in trials_of()] == [trial.value for trial in trials_of()]


@pytest.mark.slow
def test_a_refused_delivery_is_tried_once_and_a_failing_one_until_it_passes(home):
    tracker, tries = Tracker(Workspace.at()), []

    def refused(_):
        tries.append("refused")
        tracker.tag_experiment(tracker.experiment("mine"), {"view": "x" * 100_000})

    def failing(is_first):
        tries.append("failing")
        if is_first:
            raise Stopped("down")
        tracker.put("mine", RunRecord("a", "later", {}, {}, {}))

    with pytest.raises(Refused, match="exceeds the maximum length"), LogQueue(tracker) as queue:
        queue.send(refused)
        queue.send(failing)
        assert queue.wait()
    assert tries == ["refused", "failing", "failing"] and len(tracker.runs("mine")) == 1
