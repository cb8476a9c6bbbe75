"""Tasks as plain function calls in this process."""

import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any

from study.errors import EvaluationFailed
from study.execution.disk_cache import DiskCache
from study.execution.executor import Executor
from study.execution.task import Done, Task


class InlineExecutor(Executor):
    """A handle is the result itself."""

    def __init__(self, disk: DiskCache | None = None, timeout: float = 0) -> None:
        super().__init__(disk)
        self._timeout, self._scratch = timeout, Path(tempfile.mkdtemp(prefix="fsr-"))
        weakref.finalize(self, shutil.rmtree, self._scratch, ignore_errors=True)

    def _put(self, value: Done) -> Any:
        return value

    def _call(self, task: Task, inputs: list[Any]) -> Any:
        return task.run(self._timeout, self._scratch, *inputs)

    def _get(self, handle: Any) -> Done | EvaluationFailed:
        return handle

    def _is_done(self, handle: Any) -> bool:
        return True

    def _cancel(self, handle: Any) -> None:
        """Nothing is ever under way."""
