"""A study's runs as plain values, read from one MLflow and written to another."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from study.tracking.artifacts import run_files
from study.tracking.experiments import StudyKey
from study.tracking.tracker import Tracker


@dataclass(frozen=True)
class RunCopy:
    id: str
    status: str
    started: int
    finished: int | None
    params: dict[str, str]
    tags: dict[str, str]
    metrics: list[tuple[str, float, int, int]]
    """Name, value, time and step; of a curve, every point."""


def read_runs(tracker: Tracker, study: StudyKey) -> list[RunCopy]:
    with tracker.errors():
        return [_copy(tracker.client, run) for run in tracker.runs(study)]


def _copy(client: Any, run: Any) -> RunCopy:
    info, data = run.info, run.data
    points = [
        (point.key, point.value, point.timestamp, point.step)
        for last in data.to_proto().metrics
        for point in (client.get_metric_history(info.run_id, last.key) if last.step else [last])
    ]
    return RunCopy(info.run_id, info.status, info.start_time, info.end_time, data.params, data.tags, points)


def read_files(tracker: Tracker, run: RunCopy, is_wanted: Callable[[str], bool]) -> dict[str, bytes]:
    with tracker.errors():
        files = run_files(tracker, tracker.client.get_run(run.id).info.artifact_uri)
        return {name: files.read(name) for name in files.names() if is_wanted(name)}


def write_run(tracker: Tracker, study: StudyKey, run: RunCopy, files: dict[str, bytes]) -> str:
    """Returns the id of the new run."""
    with tracker.errors():
        from mlflow.entities import Metric, Param

        client = tracker.client
        info = client.create_run(tracker.experiment(study), run.started, run.tags).info
        params = [Param(*item) for item in run.params.items()]
        client.log_batch(info.run_id, [Metric(*point) for point in run.metrics], params, synchronous=True)
        client.set_terminated(info.run_id, run.status, run.finished)
        run_files(tracker, info.artifact_uri).write(files)
    return info.run_id
