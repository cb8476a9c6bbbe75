"""MLflow's UI, opened on a study's views."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from dashboards.saved_views import install, single_run_views, study_views
from study.errors import InputError, Stopped
from study.search.store import StudyRecord, find_study, read_study, study_names
from study.tracking.server import PORT, Server
from study.tracking.tracker import Tracker
from study.workspace import Workspace

SINGLE_RUNS = " (single runs)"


@dataclass(frozen=True)
class Showing:
    experiment: str
    links: dict[str, str]
    """By the view's name; the first is the one to start from."""
    server: Server | None
    """None if the study is on a server of the user's."""


@contextmanager
def showing(workspace: Workspace, name: str | None = None, port: int = PORT) -> Iterator[Showing]:
    """The study `name`, or the latest. Where there is no such study, single runs stand in for it."""
    record = find_study(workspace, name) if name else _latest(workspace)
    tracker = Tracker(workspace.of(record.name) if record else workspace)
    if tracker.is_empty:
        raise _nothing(workspace, name, record, tracker)
    with Server(tracker.database, port) if tracker.database else nullcontext() as server:
        with tracker.errors():
            experiment = tracker.find_experiment(record.name) if record else _single_runs(tracker, name)
            if not experiment or experiment.lifecycle_stage != "active":
                raise _nothing(workspace, name, record, tracker)
            views = study_views(record) if record else single_run_views(tracker.runs(experiment.name))
            links = install(tracker, experiment, views)
        root = server.ready() if server else tracker.uri.rstrip("/")
        yield Showing(experiment.name, {view: root + link for view, link in links.items()}, server)


def _latest(workspace: Workspace) -> StudyRecord | None:
    """The study that finished a trial last. One that cannot be read does not hide the others."""
    records = []
    for name in study_names(workspace):
        with suppress(InputError, Stopped):
            records.append(read_study(workspace, name))
    return max(records, key=lambda r: r.trials[-1].finished.timestamp() if r.trials else 0, default=None)


def _single_runs(tracker: Tracker, name: str | None) -> Any:
    if name:
        return tracker.find_experiment(name.removesuffix(SINGLE_RUNS) + SINGLE_RUNS)
    found = tracker.client.search_experiments(filter_string=f"name LIKE '%{SINGLE_RUNS}'", max_results=1)
    return next(iter(found), None)


def _nothing(
    workspace: Workspace, name: str | None, record: StudyRecord | None, tracker: Tracker
) -> InputError:
    if name and not record:
        read_study(workspace, name)  # which names the studies that there are
    if record:
        return InputError(
            f"MLflow at {tracker.database or tracker.uri} has no runs of the study {record.name}"
        )
    return InputError(f"there is nothing to show in {workspace.path}; `fsr sweep` starts a study")
