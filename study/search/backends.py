"""Optuna's storage for a study, a journal file or PostgreSQL, and the right to write to it."""

import hashlib
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock, Timeout
from optuna.storages.journal import JournalFileBackend, JournalStorage

from study.errors import InputError, Stopped, redact
from study.workspace import Workspace

JOURNAL = "optuna.log"


class _MendingLock:
    """The journal's only writer holds the study's lock already. What is left to do before each append is to
    cut off a line that a kill or a full disk has torn."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def acquire(self) -> bool:
        with self._path.open("r+b") as file:
            if file.seek(0, os.SEEK_END) and file.seek(-1, os.SEEK_END) and file.read(1) != b"\n":
                file.seek(0)
                file.truncate(file.read().rfind(b"\n") + 1)
        return True

    def release(self) -> None:
        pass


def open_storage(workspace: Workspace, study: str = "") -> optuna.storages.BaseStorage:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    if workspace.storage:
        with storage_errors():
            options = {"connect_args": {"connect_timeout": 10}, "pool_pre_ping": True}
            return optuna.storages.RDBStorage(_postgres_url(workspace.storage, "+psycopg"), options)
    path = workspace.folder(study) / JOURNAL
    try:
        return JournalStorage(JournalFileBackend(str(path), _MendingLock(path)))  # type: ignore[arg-type]
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path} is damaged before its last line; restore it from a copy") from None


def _postgres_url(url: str, driver: str = "") -> str:
    scheme, _, rest = url.partition("://")
    if scheme.partition("+")[0] not in ("postgresql", "postgres"):
        raise InputError("search.storage should be a postgresql:// URL")
    return f"postgresql{driver}://{rest}"


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = error.__cause__ if isinstance(error, optuna.exceptions.StorageInternalError) else error
        if not type(cause).__module__.startswith(("sqlalchemy", "psycopg")):
            raise
        reason = str(getattr(cause, "orig", cause)).strip().splitlines()[0]
        raise Stopped(redact(f"Optuna's PostgreSQL storage failed: {reason}")) from None


@contextmanager
def sole_driver(workspace: Workspace, study: str) -> Iterator[Callable[[], None]]:
    """Both locks end with the process, however it ends. Gives a check that they are still held."""
    me = f"process {os.getpid()} on {socket.gethostname()}, since {datetime.now():%Y-%m-%d %H:%M:%S}"
    folder = workspace.folder(study)
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(folder / "driver.lock", timeout=0.5))
        except Timeout:
            raise _taken(study, (folder / "driver.txt").read_text()) from None
        (folder / "driver.txt").write_text(me)
        if workspace.storage:
            with storage_errors():
                check = _lock_in_postgres(stack, _postgres_url(workspace.storage), study, me)
            yield check
        else:
            yield lambda: None


def _lock_in_postgres(stack: ExitStack, url: str, study: str, me: str) -> Callable[[], None]:
    import psycopg

    # The server's keepalives free the lock of a driver whose machine has vanished.
    keepalive = "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"
    connection: Any = psycopg.connect(
        url, autocommit=True, application_name=me, connect_timeout=10, options=keepalive
    )
    stack.callback(connection.close)
    key = int(hashlib.sha1(study.encode()).hexdigest()[:7], 16)
    if not connection.execute("SELECT pg_try_advisory_lock(%s)", [key]).fetchone()[0]:
        holder = "SELECT application_name FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE objid = %s"
        raise _taken(study, (connection.execute(holder, [key]).fetchone() or ["another process"])[0])

    def check() -> None:
        try:
            connection.execute("SELECT 1")
        except psycopg.Error:
            raise Stopped(
                f"the connection to PostgreSQL broke, and with it the lock on {study}. "
                "Finished trials are kept: the same command resumes."
            ) from None

    return check


def _taken(study: str, holder: str) -> InputError:
    return InputError(
        f"the study {study} is already being run by {holder}; wait for it, or choose another name"
    )
