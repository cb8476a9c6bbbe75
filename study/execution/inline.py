"""Tasks as plain function calls in this process."""

import shutil
import tempfile
import weakref
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from study.errors import EvaluationFailed
from study.execution.disk_cache import DiskCache
from study.execution.executor import Executor
from study.execution.task import Done, Task

LARGE = 1 << 24
"""Bytes from which a costly result is kept on disk."""


class InlineExecutor(Executor):
    """A handle is the result itself."""

    def __init__(self, disk: DiskCache | None = None, timeout: float = 0) -> None:
        super().__init__(disk)
        self._timeout, self._scratch = timeout, Path(tempfile.mkdtemp(prefix="fsr-"))
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)

    def _put(self, value: Done | EvaluationFailed) -> Any:
        return value

    def _call(self, task: Task, inputs: list[Any]) -> Any:
        return task.run(self._timeout, self._scratch, *inputs)

    def _call_passing(self, task: Task, inputs: list[Any]) -> tuple[Any, Any]:
        return self._call(task, inputs), None

    def _set_aside(self, handle: Any) -> Any:
        if not isinstance(handle, Done) or sum(array.nbytes for array in handle.value.values()) < LARGE:
            return handle
        return replace(handle, value=_mapped(handle.value, self._scratch))

    def _get(self, handle: Any) -> Done | EvaluationFailed:
        return handle

    def _is_done(self, handle: Any) -> bool:
        return True

    def _cancel(self, handle: Any) -> None:
        """Nothing is ever under way."""


def _mapped(arrays: dict[str, np.ndarray], folder: Path) -> dict[str, np.ndarray]:
    """Read-only copies in a nameless file, which goes when they do."""
    starts = np.cumsum([0, *(-(-array.nbytes // 64) * 64 for array in arrays.values())])
    with tempfile.TemporaryFile(dir=folder) as file:
        for start, array in zip(starts, arrays.values(), strict=False):
            file.seek(start)
            file.write(array.tobytes())
        file.truncate(starts[-1])
        content = np.memmap(file, mode="r")
    return {
        name: np.ndarray(array.shape, array.dtype, content, start)
        for start, (name, array) in zip(starts, arrays.items(), strict=False)
    }
