"""What `fsr ui` serves: the live page of all studies, and MLflow with one study's views."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from dashboards.compared import logging as compared
from dashboards.live.pages import Pages
from dashboards.live.server import serving
from dashboards.live.studies import Studies
from dashboards.saved_views import View, install, single_run_views, study_views
from study.errors import InputError, Stopped
from study.search.store import StudyRecord, find_study, read_study
from study.tracking.artifacts import artifacts_folder
from study.tracking.server import PORT, Server
from study.tracking.tracker import LoggedExperiment, Tracker
from study.workflows.commands import write_commands
from study.workflows.recorded import study_key
from study.workspace import Workspace

SINGLE_RUNS = " (single runs)"


@dataclass(frozen=True)
class Showing:
    experiment: str
    page: str | None
    """The live page, opened on the study. None where nothing is served, or there is no study."""
    links: dict[str, str]
    """By the view's name."""
    mlflow: str
    server: Server | None
    """None if the study is on a server of the user's."""

    @property
    def url(self) -> str:
        """Where to start."""
        return self.page or next(iter(self.links.values()))


@contextmanager
def showing(
    workspace: Workspace, name: str | None = None, port: int = PORT, *, serve: bool = False
) -> Iterator[Showing]:
    """The study `name`, or else a running or the latest one. MLflow gets `port`, and the page the next.

    For a study on the user's own MLflow server, the page is served only with `serve`.
    """
    studies, experiment = Studies(workspace), None
    latest = (one.record for one in ([] if name else studies.now().values()) if one.record)
    record = find_study(workspace, name) if name else next(latest, None)
    tracker = Tracker(workspace.of(record.name) if record else workspace)
    if record:
        name, views = record.name, study_views(record)
        experiment = None if tracker.is_empty else tracker.find_experiment(study_key(record))
        if not (experiment or tracker.database or serve):  # a sweep that has just begun has only the page
            raise InputError(f"MLflow at {tracker.place} has no runs of the study {name}")
    else:
        experiment, views = _other_experiment(workspace, tracker, name)
    with ExitStack() as servers:
        server, served, page = None, dict[Path, str](), None
        if database := tracker.database:
            server = servers.enter_context(Server(tracker.open_database, port, artifacts_folder(database)))
        links = install(tracker, experiment.id, views) if experiment else {}
        root = server.ready() if server else tracker.uri.rstrip("/")
        links = {view: root + link for view, link in links.items()}
        if database:
            served[database], port = root, port and ((urlsplit(root).port or 0) + 1) % 65536
            _update_commands(tracker, record)
        if record and (server or serve):
            address = servers.enter_context(serving(Pages(studies, served), port))
            page = f"{address}/?{urlencode({'study': record.name})}"
            links["Reconstructions"] = f"{page}#pictures"
        yield Showing(experiment.name if experiment else str(name), page, links, root, server)


def _other_experiment(
    workspace: Workspace, tracker: Tracker, name: str | None
) -> tuple[LoggedExperiment, list[View]]:
    """Where there is no study of that name, or none at all, a comparison or single runs stand in for it."""
    if name and not tracker.is_empty:
        experiment = tracker.find_experiment(name.removesuffix(compared.SUFFIX) + compared.SUFFIX)
        if experiment:
            return experiment, compared.views(tracker.find_runs(experiment.name, {}))
    if not tracker.is_empty and (wanted := name or tracker.latest_experiment(SINGLE_RUNS)):
        experiment = tracker.find_experiment(wanted.removesuffix(SINGLE_RUNS) + SINGLE_RUNS)
        if experiment:
            return experiment, single_run_views(tracker.find_runs(experiment.name, {}))
    if name:
        read_study(workspace, name)  # raises, and lists the studies that exist
    raise InputError(f"there is nothing to show in {workspace.path}; `fsr sweep` starts a study")


def _update_commands(tracker: Tracker, record: StudyRecord | None) -> None:
    """The workspace or fsr itself may have moved since the winner was logged."""
    if record and record.best and record.best.run_id:
        with suppress(Stopped):
            write_commands(tracker, record.best.run_id, only_update=True)
