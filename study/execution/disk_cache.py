"""Fitted arrays that outlive a command, within a size limit."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from study.components.base import Arrays
from study.files import replacing

MAX_BYTES = 1 << 30


class DiskCache:
    """`version` names the code that computed the entries; other versions' entries age out."""

    def __init__(self, folder: Path, version: str, max_bytes: int = MAX_BYTES) -> None:
        self._folder, self._version, self._max_bytes = folder, version, max_bytes

    def load(self, key: str) -> Arrays | None:
        """None if the entry is absent or fails its checksum; it is then computed and saved anew."""
        try:
            with self._path(key).open("rb") as file:
                arrays = dict(np.load(file, allow_pickle=False))
            os.utime(self._path(key))
        except Exception:
            return None
        return arrays

    def save(self, key: str, arrays: Arrays) -> None:
        if not 0 < sum(array.nbytes for array in arrays.values()) <= self._max_bytes // 4:
            return
        with replacing(self._path(key)) as draft:
            np.savez(draft, **arrays)  # type: ignore[arg-type]
        with suppress(FileNotFoundError):  # another study is trimming too
            entries = sorted(
                (path.stat().st_mtime, path.stat().st_size, path) for path in self._folder.iterdir()
            )
            excess = sum(size for _, size, _ in entries) - self._max_bytes
            for _, size, path in entries:
                if excess > 0:
                    path.unlink()
                excess -= size

    def _path(self, key: str) -> Path:
        return self._folder / f"{self._version}-{key}.npz"
