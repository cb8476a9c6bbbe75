"""Computing in this process while Ray starts."""

from collections.abc import Callable
from typing import Any

from study.errors import EvaluationFailed
from study.execution.disk_cache import DiskCache
from study.execution.executor import Executor, Submission
from study.execution.inline import InlineExecutor
from study.execution.steps import Step
from study.execution.task import Done, Task

Result = Done | EvaluationFailed


class HeadStartExecutor(InlineExecutor):
    """Runs tasks here until `is_ready`, and from then on in the executor that `connect` gives.

    Users' code always waits for that one, where a crash or a hang in it cannot end the study.
    """

    def __init__(
        self,
        disk: DiskCache | None,
        timeout: float,
        is_ready: Callable[[], bool],
        connect: Callable[[], Executor],
    ) -> None:
        super().__init__(disk, timeout)
        self._is_ready, self._connect = is_ready, connect
        self._remote: Executor | None = None
        self._sent: dict[int, tuple[Result, Any]] = {}
        """By id: the early results that a worker has needed, and their handles there."""

    @property
    def cores(self) -> int | None:
        return self._remote.cores if self._remote else None

    def join(self) -> None:
        self._remote = self._remote or self._connect()

    def submit(self, step: Step, *, whole: bool = False) -> Submission:
        if not self._remote and self._is_ready():  # between two trials, since connecting takes a second
            self.join()
        return super().submit(step, whole=whole)

    def _executor_for(self, task: Task) -> Executor | None:
        if task.has_user_code:
            self.join()
        return self._remote

    def _there(self, remote: Executor, inputs: list[Any]) -> list[Any]:
        for handle in inputs:
            if isinstance(handle, Result) and id(handle) not in self._sent:
                self._sent[id(handle)] = handle, remote._put(handle)
        return [self._sent[id(handle)][1] if isinstance(handle, Result) else handle for handle in inputs]

    def _put(self, value: Result) -> Any:
        return self._remote._put(value) if self._remote else value

    def _call(self, task: Task, inputs: list[Any]) -> Any:
        remote = self._executor_for(task)
        return remote._call(task, self._there(remote, inputs)) if remote else super()._call(task, inputs)

    def _call_passing(self, task: Task, inputs: list[Any]) -> tuple[Any, Any]:
        remote = self._executor_for(task)
        return (
            remote._call_passing(task, self._there(remote, inputs))
            if remote
            else super()._call_passing(task, inputs)
        )

    def _get(self, handle: Any) -> Result:
        return handle if isinstance(handle, Result) or not self._remote else self._remote._get(handle)

    def _is_done(self, handle: Any) -> bool:
        return isinstance(handle, Result) or not self._remote or self._remote._is_done(handle)

    def _cancel(self, handle: Any) -> None:
        if self._remote and not isinstance(handle, Result | None):
            self._remote._cancel(handle)
