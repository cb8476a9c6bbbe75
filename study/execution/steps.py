"""A computation as a graph of steps, each known by its function and what it reads."""

import hashlib
import sys
from abc import ABC, abstractmethod
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from study.components.base import Component
from study.components.user_code import source_digest
from study.errors import EvaluationFailed
from study.execution.disk_cache import DiskCache

FOREVER = sys.maxsize


class SharedArrays:
    """Arrays that steps share. They reach the workers once."""

    def __init__(self, **arrays: np.ndarray) -> None:
        self.arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        digest = hashlib.sha1()
        for name, array in self.arrays.items():
            digest.update(f"{name}{array.shape}{array.dtype}".encode())
            digest.update(array.data)
        self.key = digest.hexdigest()


class Step:
    """`function(*arguments)`, where an argument that is a Step or SharedArrays stands for its value.

    `keep` is how many results of this function stay in memory; `durable` ones also go to disk.
    """

    def __init__(
        self, function: Callable[..., Any], *arguments: Any, keep: int = 0, durable: bool = False
    ) -> None:
        self.function, self.arguments, self.keep, self.durable = function, arguments, keep, durable

    @cached_property
    def key(self) -> str:
        parts = [self.function.__qualname__, *map(_identity, self.arguments)]
        return hashlib.sha1("\n".join(parts).encode()).hexdigest()


def fused(step: Step) -> Step:
    """`step` and its uncached forerunners as a single call, for work that is quicker than handing it out."""
    inputs: dict[int, Step | SharedArrays] = {}
    calls: dict[int, tuple[Callable[..., Any], list[Any]]] = {}

    def visit(node: Any) -> Any:
        if not isinstance(node, Step | SharedArrays):
            return node
        if isinstance(node, SharedArrays) or node.keep:
            inputs[id(node)] = node
        elif id(node) not in calls:
            calls[id(node)] = node.function, [visit(argument) for argument in node.arguments]
        return _Slot(id(node))

    visit(step)
    return Step(_call_in_turn, calls, list(inputs), *inputs.values())


class _Slot(int):
    """Stands for an input or an earlier call's result."""


def _call_in_turn(
    calls: dict[int, tuple[Callable[..., Any], list[Any]]], slots: list[int], *inputs: Any
) -> Any:
    values = dict(zip(slots, inputs, strict=True))
    for slot, (function, arguments) in calls.items():
        values[slot] = function(*(values[item] if isinstance(item, _Slot) else item for item in arguments))
    return values[slot]


def _identity(argument: Any) -> str:
    if isinstance(argument, Step | SharedArrays):
        return argument.key
    if isinstance(argument, Component):
        kind = type(argument)
        return f"{kind.__module__}:{kind.__qualname__}{source_digest(argument)}{argument.__dict__!r}"
    return repr(argument)


class Executor(ABC):
    """Runs steps, and each cached step once. A subclass says what a handle is and where calls happen."""

    def __init__(self, disk: DiskCache | None) -> None:
        self._disk = disk
        self._given: dict[str, Any] = {}
        self._kept: defaultdict[Any, OrderedDict[str, Any]] = defaultdict(OrderedDict)
        self._unsaved: dict[str, Any] = {}
        self._open: dict[int, list[Any]] = {}

    def submit(self, step: Step, started: dict[Step, Any] | None = None) -> Any:
        """Start `step` and all that it needs but has not been `started`; returns a handle for `result`."""
        started = {} if started is None else started
        handle = self._handle(step, started)
        self._open[id(handle)] = list(started.values())
        return handle

    def abandon(self) -> None:
        """Stop all work whose result has not been asked for."""
        for handle in chain.from_iterable(self._open.values()):
            if not self._is_done(handle):
                self._cancel(handle)
                for kept in (*self._kept.values(), self._unsaved):
                    for key in [key for key, other in kept.items() if other is handle]:
                        del kept[key]
        self._open.clear()

    def result(self, handle: Any) -> Any:
        """Wait for a step. Raises EvaluationFailed if it or a step before it failed."""
        self._open.pop(id(handle), None)
        value = self._get(handle)
        for key, unsaved in list(self._unsaved.items()):
            if self._disk and self._is_done(unsaved):
                del self._unsaved[key]
                with suppress(EvaluationFailed):
                    self._disk.save(key, self._get(unsaved))
        return value

    def compute(self, steps: list[Step]) -> list[Any]:
        started: dict[Step, Any] = {}
        return [self.result(handle) for handle in [self.submit(step, started) for step in steps]]

    def _handle(self, node: Any, started: dict[Step, Any]) -> Any:
        if isinstance(node, SharedArrays):
            if node.key not in self._given:
                self._given[node.key] = self._put(node.arrays)
            return self._given[node.key]
        if not isinstance(node, Step):
            return node
        if node not in started:
            started[node] = self._recall(node, started) if node.keep else self._start(node, started)
        return started[node]

    def _recall(self, step: Step, started: dict[Step, Any]) -> Any:
        kept = self._kept[step.function]
        if step.key not in kept:
            kept[step.key] = self._start(step, started)
        kept.move_to_end(step.key)
        while len(kept) > step.keep:
            kept.popitem(last=False)
        return kept[step.key]

    def _start(self, step: Step, started: dict[Step, Any]) -> Any:
        if step.durable and self._disk and (saved := self._disk.load(step.key)) is not None:
            return self._put(saved)
        handle = self._call(step.function, [self._handle(argument, started) for argument in step.arguments])
        if step.durable and self._disk:
            self._unsaved[step.key] = handle
        return handle

    @abstractmethod
    def _put(self, value: Any) -> Any: ...

    @abstractmethod
    def _call(self, function: Callable[..., Any], arguments: list[Any]) -> Any: ...

    @abstractmethod
    def _get(self, handle: Any) -> Any: ...

    @abstractmethod
    def _is_done(self, handle: Any) -> bool: ...

    @abstractmethod
    def _cancel(self, handle: Any) -> None: ...
