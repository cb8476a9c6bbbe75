"""A computation as a graph of steps, each known by its function and what it reads."""

import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from study.components.base import Component, identity, origin_of
from study.components.fingerprint import fingerprint

FOREVER = sys.maxsize


class SharedArrays:
    """Arrays that steps share. They reach each node once."""

    def __init__(self, **arrays: np.ndarray) -> None:
        self.arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        self.key = fingerprint(self.arrays)


class Step:
    """`function(*arguments)`. A Step or SharedArrays among them, also in a list, stands for its value.

    `keep` is how many results of this function stay in memory; `durable` ones also go to disk. A `local`
    step runs within the task of the step that needs it. Its time is counted towards `stage`. If the step
    `unless` gives true, this one gives None without running.

    `costly` results are dicts of arrays that are kept apart from the function's others, and on disk if
    memory is short. A `passing` one is read by a single step, and freed as soon as that has ended.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        keep: int = 0,
        durable: bool = False,
        costly: bool = False,
        passing: bool = False,
        local: bool = False,
        stage: str | None = None,
        unless: "Step | None" = None,
    ) -> None:
        self.function, self.arguments, self.unless = function, arguments, unless
        self.keep, self.local, self.stage, self._durable = keep, local, stage, durable
        self.costly, self.passing = costly, passing

    @cached_property
    def key(self) -> str:
        return fingerprint([self.function, self.stage, *map(_key, (self.unless, *self.arguments))])

    @property
    def durable(self) -> bool:
        return self._durable and self._is_fully_known

    @cached_property
    def _is_fully_known(self) -> bool:
        """Whether the key covers all that the step reads. Users' code may read anything."""
        return all(
            item._is_fully_known if isinstance(item, Step) else item.cache_on_disk or not origin_of(item).code
            for item in _flat(self.arguments)
            if isinstance(item, Step | Component)
        )


def _flat(arguments: Any) -> Iterator[Any]:
    for argument in arguments:
        yield from _flat(argument) if isinstance(argument, list) else [argument]


def _key(argument: Any) -> Any:
    if isinstance(argument, Step | SharedArrays):
        return "step", argument.key
    if isinstance(argument, Component):
        return "part", identity(argument)
    return list(map(_key, argument)) if isinstance(argument, list) else argument
