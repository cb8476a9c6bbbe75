"""Fitted arrays that outlive a command, within a size limit."""

import json
import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from study.execution.task import Done, next_id
from study.files import replacing

MAX_BYTES = 1 << 30
WORTH_KEEPING = 50e6
"""A large result is kept if fewer bytes than this were computed a second. The newest may pass the limit."""


class DiskCache:
    """`version` names the code that computed the entries; other versions' entries age out."""

    def __init__(self, folder: Path, version: str, max_bytes: int = MAX_BYTES) -> None:
        self._folder, self._version, self._max_bytes = folder, version, max_bytes

    def load(self, key: str) -> Done | None:
        """None if the entry is absent or fails its checksum; it is then computed and saved anew."""
        try:
            with self._path(key).open("rb") as file:
                stored = dict(np.load(file, allow_pickle=False))
            names, seconds, printed = json.loads(stored["about"].item())
            arrays = {name: stored[f"arr_{place}"] for place, name in enumerate(names)}
        except Exception:
            return None
        for array in arrays.values():
            array.flags.writeable = False
        with suppress(OSError):
            os.utime(self._path(key))
        return Done(arrays, {(task := next_id()): seconds}, {task: printed} if printed else {})

    def save(self, key: str, done: Done) -> None:
        """`done.value` is a dict of arrays. A read-only or full disk only means that it is not kept."""
        size = sum(array.nbytes for array in done.value.values())
        if not 0 < size <= max(self._max_bytes // 4, WORTH_KEEPING * sum(done.seconds.values())):
            return
        with suppress(OSError):
            with replacing(self._path(key)) as draft:
                np.savez(
                    draft, *done.value.values(), about=json.dumps([[*done.value], done.seconds, done.printed])
                )
            self._trim()

    def _trim(self) -> None:
        entries = sorted((path.stat().st_mtime, path.stat().st_size, path) for path in self._folder.iterdir())
        excess = sum(size for _, size, _ in entries) - self._max_bytes
        for _, size, path in entries[:-1]:
            if excess > 0:
                path.unlink()
            excess -= size

    def _path(self, key: str) -> Path:
        return self._folder / f"{self._version}-{key}.npz"
