"""What one worker runs at a time: a step, with the steps that run within it."""

import itertools
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from study.components.base import Component, origin_of
from study.components.failures import as_failure
from study.components.packing import pack, unpack
from study.components.resources import Resources
from study.components.snapshot import Snapshot
from study.errors import EvaluationFailed, InputError
from study.execution.guarded import call_guarded
from study.execution.printing import clipped, recording_prints
from study.execution.steps import SharedArrays, Step

Input = Step | SharedArrays | Snapshot
next_id = itertools.count().__next__


@dataclass(frozen=True)
class Done:
    """A value, with what it took to compute, shared steps included. Both dicts are by the task's id."""

    value: Any
    times: dict[int, dict[str, float]] = field(default_factory=dict)
    prints: dict[int, str] = field(default_factory=dict)

    @property
    def seconds(self) -> dict[str, float]:
        """By stage."""
        total: defaultdict[str, float] = defaultdict(float)
        for stage, seconds in (item for times in self.times.values() for item in times.items()):
            total[stage] += seconds
        return dict(total)

    @property
    def printed(self) -> str:
        return clipped("".join(text for _, text in sorted(self.prints.items())))


class _Slot(int):
    """Stands for the value of the task's call with this number, or if negative, of an input."""


_SCRATCH = _Slot(-1)


@dataclass(frozen=True)
class _Call:
    function: Callable[..., Any]
    arguments: list[Any]
    stage: str | None = None
    unless: _Slot | None = None


@dataclass
class Task:
    calls: list[_Call] = field(default_factory=list)
    """The last gives the task's value."""
    has_user_code: bool = False
    resources: Resources = field(default_factory=Resources)
    """Enough for each of its parts, which run in turn."""
    id: int = 0

    def run(self, timeout: float, scratch: Path, *inputs: Done | EvaluationFailed) -> Done | EvaluationFailed:
        """A failure is returned, and handed on by the tasks that needed the value."""
        done = [item for item in inputs if isinstance(item, Done)]
        if len(done) < len(inputs):
            return next(item for item in inputs if isinstance(item, EvaluationFailed))
        values = dict(zip(itertools.count(-1, -1), [scratch, *(item.value for item in done)], strict=False))
        times = {key: value for item in done for key, value in item.times.items()}
        prints = {key: value for item in done for key, value in item.prints.items()}
        times[self.id] = seconds = dict[str, float]()
        printed: list[str] = []
        with recording_prints(printed) if self.has_user_code or self.resources.gpus else nullcontext():
            try:
                value = call_guarded(self._value, timeout, _Slot(len(self.calls) - 1), values, seconds)
            except EvaluationFailed as failure:
                failure.printed = Done(None, times, prints | {self.id: "".join(printed)}).printed
                return failure
        return Done(value, times, prints | ({self.id: clipped("".join(printed))} if printed else {}))

    def _value(self, item: Any, values: dict[int, Any], seconds: dict[str, float]) -> Any:
        if isinstance(item, list):
            return [self._value(each, values, seconds) for each in item]
        if not isinstance(item, _Slot):
            return item
        if item not in values:
            call, values[item] = self.calls[item], None
            if not self._value(call.unless, values, seconds):
                arguments = self._value(call.arguments, values, seconds)
                start = time.perf_counter()
                values[item] = call.function(*arguments)
                if call.stage:
                    seconds[call.stage] = seconds.get(call.stage, 0) + time.perf_counter() - start
        return values[item]


def demand_of(part: Component) -> Resources:
    name = type(part).__name__
    try:
        demand = part.at("load").resources()
    except Exception as error:
        raise InputError(f"the resources of {name} raised {as_failure(error)}") from None
    if not isinstance(demand, Resources):
        raise InputError(f"the resources of {name} should return study.Resources, not {demand!r:.60}")
    return demand


def plan_task(step: Step, *, whole: bool = False) -> tuple[Task, list[Input]]:
    """The task for `step`, and what it must be given. With `whole`, all uncached steps run within it."""
    task, inputs = Task(), list[Input]()
    slots: dict[int, _Slot] = {}
    demands: dict[int, Resources] = {}

    def call(*details: Any) -> _Slot:
        task.calls.append(_Call(*details))
        return _Slot(len(task.calls) - 1)

    def visit(node: Any) -> Any:
        if isinstance(node, list):
            return list(map(visit, node))
        if isinstance(node, Component) and type(node).resources is not Component.resources:
            demands[id(node)] = demand_of(node)
        is_packed = isinstance(node, Component) and (origin_of(node).code or origin_of(node).files)
        if not (is_packed or isinstance(node, Input)):
            return node
        if id(node) not in slots:
            if is_packed:
                packed, snapshots = pack(node)
                task.has_user_code |= bool(origin_of(node).code)
                slots[id(node)] = call(unpack, [packed, _SCRATCH, *visit(snapshots)])
            elif isinstance(node, Step) and (node is step or node.local or (whole and not node.keep)):
                arguments = visit([*node.arguments])
                slots[id(node)] = call(node.function, arguments, node.stage, visit(node.unless))
            else:
                inputs.append(node)
                slots[id(node)] = _Slot(-1 - len(inputs))
        return slots[id(node)]

    visit(step)
    if demands:
        task.resources = Resources.largest(demands.values())
    return task, inputs
