"""MLflow's client for one database or server, opened when it is first used."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from study.errors import InputError, Stopped
from study.tracking import internals, sqlite_file
from study.tracking.failures import as_stopped
from study.tracking.settings import mlflow_environment, quiet_mlflow
from study.workspace import Workspace


class Connection:
    """Making one is instant: MLflow is imported by the first call, which a sweep makes in the background."""

    def __init__(self, workspace: Workspace) -> None:
        given = workspace.tracking or sqlite_file.sqlite_uri(workspace.database)
        self.database = sqlite_file.database_of(given)
        """None for a server."""
        self.uri, self._login = (given, "") if self.database else _split_login(given)
        """Without a user's name or password."""

    @property
    def place(self) -> str:
        """For messages."""
        return str(self.database or self.uri)

    @property
    def is_empty(self) -> bool:
        return self.database is not None and not self.database.exists()

    @cached_property
    def is_read_only(self) -> bool:
        return self.database is not None and sqlite_file.is_read_only(self.database)

    def environment(self) -> AbstractContextManager[None]:
        return mlflow_environment(for_server=not self.database)

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Around each use of `client`. Raises its failures as `Stopped`, and lasting ones as `Refused`."""
        with self.environment(), quiet_mlflow():
            try:
                yield
            except (InputError, Stopped):
                raise
            except Exception as error:
                raise as_stopped(error, self.place) from None

    @cached_property
    def client(self) -> Any:
        with self.errors():
            from mlflow import MlflowClient

            if not self.database:
                return MlflowClient(self.with_login(self.uri))
            return MlflowClient(_client_uri(self.open_database))

    @cached_property
    def open_database(self) -> Path:
        """The file that the client uses: the database, or a temporary copy of a read-only one."""
        assert self.database
        with self.errors():
            if self.is_read_only:
                folder = Path(tempfile.mkdtemp(prefix="fsr-"))
                weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
                return sqlite_file.snapshot(self.database, folder)
            internals.close_connections(_client_uri(self.database))
            sqlite_file.prepare(self.database)
            return self.database

    def with_login(self, uri: str) -> str:
        """`uri` with the password if it is on this server. The environment would send it to any server."""
        parts = urlsplit(uri)
        if self._login and parts.netloc == urlsplit(self.uri).netloc:
            return parts._replace(netloc=f"{self._login}@{parts.netloc}").geturl()
        return uri


def _client_uri(database: Path) -> str:
    return f"{sqlite_file.sqlite_uri(database)}?timeout={sqlite_file.BUSY_SECONDS}"


def _split_login(uri: str) -> tuple[str, str]:
    """A server's bare URI, and `user:password` from it; the environment fills in a missing half."""
    parts = urlsplit(uri)
    if parts.scheme not in ("http", "https"):
        raise InputError("the MLflow URI should start with http://, https:// or sqlite:///")
    given, _, host = parts.netloc.rpartition("@")
    login = [
        unquote(own or "") or os.environ.get(f"MLFLOW_TRACKING_{name}", "")
        for own, name in ((parts.username, "USERNAME"), (parts.password, "PASSWORD"))
    ]
    # requests sends a login as Latin-1, and MLflow's server reads it as UTF-8.
    encoded = ":".join(quote(half.encode().decode("latin-1"), safe="") for half in login)
    return parts._replace(netloc=host).geturl(), encoded if given and all(login) else ""
