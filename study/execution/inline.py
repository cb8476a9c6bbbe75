"""Steps as plain function calls in this process."""

from collections.abc import Callable
from typing import Any

from study.errors import EvaluationFailed
from study.execution.disk_cache import DiskCache
from study.execution.guarded import call_guarded
from study.execution.steps import Executor


class InlineExecutor(Executor):
    """A handle is the value itself, or the failure."""

    def __init__(self, disk: DiskCache | None = None, timeout: float = 0) -> None:
        super().__init__(disk)
        self._timeout = timeout

    def _put(self, value: Any) -> Any:
        return value

    def _call(self, function: Callable[..., Any], arguments: list[Any]) -> Any:
        try:
            return call_guarded(function, self._timeout, *map(self._get, arguments))
        except EvaluationFailed as failure:
            return failure

    def _get(self, handle: Any) -> Any:
        if isinstance(handle, EvaluationFailed):
            raise handle
        return handle

    def _is_done(self, handle: Any) -> bool:
        return True

    def _cancel(self, handle: Any) -> None:
        """Nothing is ever under way."""
