"""MLflow's UI, opened on a study's views."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass

from dashboards.saved_views import install, single_run_views, study_views
from study.errors import InputError
from study.search.listing import all_studies
from study.search.store import StudyRecord, find_study, read_study
from study.tracking.artifacts import artifacts_folder
from study.tracking.server import PORT, Server
from study.tracking.tracker import LoggedExperiment, Tracker
from study.workflows.recorded import study_key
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
    if not (experiment := _experiment(tracker, record, name)):
        raise _nothing(workspace, name, record, tracker)
    server = None
    if tracker.database:
        server = Server(tracker.open_database, port, artifacts_folder(tracker.database))
    with server or nullcontext():
        views = study_views(record) if record else single_run_views(tracker.find_runs(experiment.name, {}))
        links = install(tracker, experiment.id, views)
        root = server.ready() if server else tracker.uri.rstrip("/")
        yield Showing(experiment.name, {view: root + link for view, link in links.items()}, server)


def _latest(workspace: Workspace) -> StudyRecord | None:
    """The readable study that finished a trial last."""
    records = [one for one in all_studies(workspace).values() if isinstance(one, StudyRecord)]
    return max(records, key=lambda r: r.trials[-1].finished.timestamp() if r.trials else 0, default=None)


def _experiment(tracker: Tracker, record: StudyRecord | None, name: str | None) -> LoggedExperiment | None:
    if tracker.is_empty:
        return None
    if record:
        return tracker.find_experiment(study_key(record))
    name = name or tracker.latest_experiment(SINGLE_RUNS)
    return tracker.find_experiment(name.removesuffix(SINGLE_RUNS) + SINGLE_RUNS) if name else None


def _nothing(
    workspace: Workspace, name: str | None, record: StudyRecord | None, tracker: Tracker
) -> InputError:
    if name and not record:
        read_study(workspace, name)  # raises, and lists the studies that exist
    if record:
        return InputError(f"MLflow at {tracker.place} has no runs of the study {record.name}")
    return InputError(f"there is nothing to show in {workspace.path}; `fsr sweep` starts a study")
