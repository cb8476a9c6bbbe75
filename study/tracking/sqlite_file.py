"""MLflow's SQLite database as a file: its address and its journal."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import psutil

LOCAL_DISKS = {"apfs", "btrfs", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"}


def sqlite_uri(path: Path) -> str:
    return "sqlite:///" + str(path).replace("%", "%25").replace("?", "%3F")


def client_uri(path: Path) -> str:
    """MLflow keeps its connections by URI, so a new file at an old path must get another one."""
    return f"{sqlite_uri(path)}?timeout=20.{path.stat().st_ino}"


def choose_journal(path: Path) -> None:
    """A write-ahead log is faster and lets readers in, but is unsafe on a disk that several hosts share."""
    mounts = [mount for mount in psutil.disk_partitions(all=True) if path.is_relative_to(mount.mountpoint)]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    _pragma(path, f"journal_mode = {'wal' if nearest and nearest.fstype in LOCAL_DISKS else 'delete'}")


def checkpoint(path: Path) -> None:
    """Move the write-ahead log into the file, so that a copy of the file alone is whole."""
    if path.exists():
        _pragma(path, "wal_checkpoint(truncate)")


def _pragma(path: Path, statement: str) -> None:
    """Neither is needed for correctness, so a busy database is left as it is."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(path, timeout=0.5)) as connection:
        connection.execute(f"PRAGMA {statement}")
