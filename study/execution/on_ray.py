"""Steps as Ray tasks."""

import faulthandler
import os
from collections.abc import Callable
from typing import Any

import ray
from ray import exceptions

from study.errors import EvaluationFailed, Stopped, redact
from study.execution.disk_cache import DiskCache
from study.execution.guarded import call_guarded
from study.execution.steps import Executor

RETRIES = 4
"""How often a task is redone after its worker died."""
GRACE = 3
"""Seconds past the time limit after which a worker that is stuck in native code is ended."""


def run_step(function: Callable[..., Any], timeout: float, *arguments: Any) -> Any:
    """A failure is returned as the value and handed on, so that Ray's errors are only ever Ray's own."""
    if home := os.environ.pop("FSR_USER_HOME", None):
        os.environ["HOME"] = home
    if failures := [argument for argument in arguments if isinstance(argument, EvaluationFailed)]:
        return failures[0]
    faulthandler.dump_traceback_later(timeout + GRACE, exit=True, file=2)
    try:
        return call_guarded(function, timeout, *arguments)
    except EvaluationFailed as failure:
        return failure
    finally:
        faulthandler.cancel_dump_traceback_later()


class RayExecutor(Executor):
    """A handle is an ObjectRef. Ray redoes the work of a worker or node that dies."""

    def __init__(self, disk: DiskCache | None, timeout: float) -> None:
        super().__init__(disk)
        self._timeout = timeout
        self._task = ray.remote(num_cpus=1, max_retries=RETRIES, enable_task_events=False)(run_step)  # type: ignore[call-overload]

    def _put(self, value: Any) -> Any:
        try:
            return ray.put(value)
        except exceptions.RayError as error:
            raise _explained(error) from error

    def _call(self, function: Callable[..., Any], arguments: list[Any]) -> Any:
        return self._task.remote(function, self._timeout, *arguments)

    def _get(self, handle: Any) -> Any:
        try:
            value = ray.get(handle)
        except exceptions.RayError as error:
            raise _explained(error) from error
        if isinstance(value, EvaluationFailed):
            raise value
        return value

    def _is_done(self, handle: Any) -> bool:
        return bool(ray.wait([handle], timeout=0, fetch_local=False)[0])

    def _cancel(self, handle: Any) -> None:
        ray.cancel(handle)


def _explained(error: BaseException) -> Stopped:
    while isinstance(error, exceptions.RayTaskError):
        error = error.cause
    if isinstance(error, exceptions.WorkerCrashedError):
        return EvaluationFailed(f"its worker crashed or timed out (search.timeout) {RETRIES + 1} times over")
    return Stopped(redact(f"Ray cannot go on: {type(error).__name__}: {str(error).strip():.600}"))
