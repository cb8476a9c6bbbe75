"""MLflow's SQLite database as a file: making it, upgrading its schema, and reading a read-only one."""

import lzma
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import unquote

import psutil
from filelock import FileLock

from study.files import make_folder, replacing
from study.tracking import internals
from study.tracking.failures import Unusable

LOCAL_DISKS = {"apfs", "btrfs", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"}
BUSY_SECONDS = 20
EMPTY = Path(__file__).with_name("empty.db.xz")
"""A new database starts as a copy of this, since replaying MLflow's migrations takes most of a second.

To renew it: `mlflow db upgrade sqlite:///empty.db && xz -9 empty.db`.
"""


def sqlite_uri(path: Path) -> str:
    return "sqlite:///" + str(path).replace("%", "%25").replace("?", "%3F")


def database_of(uri: str) -> Path | None:
    if not uri.startswith("sqlite:///"):
        return None
    return Path(unquote(uri.removeprefix("sqlite:///").partition("?")[0])).absolute()


def is_read_only(path: Path) -> bool:
    return path.exists() and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))


def prepare(path: Path) -> None:
    """Make the database, or bring its schema up to date. A kill at any moment loses nothing."""
    make_folder(path.parent, private=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        if not (path.exists() and path.stat().st_size):
            _remove(path)
            with replacing(path, private=True) as draft:
                draft.write_bytes(lzma.decompress(EMPTY.read_bytes()))
                if _old_revision(draft, EMPTY):
                    internals.migrate(sqlite_uri(draft))
        elif revision := _old_revision(path, path):
            _upgrade(path, revision)
        _choose_journal(path)


def snapshot(path: Path, folder: Path) -> Path:
    """An up-to-date copy, in `folder`, of a database that cannot be written."""
    copy = folder / path.name
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", BUSY_SECONDS, uri=True)) as source:
            _copy(source, copy)
    except sqlite3.DatabaseError:
        # SQLite cannot open a WAL database without its -shm file. Then nobody else has it open either.
        for suffix in ("", "-wal"):
            with suppress(FileNotFoundError):
                shutil.copyfile(f"{path}{suffix}", f"{copy}{suffix}")
    if _old_revision(copy, path):
        internals.migrate(sqlite_uri(copy))
    return copy


def checkpoint(path: Path) -> None:
    """Move the write-ahead log into the file, so that a copy of the file alone is whole."""
    if path.exists():
        _try_pragma(path, "wal_checkpoint(truncate)")


def _old_revision(file: Path, shown: Path) -> str | None:
    """The schema's revision, if it is an older MLflow's. Raises, naming `shown`, if it cannot be used."""
    try:
        with closing(sqlite3.connect(file, BUSY_SECONDS)) as connection:
            [(revision,)] = connection.execute("SELECT version_num FROM alembic_version")
    except (sqlite3.DatabaseError, ValueError) as error:
        if isinstance(error, sqlite3.OperationalError) and error.sqlite_errorname != "SQLITE_ERROR":
            raise  # busy, or the disk is full
        raise Unusable(
            f"{shown} is damaged, or is not MLflow's database ({error}). Restore it from a copy; "
            "or move it away, and repeat each study's `fsr sweep` to log its runs again"
        ) from None
    known = internals.schema_revisions()
    if revision not in known:
        raise Unusable(
            f"{shown} was written by a newer MLflow than the {version('mlflow')} that is installed, "
            "and has been left as it is; upgrade fsr and MLflow to open it"
        )
    return None if revision == known[0] else revision


def _upgrade(path: Path, revision: str) -> None:
    """Migrations are not atomic, so they run on a copy, which then replaces the content in one commit."""
    draft = path.with_name(f".{path.name}.upgrade")
    with closing(sqlite3.connect(path, 2)) as original:
        try:
            original.executescript("PRAGMA locking_mode = exclusive; BEGIN EXCLUSIVE; COMMIT")
        except sqlite3.OperationalError:
            raise Unusable(
                f"{path} is from an older MLflow, and cannot be upgraded while another program has it open; "
                "stop that one, and repeat the command"
            ) from None
        with replacing(path.with_name(f"{path.name}.{revision}.backup"), private=True) as backup:
            _copy(original, backup)
        try:
            _remove(draft)  # a killed upgrade leaves it
            draft.touch(0o600)
            _copy(original, draft)
            internals.migrate(sqlite_uri(draft))
            with closing(sqlite3.connect(draft)) as upgraded:
                upgraded.backup(original)
        finally:
            _remove(draft)


def _remove(path: Path) -> None:
    """With its logs, which SQLite would apply to the next database of that name."""
    for suffix in ("-wal", "-shm", "-journal", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _copy(source: sqlite3.Connection, path: Path) -> None:
    with closing(sqlite3.connect(path)) as target:
        source.backup(target)


def _choose_journal(path: Path) -> None:
    """A write-ahead log is faster and lets readers in, but is unsafe on a disk that several hosts share."""
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    _try_pragma(path, f"journal_mode = {'wal' if nearest and nearest.fstype in LOCAL_DISKS else 'delete'}")


def _try_pragma(path: Path, statement: str) -> None:
    """For pragmas that correctness does not need: a busy database is left as it is."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0.5)) as connection:
        connection.execute(f"PRAGMA {statement}")


def sync_at_checkpoints_only() -> None:
    """For a process that writes nothing else. Otherwise each of a run's five commits waits for the disk.

    With a write-ahead log a power cut can then lose the latest runs, which the next sweep logs again, but
    cannot damage the file.
    """
    from sqlalchemy import Engine, event

    @event.listens_for(Engine, "connect")
    def relax(connection: object, _: object) -> None:
        if isinstance(connection, sqlite3.Connection):
            (journal,) = connection.execute("PRAGMA journal_mode").fetchone()
            connection.execute(f"PRAGMA synchronous = {'normal' if journal == 'wal' else 'full'}")
