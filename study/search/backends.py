"""Optuna's storage for a study, a journal file or PostgreSQL, and the right to write to it."""

import fcntl
import hashlib
import os
import socket
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import optuna
from filelock import FileLock, Timeout
from optuna.storages.journal import JournalFileBackend, JournalStorage

from study.errors import InputError, Stopped, redact
from study.search.quiet import quieten_optuna
from study.workspace import Workspace

JOURNAL = "optuna.log"
_CONNECTION: dict[str, Any] = {"connect_timeout": 10, "prepare_threshold": None}
"""No prepared statements, since a pooler such as PgBouncer may give each transaction another connection."""
_LOCK_SETTINGS = """
    SET TRANSACTION ISOLATION LEVEL READ COMMITTED;  -- holds no snapshot, which would keep vacuum back
    SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL tcp_keepalives_idle = 30;  -- these free the lock of a driver whose machine has vanished
    SET LOCAL tcp_keepalives_interval = 10;
    SET LOCAL tcp_keepalives_count = 3
"""


class _TornLineRemover:
    """Stands in for Optuna's lock on the journal, whose only writer holds the study's lock already.

    Before each append it removes a last line that a kill or a full disk has left unfinished.
    """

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
    quieten_optuna()
    if workspace.storage:
        return _open_postgres(workspace.storage)
    path = workspace.folder(study) / JOURNAL
    try:
        return JournalStorage(JournalFileBackend(str(path), _TornLineRemover(path)))  # type: ignore[arg-type]
    except (ValueError, LookupError, TypeError, AttributeError, AssertionError):
        raise InputError(f"{path} is damaged before its last line; restore it from a copy") from None


def _open_postgres(url: str) -> optuna.storages.BaseStorage:
    options = {"connect_args": _CONNECTION, "pool_pre_ping": True}
    with storage_errors():
        try:
            storage = optuna.storages.RDBStorage(_postgres_url(url, "+psycopg"), options)
        except RuntimeError as error:  # Optuna's advice says whether the tables are older or newer
            raise Stopped(
                redact(f"the storage's tables are from another version of Optuna. {error}")
            ) from None
    # Left to the garbage collector, the connections of a hundred studies would use up the server's.
    weakref.finalize(storage, storage.engine.dispose)
    return storage


def _postgres_url(url: str, driver: str = "") -> str:
    scheme, _, rest = url.partition("://")
    if scheme.partition("+")[0] not in ("postgresql", "postgres"):
        raise InputError("search.storage should be a postgresql:// URL")
    return f"postgresql{driver}://{rest}"


def rename_in_postgres(url: str, old: str, new: str) -> None:
    """In one transaction. Optuna itself can only copy a study, trial by trial."""
    import psycopg

    with storage_errors(), psycopg.connect(_postgres_url(url), **_CONNECTION) as connection:
        connection.execute("UPDATE studies SET study_name = %s WHERE study_name = %s", [new, old])


@contextmanager
def storage_errors() -> Iterator[None]:
    try:
        yield
    except (KeyError, InputError, Stopped):  # these need no look at the drivers, which are slow to import
        raise
    except Exception as error:
        cause = error.__cause__ if isinstance(error, optuna.exceptions.StorageInternalError) else error
        if not _is_database_error(cause):
            raise
        reason = str(getattr(cause, "orig", cause)).strip().splitlines()[0]
        raise Stopped(redact(f"Optuna's PostgreSQL storage failed: {reason}")) from None


def _is_database_error(error: object) -> bool:
    import psycopg
    from sqlalchemy.exc import SQLAlchemyError

    return isinstance(error, SQLAlchemyError | psycopg.Error)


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


def is_running(workspace: Workspace, study: str) -> bool:
    """Whether a process holds either lock of `sole_driver`. A driver waits out this brief look."""
    try:
        with (workspace.folder(study) / "driver.lock").open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except OSError:  # nothing has run here, or the folder is another user's
        pass
    if not workspace.storage:
        return False
    import psycopg

    held = "SELECT 1 FROM pg_locks JOIN pg_database d ON d.oid = database "
    held += "WHERE locktype = 'advisory' AND objid = %s AND datname = current_database()"
    with storage_errors(), psycopg.connect(_postgres_url(workspace.storage), **_CONNECTION) as connection:
        return connection.execute(held, [_lock_key(study)]).fetchone() is not None


def _lock_key(study: str) -> int:
    return int(hashlib.sha1(study.encode()).hexdigest()[:7], 16)


def _lock_in_postgres(stack: ExitStack, url: str, study: str, me: str) -> Callable[[], None]:
    """The lock belongs to a transaction that stays open. A pooler shares sessions, but never those."""
    import psycopg

    connection: Any = psycopg.connect(url, application_name=me, **_CONNECTION)
    stack.callback(connection.close)
    connection.execute(_LOCK_SETTINGS)
    key = _lock_key(study)
    if not connection.execute(f"SELECT pg_try_advisory_xact_lock({key})").fetchone()[0]:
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
