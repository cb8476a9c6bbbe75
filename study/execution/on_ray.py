"""Tasks on Ray's workers."""

import faulthandler
import pickle
import signal
import time
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import ray
from ray import exceptions

from study.components.resources import Resources
from study.errors import EvaluationFailed, Stopped, redact
from study.execution import ray_internals
from study.execution.capacity import Amounts, amounts_of, is_met, refuse_unmet
from study.execution.disk_cache import DiskCache
from study.execution.executor import Executor
from study.execution.task import Done, Task

RETRIES = 4
"""How often a task is redone after its worker died."""
GRACE = 3
"""Seconds past the time limit after which a worker that is stuck in native code is ended."""


def run_task(task: bytes, timeout: float, *inputs: Any) -> Done | EvaluationFailed:
    """`task` is pickled, which the standard library does faster than Ray."""
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGTERM])  # the daemons of fsr's own Ray block it
    faulthandler.dump_traceback_later(timeout + GRACE, exit=True, file=2)
    try:
        return pickle.loads(task).run(timeout, _scratch(), *inputs)
    finally:
        faulthandler.cancel_dump_traceback_later()


def run_with_receipt(task: bytes, timeout: float, *inputs: Any) -> tuple[Done | EvaluationFailed, None]:
    return run_task(task, timeout, *inputs), None


@cache
def _scratch() -> Path:
    """In the folder of Ray's session, so that a node's workers share it and it goes when that does."""
    context = ray.get_runtime_context()
    folder = Path(context.get_temp_dir(), context.get_session_name(), "fsr")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


class RayExecutor(Executor):
    """A handle is an ObjectRef. Ray redoes the work of a worker or node that dies."""

    def __init__(self, disk: DiskCache | None, timeout: float) -> None:
        super().__init__(disk)
        self._timeout = timeout
        self._remote = cache(self._new_remote)
        self._cores_at = lru_cache(maxsize=1)(lambda _: int(sum(node.get("CPU", 0) for node in _nodes())))

    @property
    def cores(self) -> int:
        """Asked again every few seconds, since nodes come and go."""
        return self._cores_at(time.monotonic() // 5)

    def require(self, demand: Resources, who: str = "a part") -> None:
        """Raises InputError if no node can meet the demand. An autoscaler is first asked for one."""
        if not is_met(amounts_of(demand), _nodes()) and not (
            ray_internals.has_autoscaler() and _gets_node(demand)
        ):
            refuse_unmet(demand, _nodes(), who)

    def _new_remote(self, function: Callable[..., Any], demand: Resources, returns: int) -> Any:
        if demand != Resources():  # plain work may wait for the first node with CPUs
            self.require(demand)
        # A process stays with the GPU that it first used, so where Ray has a choice, it serves one task.
        has_choice = demand.gpus and (
            ray_internals.has_autoscaler() or any(node.get("GPU", 0) > 1 for node in _nodes())
        )
        options: dict[str, Any] = _options(demand) | {"num_returns": returns}
        options |= {"max_calls": 1 if has_choice else 0, "max_retries": RETRIES, "enable_task_events": False}
        return ray.remote(**options)(function)

    def _put(self, value: Done | EvaluationFailed) -> Any:
        try:
            return ray.put(value)
        except exceptions.RayError as error:
            raise _stopped(error) from error

    def _call(self, task: Task, inputs: list[Any]) -> Any:
        return self._remote(run_task, task.resources, 1).remote(pickle.dumps(task), self._timeout, *inputs)

    def _call_passing(self, task: Task, inputs: list[Any]) -> tuple[Any, Any]:
        return self._remote(run_with_receipt, task.resources, 2).remote(
            pickle.dumps(task), self._timeout, *inputs
        )

    def _get(self, handle: Any) -> Done | EvaluationFailed:
        try:
            return ray.get(handle)
        except exceptions.RayError as error:
            cause: BaseException = error
        while isinstance(cause, exceptions.RayTaskError):
            cause = cause.cause
        if isinstance(cause, exceptions.OutOfMemoryError):
            return EvaluationFailed(
                "its worker ran out of memory; lower compute.workers, data.size or camera.frames"
            )
        if isinstance(cause, exceptions.WorkerCrashedError):
            return EvaluationFailed(
                f"its worker died {RETRIES + 1} times over: it crashed, ran out of memory, or ran past "
                f"search.timeout ({self._timeout:g} s)",
                timeout=self._timeout,
            )
        raise _stopped(cause) from cause

    def _is_done(self, handle: Any) -> bool:
        return bool(ray.wait([handle], timeout=0, fetch_local=False)[0])

    def _cancel(self, handle: Any) -> None:
        ray.cancel(handle)


def _options(demand: Resources) -> dict[str, Any]:
    return {"num_cpus": demand.cpus, "num_gpus": demand.gpus, "memory": amounts_of(demand)["memory"] or None}


def _gets_node(demand: Resources) -> bool:
    """Waits until an empty task with this demand has run, or the autoscaler gives up on it or on less."""
    probe = ray.remote(**_options(demand))(lambda: None).remote()
    while not ray.wait([probe], timeout=0.5)[0]:
        if any(is_met(refused, [amounts_of(demand)]) for refused in ray_internals.infeasible_demands()):
            ray.cancel(probe)
            return False
    return True


def _nodes() -> list[Amounts]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _stopped(error: BaseException) -> Stopped:
    return Stopped(redact(f"Ray cannot go on: {type(error).__name__}: {str(error).strip():.600}"))
