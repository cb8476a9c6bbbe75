"""Reading and writing MLflow through its client. Every write can be repeated without harm."""

import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from filelock import FileLock

from study.errors import InputError, Stopped, redact
from study.files import replacing
from study.names import slug
from study.tracking.artifacts import database_of, repository
from study.tracking.sqlite_file import choose_journal, client_uri, sqlite_uri
from study.workspace import Workspace

PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
"""Without these MLflow contacts its makers."""
NO_RETRIES = {"MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0", "MLFLOW_HTTP_REQUEST_TIMEOUT": "30"}
"""MLflow's own retries can block for minutes, and can create a run twice."""


@dataclass(frozen=True)
class RunRecord:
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


class Tracker:
    """MLflow is imported when `client` is first used, which a sweep does in the background."""

    def __init__(self, workspace: Workspace) -> None:
        self.uri = workspace.tracking or sqlite_uri(workspace.database)
        self.database = database_of(self.uri)
        """None for a server."""
        if not self.database:
            self._address_server()
        self._experiments: dict[str, str] = {}

    def _address_server(self) -> None:
        url = urlsplit(self.uri)
        if url.scheme not in ("http", "https"):
            raise InputError("the MLflow URI should start with http://, https:// or sqlite:///")
        for part, name in ((url.username, "USERNAME"), (url.password, "PASSWORD")):
            if part:
                os.environ[f"MLFLOW_TRACKING_{name}"] = unquote(part)
        self.uri = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
        os.environ.update(NO_RETRIES)

    @cached_property
    def client(self) -> Any:
        os.environ.update(PRIVATE | {"MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false"})
        import mlflow
        from mlflow.store.artifact.artifact_repository_registry import get_registered_artifact_repositories

        for name in ("mlflow", "alembic"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        get_registered_artifact_repositories()["mlflow-artifacts"] = repository  # type: ignore[assignment]
        if not self.database:
            return mlflow.MlflowClient(self.uri)
        self.database.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.database.with_name(f".{self.database.name}.lock")):
            if not self.database.exists():
                with replacing(self.database) as draft:  # a kill must not leave half a schema
                    mlflow.MlflowClient(sqlite_uri(draft))
            choose_journal(self.database)
        return mlflow.MlflowClient(client_uri(self.database))

    @property
    def is_empty(self) -> bool:
        return self.database is not None and not self.database.exists()

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Tells MLflow's failures in one line."""
        try:
            yield
        except Exception as error:
            if not type(error).__module__.startswith(("mlflow", "sqlalchemy", "sqlite3", "requests")):
                raise
            reason = str(error).strip().splitlines()[0]
            raise Stopped(redact(f"MLflow at {self.uri} failed: {reason:.300}")) from None

    def find_experiment(self, name: str) -> Any:
        return self.client.get_experiment_by_name(_experiment_name(name))

    def experiment(self, name: str) -> str:
        """The id of the experiment `name`, which is made or restored if need be."""
        if name not in self._experiments:
            if found := self.find_experiment(name):
                if found.lifecycle_stage != "active":
                    self.client.restore_experiment(found.experiment_id)
                self._experiments[name] = found.experiment_id
            else:
                location = f"mlflow-artifacts:/{slug(name)}" if self.database else None
                tags = {"mlflow.experimentKind": "custom_model_development"}
                self._experiments[name] = self.client.create_experiment(
                    _experiment_name(name), location, tags
                )
        return self._experiments[name]

    def tag_experiment(self, name: str, tags: dict[str, str]) -> None:
        for tag, value in tags.items():
            self.client.set_experiment_tag(self.experiment(name), tag, value)

    def unmark_winner(self, experiment: str, study: str, winner: int) -> None:
        """An extended study may have had another winner, with controls for that one's recogniser."""
        for run in self.runs(experiment, study=study, role="winner"):
            if run.data.tags["fsr.trial"] != str(winner):
                run_id = run.info.run_id
                self.client.update_run(run_id, name=run.info.run_name.removeprefix("winner "))
                self.client.set_tag(run_id, "mlflow.note.content", "The winner until the study was extended.")
                self.client.set_tag(run_id, "fsr.role", "trial")
        for run in self.runs(experiment, study=study, role="control"):
            if run.data.tags["fsr.winner"] != str(winner):
                self.client.delete_run(run.info.run_id)

    def runs(self, experiment: str, **tags: str) -> list[Any]:
        """The experiment's runs with these `fsr.` tags, latest first. Values are never users' text."""
        if not (found := self.find_experiment(experiment)):
            return []
        wanted = " AND ".join(f"tags.`fsr.{name}` = '{value}'" for name, value in tags.items())
        return list(self.client.search_runs([found.experiment_id], wanted))

    def has(self, run_id: str) -> bool:
        try:
            return bool(self.client.get_run(run_id))
        except Exception as error:
            if getattr(error, "error_code", None) != "RESOURCE_DOES_NOT_EXIST":
                raise
            return False

    def put(self, experiment: str, record: RunRecord, is_new: bool = False) -> str:
        """Create or complete the run with the record's key. `is_new` saves looking for it."""
        from mlflow.entities import Metric, Param, RunTag

        earlier = [] if is_new else self.runs(experiment, key=record.key)
        tags = record.tags | {"fsr.key": record.key, "mlflow.runName": record.name}
        late_tags = [RunTag(name, value) for name, value in tags.items() if earlier]
        run = (
            earlier[0]
            if earlier
            else self.client.create_run(self.experiment(experiment), _ms(record.started), tags)
        )
        run_id = run.info.run_id
        metrics = [Metric(name, value, _ms(record.finished), 0) for name, value in record.metrics.items()]
        params = [
            Param(name, str(value)) for name, value in record.params.items() if name not in run.data.params
        ]
        self.client.log_batch(run_id, metrics, params, late_tags, synchronous=True)
        self._upload(run, record.files)
        self.client.set_terminated(run_id, record.status, _ms(record.finished))
        return run_id

    def attach(self, run_id: str, files: dict[str, bytes]) -> None:
        self._upload(self.client.get_run(run_id), files)

    def fetch(self, run_id: str, name: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            return Path(
                self._artifacts(self.client.get_run(run_id)).download_artifacts(name, folder)
            ).read_bytes()

    def _upload(self, run: Any, files: dict[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            self._artifacts(run).log_artifacts(folder)

    def _artifacts(self, run: Any) -> Any:
        """The client would fetch the run again for this, and then remember the place of a moved workspace."""
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        return get_artifact_repository(run.info.artifact_uri, self.uri)


def _experiment_name(name: str) -> str:
    """MLflow's own `Default` keeps artifacts in the current folder."""
    return "Default (fsr)" if name == "Default" else name


def _ms(seconds: float) -> int:
    return int(seconds * 1000)
