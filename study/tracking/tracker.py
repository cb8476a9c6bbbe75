"""Reading and writing MLflow's runs. Every write can be repeated without harm."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from study.tracking import experiments
from study.tracking.artifacts import run_files
from study.tracking.connection import Connection
from study.tracking.experiments import DISCARDED, ExperimentKey, StudyKey
from study.tracking.failures import Refused, Unusable, as_stopped
from study.workspace import Workspace

UPLOAD_TRIES = 6
"""Uploads that may fail in a row, while MLflow takes all else, before its artifact store counts as broken."""
UNPACKED_TAG = "fsr.unpacked"
"""On the runs that came from a pack."""
_PAGE = 1000

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class RunRecord:
    """A run to write."""

    key: str
    """Made of hexadecimal digits, letters and dashes; one run has it."""
    name: str
    params: dict[str, Any]
    metrics: dict[str, float]
    tags: dict[str, str]
    files: dict[str, bytes] = field(default_factory=dict)
    status: str = "FINISHED"
    started: float = field(default_factory=time.time)
    finished: float = field(default_factory=time.time)
    curves: dict[str, list[float]] = field(default_factory=dict)
    """Metrics with a value at each step, from 1."""


@dataclass(frozen=True)
class LoggedRun:
    """A run as MLflow has it."""

    id: str
    params: dict[str, str]
    metrics: dict[str, float]
    tags: dict[str, str]


@dataclass(frozen=True)
class LoggedExperiment:
    id: str
    name: str
    tags: dict[str, str]


def _uses_client(method: Callable[Concatenate["Tracker", P], T]) -> Callable[Concatenate["Tracker", P], T]:
    @wraps(method)
    def guarded(self: "Tracker", /, *arguments: P.args, **options: P.kwargs) -> T:
        with self.errors():
            return method(self, *arguments, **options)

    return guarded


class Tracker(Connection):
    """Its methods raise `Stopped` if MLflow fails, and `Refused` if trying again cannot help."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self._experiment_ids: dict[ExperimentKey, str] = {}
        self._failed_uploads = 0

    @_uses_client
    def find_experiment(self, key: ExperimentKey) -> LoggedExperiment | None:
        """None also if it has been deleted."""
        found = experiments.find(self.client, key)
        if not found or found.lifecycle_stage != "active":
            return None
        return LoggedExperiment(found.experiment_id, found.name, found.tags)

    @_uses_client
    def latest_experiment(self, suffix: str) -> str | None:
        """The name of the newest experiment that ends in `suffix`, which is never a user's text."""
        found = self.client.search_experiments(filter_string=f"name LIKE '%{suffix}'", max_results=1)
        return found[0].name if found else None

    @_uses_client
    def experiment(self, key: ExperimentKey) -> str:
        """The id of the experiment to log to, which is made or restored if need be."""
        self._check_writable()
        if key not in self._experiment_ids:
            self._experiment_ids[key] = experiments.ensure(self.client, key, is_local=bool(self.database))
        return self._experiment_ids[key]

    @_uses_client
    def tag_experiment(self, experiment_id: str, tags: dict[str, str]) -> None:
        """Of a read-only database, only the temporary copy gets the tags."""
        for tag, value in tags.items():
            self.client.set_experiment_tag(experiment_id, tag, value)

    @_uses_client
    def runs(self, experiment: ExperimentKey, **tags: str) -> list[Any]:
        """MLflow's own `Run`s with these `fsr.` tags, latest first. Values are never users' text."""
        number = self._experiment_ids.get(experiment)
        if not number:
            if not (found := self.find_experiment(experiment)):
                return []
            number = found.id
        if isinstance(experiment, StudyKey):  # release 0.1.0 could put two studies in one experiment
            tags["study"] = experiment.id
        wanted = " AND ".join(f"tags.`fsr.{name}` = '{value}'" for name, value in tags.items())
        runs = list(page := self.client.search_runs([number], wanted, max_results=_PAGE))
        while page.token:
            runs += (
                page := self.client.search_runs([number], wanted, max_results=_PAGE, page_token=page.token)
            )
        return runs

    def find_runs(self, experiment: ExperimentKey, tags: Mapping[str, str]) -> list[LoggedRun]:
        """`runs`, as plain values."""
        return [_plain(run) for run in self.runs(experiment, **tags)]

    @_uses_client
    def find_run(self, run_id: str) -> LoggedRun | None:
        run = experiments.get_run(self.client, run_id)
        return run and _plain(run)

    @_uses_client
    def fetch(self, run_id: str, name: str) -> bytes:
        run = self.client.get_run(run_id)
        files = run_files(self, run.info.artifact_uri)
        if UNPACKED_TAG in run.data.tags and not files.has(name):
            raise Refused("The study was packed without faces; its `fsr sweep` draws them from your data.")
        return files.read(name)

    @_uses_client
    def has_files(self, names: Mapping[str, Sequence[str]]) -> bool:
        """Whether the first of these runs exists, and each has the named files. All are of one experiment."""
        first = next(iter(names))
        if not (run := experiments.get_run(self.client, first)):
            return False
        return all(
            all(map(run_files(self, run.info.artifact_uri.replace(first, run_id)).has, own))
            for run_id, own in names.items()
        )

    @_uses_client
    def put(self, experiment: ExperimentKey, record: RunRecord, is_new: bool = False) -> str:
        """Create or complete the run with the record's key. `is_new` saves looking for it."""
        from mlflow.entities import Metric, Param, RunTag

        number = self.experiment(experiment)
        earlier = None if is_new else self._earlier(experiment, record)
        tags = record.tags | {"fsr.key": record.key, "mlflow.runName": record.name}
        run = earlier or self.client.create_run(number, _ms(record.started), tags)
        metrics = [Metric(name, value, _ms(record.finished), 0) for name, value in record.metrics.items()]
        metrics += [
            Metric(name, value, _ms(record.finished), step)
            for name, curve in record.curves.items()
            for step, value in enumerate(curve, 1)
        ]
        params = [
            Param(name, str(value)) for name, value in record.params.items() if name not in run.data.params
        ]
        late_tags = [RunTag(name, value) for name, value in tags.items() if earlier]
        self.client.log_batch(run.info.run_id, metrics, params, late_tags, synchronous=True)
        self.client.set_terminated(run.info.run_id, record.status, _ms(record.finished))
        self._upload(run, record.files)  # last, so that a broken artifact store leaves the numbers whole
        return run.info.run_id

    @_uses_client
    def attach(self, run_id: str, files: dict[str, bytes]) -> None:
        self._check_writable()
        self._upload(self.client.get_run(run_id), files)

    @_uses_client
    def unmark_winner(self, study: StudyKey, winner: int) -> None:
        """An extended study may have had another winner, with controls for that one's recogniser."""
        for run in self.runs(study, role="winner"):
            if run.data.tags["fsr.trial"] != str(winner):
                run_id = run.info.run_id
                self.client.update_run(run_id, name=run.info.run_name.removeprefix("winner "))
                self.client.set_tag(run_id, "mlflow.note.content", "The winner until the study was extended.")
                self.client.set_tag(run_id, "fsr.role", "trial")
        for run in self.runs(study, role="control"):
            if run.data.tags["fsr.winner"] != str(winner):
                self._discard(run)
        for run in self.runs(study, role=DISCARDED):  # by a process that was killed halfway
            self._discard(run)

    @_uses_client
    def keep_only(self, experiment: ExperimentKey, keys: set[str]) -> None:
        """Delete the experiment's other runs, as far as fsr wrote them."""
        for run in self.runs(experiment):
            if "fsr.key" in run.data.tags and run.data.tags["fsr.key"] not in keys:
                self._discard(run)

    def _earlier(self, experiment: ExperimentKey, record: RunRecord) -> Any:
        """The run to complete. That of a failed attempt is discarded, since a run cannot lose a param."""
        kept = None
        for run in self.runs(experiment, key=record.key):
            tags, is_same_attempt = run.data.tags, run.info.start_time == _ms(record.started)
            has_failed = tags.get("fsr.state") == "failed"
            is_outdated = has_failed and not (record.status == "FAILED" and is_same_attempt)
            if is_outdated or tags.get("fsr.role") == DISCARDED:
                self._discard(run)
            else:
                kept = kept or run
        return kept

    def _discard(self, run: Any) -> None:
        self.client.set_tag(run.info.run_id, "fsr.role", DISCARDED)
        self.client.delete_run(run.info.run_id)

    def _upload(self, run: Any, files: dict[str, bytes]) -> None:
        try:
            run_files(self, run.info.artifact_uri).write(files)
        except Exception as error:
            self._failed_uploads += 1
            failure = as_stopped(error, self.place)
            if isinstance(failure, Refused) or (self._failed_uploads >= UPLOAD_TRIES and not self.database):
                store = run.info.artifact_uri.partition(f"/{run.info.run_id}")[0]
                raise Refused(f"{failure} (while storing files in {store})") from None
            raise failure from None
        self._failed_uploads = 0

    def _check_writable(self) -> None:
        if self.is_read_only:
            raise Unusable(f"{self.place} is read-only")


def _plain(run: Any) -> LoggedRun:
    return LoggedRun(run.info.run_id, run.data.params, run.data.metrics, run.data.tags)


def _ms(seconds: float) -> int:
    return int(seconds * 1000)
