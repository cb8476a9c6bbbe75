"""Running steps, each cached one once."""

from abc import ABC, abstractmethod
from collections import OrderedDict, defaultdict
from dataclasses import dataclass, field
from typing import Any

from study.errors import EvaluationFailed
from study.execution.disk_cache import DiskCache
from study.execution.steps import SharedArrays, Step
from study.execution.task import Done, Input, Task, next_id, plan_task
from study.execution.turns import current_job, give_way


@dataclass(eq=False)
class Submission:
    """A step under way."""

    step: Step
    whole: bool
    handles: dict[Step, Any] = field(default_factory=dict)
    """Of the step and of those that it needs."""
    borrowed: list[Any] = field(default_factory=list)
    """Those among them that an earlier submission started."""
    job: object = field(default_factory=current_job)


class Executor(ABC):
    """A subclass says what a handle is and where tasks run. Jobs that take turns may share one."""

    def __init__(self, disk: DiskCache | None) -> None:
        self._disk = disk
        self._shared: dict[str, Any] = {}
        self._kept: defaultdict[Any, OrderedDict[str, Any]] = defaultdict(OrderedDict)
        self._unsaved: dict[str, Any] = {}
        self._open: set[Submission] = set()
        self._used: defaultdict[object, set[str]] = defaultdict(set)
        """The keys of the kept steps and shared arrays that each job has needed."""

    @property
    def cores(self) -> int | None:
        """Those of all workers; None if tasks run in this process, as they are submitted."""
        return None

    def join(self) -> None:  # noqa: B027
        """Wait until the workers that are starting can be given tasks."""

    def submit(self, step: Step, *, whole: bool = False) -> Submission:
        """Start `step` and all that it needs. With `whole`, all that is not cached runs as one task."""
        submission = Submission(step, whole)
        self._open.add(submission)
        self._handle(step, submission)
        return submission

    def is_done(self, submission: Submission) -> bool:
        return self._is_done(submission.handles[submission.step])

    def result(self, submission: Submission, *, retry: bool = True) -> Done:
        """Wait for a step. Raises EvaluationFailed if it or a step before it failed.

        A failure is never cached, unless it is a time-out, and one submission's is not held against another.
        """
        give_way(until=lambda: self.is_done(submission))
        done = self._get(submission.handles[submission.step])
        self._open.discard(submission)
        self._save_finished()
        if isinstance(done, Done):
            return done
        if done.timeout is None:
            failed = [h for step, h in submission.handles.items() if step.keep and self._has_failed(h)]
            self._forget(failed)
            was_anothers = any(handle is other for handle in failed for other in submission.borrowed)
            if was_anothers or (retry and done.may_pass):
                again = self.submit(submission.step, whole=submission.whole)
                return self.result(again, retry=retry and was_anothers)
        raise done

    def compute(self, steps: list[Step]) -> list[Any]:
        return [self.result(submission).value for submission in [self.submit(step) for step in steps]]

    def abandon(self, submissions: list[Submission]) -> None:
        """Stop their work, but for what other submissions wait for."""
        self._open.difference_update(submissions)
        wanted = {id(handle) for other in self._open for handle in other.handles.values()}
        unwanted = [h for one in submissions for h in one.handles.values() if id(h) not in wanted]
        unfinished = [handle for handle in unwanted if not self._is_done(handle)]
        for handle in unfinished:
            self._cancel(handle)
        self._forget(unfinished)

    def release(self) -> None:
        """End the running job: free what it and the others did not need. The next may need the rest."""
        job = current_job()
        self.abandon([submission for submission in self._open if submission.job is job])
        wanted = set[str]().union(*self._used.values())
        self._used.pop(job, None)
        for kept in (self._shared, *self._kept.values()):
            for key in kept.keys() - wanted:
                del kept[key]

    def _has_failed(self, handle: Any) -> bool:
        return self._is_done(handle) and not isinstance(self._get(handle), Done)

    def _forget(self, handles: list[Any]) -> None:
        gone = set(map(id, handles))
        for kept in (*self._kept.values(), self._unsaved):
            for key in [key for key, handle in kept.items() if id(handle) in gone]:
                del kept[key]

    def _save_finished(self) -> None:
        for key, handle in list(self._unsaved.items()):
            if self._disk and self._is_done(handle):
                del self._unsaved[key]
                if isinstance(done := self._get(handle), Done):
                    self._disk.save(key, done)

    def _handle(self, node: Input, submission: Submission) -> Any:
        if not isinstance(node, Step) or node.keep:
            self._used[submission.job].add(node.key)
        if not isinstance(node, Step):
            if node.key not in self._shared:
                self._shared[node.key] = self._put(
                    Done(node.arrays if isinstance(node, SharedArrays) else node)
                )
            return self._shared[node.key]
        if node.passing:
            handle, submission.handles[node] = self._call_passing(*self._planned(node, submission))
            return handle
        if node not in submission.handles:
            submission.handles[node] = (self._recall if node.keep else self._start)(node, submission)
        return submission.handles[node]

    def _recall(self, step: Step, submission: Submission) -> Any:
        kept = self._kept[step.function, step.costly]
        if step.key not in kept:
            handle = self._start(step, submission)
            kept[step.key] = self._set_aside(handle) if step.costly else handle
        elif not any(kept[step.key] is own for own in submission.handles.values()):
            submission.borrowed.append(kept[step.key])
        kept.move_to_end(step.key)
        while len(kept) > step.keep * len(self._used):
            kept.popitem(last=False)
        return kept[step.key]

    def _start(self, step: Step, submission: Submission) -> Any:
        if self._disk and step.durable and (saved := self._disk.load(step.key)):
            return self._put(saved)
        handle = self._call(*self._planned(step, submission))
        if self._disk and step.durable:
            self._unsaved[step.key] = handle
        return handle

    def _planned(self, step: Step, submission: Submission) -> tuple[Task, list[Any]]:
        task, inputs = plan_task(step, whole=submission.whole and step is submission.step)
        handles = [self._handle(node, submission) for node in inputs]
        task.id = next_id()
        return task, handles

    def _set_aside(self, handle: Any) -> Any:
        """A handle to the same result that need not occupy memory. Ray spills its own to disk."""
        return handle

    @abstractmethod
    def _call_passing(self, task: Task, inputs: list[Any]) -> tuple[Any, Any]:
        """The handle, and another that can cancel the task but does not hold its result."""

    @abstractmethod
    def _put(self, value: Done | EvaluationFailed) -> Any: ...

    @abstractmethod
    def _call(self, task: Task, inputs: list[Any]) -> Any: ...

    @abstractmethod
    def _get(self, handle: Any) -> Done | EvaluationFailed: ...

    @abstractmethod
    def _is_done(self, handle: Any) -> bool: ...

    @abstractmethod
    def _cancel(self, handle: Any) -> None: ...
