"""Writing a file whole or not at all, and closing new files and folders to other users."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[Path]:
    """An empty file to write to, which takes the place of `path` if the block ends without an error.

    A replaced file keeps its mode and group, and a symbolic link its target. With `private`, a new file and
    any new folder above it are closed to other users.
    """
    path = Path(os.path.realpath(path))
    make_folder(path.parent, private=private)
    earlier = path.stat() if path.exists() else None
    draft = path.with_name(f".{secrets.token_hex(6)}{path.suffix}")
    draft.touch(0o600 if private or earlier else 0o666, exist_ok=False)
    try:
        yield draft
        if earlier:
            _copy_rights(earlier, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as draft:
        draft.write_bytes(content)


def make_folder(folder: Path, *, private: bool = False) -> None:
    """Like `mkdir -p`. With `private`, each folder that this makes is closed to other users."""
    if not folder.is_dir():
        make_folder(folder.parent, private=private)
        folder.mkdir(0o700 if private else 0o777, exist_ok=True)


def _copy_rights(earlier: os.stat_result, draft: Path) -> None:
    with suppress(OSError):  # only root may give a file away, and only a member may choose its group
        os.chown(draft, -1, earlier.st_gid)
        os.chown(draft, earlier.st_uid, -1)
    with suppress(PermissionError):  # a FAT or SMB disk has no modes
        draft.chmod(stat.S_IMODE(earlier.st_mode))
