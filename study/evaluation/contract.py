"""What every part promises, tried on a config's own faces through the steps that a study runs."""

import pickle
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from study.components.base import short_name
from study.components.loader import Loader
from study.config.catalog import find
from study.config.messages import BadKey
from study.config.parameter_name import SEARCHABLE
from study.config.schema import Config
from study.config.space import resolve_space, with_params
from study.errors import EvaluationFailed, InputError
from study.evaluation.face_sets import FaceSets, load_face_sets
from study.evaluation.pipeline import Pipeline, View
from study.evaluation.problem import Problem
from study.evaluation.shards import Shard
from study.execution.inline import InlineExecutor
from study.execution.steps import SharedArrays
from study.execution.task import Task
from study.metrics.base import SetMetric

PROBES = 48
TOLERANCE = 1e-3
"""Of the output's largest value: a batch of another size may round differently."""


@dataclass(frozen=True)
class Promise:
    """One thing that `study.check` tried."""

    part: str
    promise: str
    problem: str | None
    """None if it is kept."""


class _Broken(Exception):
    pass


class _LikeAWorker(InlineExecutor):
    """Tasks and their results pass through a pickle, as they do on Ray."""

    def _call(self, task: Task, inputs: list[Any]) -> Any:
        return pickle.loads(pickle.dumps(super()._call(pickle.loads(pickle.dumps(task)), inputs)))


def check_parts(config: Config, only: str | None = None) -> list[Promise]:
    """Every part that the config names, its contestants too, or `only` the one of that name."""
    sets, promises = load_face_sets(config), list[Promise]()
    for section, name in config.part_names:
        if only not in (None, name):
            continue
        own = with_params(config, {f"{section}.name": name} if section in SEARCHABLE else {})
        promises += _PartCheck(own, sets, section, name).promises()
    return promises


class _PartCheck:
    """One part, within the config's pipeline."""

    def __init__(self, config: Config, sets: FaceSets, section: str, name: str) -> None:
        self._config, self._sets, self._section, self._name = config, sets, section, name
        self._problem, self._executor = (
            Problem(config, tuning=False, sets=sets),
            _LikeAWorker(timeout=config.search.timeout),
        )
        split = self._problem.test.splits[0]
        numbers = split.split.probes.numbers
        self._shard_of, self._numbers = split.shard_of, numbers[:: -(-len(numbers) // PROBES)]
        self._shard = split.shard_of(self._numbers)
        self._kind = find(section, name, config.loader)

    def promises(self) -> Iterator[Promise]:
        yield (first := self._try("gives finite output of the right shape and range", self._output))
        if first.problem:
            return
        yield self._try("gives the same output when run again", self._repeats)
        if issubclass(self._kind, SetMetric):  # it has no output for one probe
            return
        yield self._try("gives each probe the same output in any batch", self._ignores_its_batch)
        yield self._try("gives finite output for black and white faces", self._takes_blank_faces)
        if self._section in SEARCHABLE:
            yield from self._searched_parameters()

    def _try(self, promise: str, test: Callable[[], object]) -> Promise:
        try:
            test()
        except (EvaluationFailed, InputError, _Broken) as error:
            return Promise(self._name, promise, str(error))
        return Promise(self._name, promise, None)

    def _output(self, shard: Shard | None = None, config: Config | None = None) -> np.ndarray:
        """What the part adds for each probe."""
        problem, shard = self._problem, shard or self._shard
        pipeline, split, candidate = (
            Pipeline(problem, problem.test),
            problem.test.splits[0],
            problem.checked(config),
        )
        name = short_name(self._kind)
        if issubclass(self._kind, SetMetric):
            (evaluation,) = self._executor.compute([pipeline.evaluate(candidate, with_distances=True)])
            return np.array([figure] if (figure := evaluation.score()[name]) is not None else [])
        if self._section == "camera.degradation":
            return self._executor.compute([pipeline.seen(shard)])[0]["frames"]
        made = pipeline.reconstructed(candidate.method, split, shard)
        if self._section == "method":
            return self._executor.compute([made])[0].faces
        answered = pipeline.answered(
            candidate, pipeline.enrolled(candidate, split), shard, made, View.RECONSTRUCTED
        )
        if self._section == "recognizer":
            return self._executor.compute([answered])[0].distances
        (values,) = self._executor.compute([pipeline.measured(answered, split, View.RECONSTRUCTED)])
        if name not in values:
            raise _Broken("it needs the true faces, which real probes lack")
        return values[name].astype(float)

    def _repeats(self) -> None:
        """From a new import, with nothing cached."""
        first, loader = self._output(), self._config.loader
        config = self._config.model_copy().with_loader(Loader(loader.folder, loader.files))
        if not np.array_equal(first, _PartCheck(config, self._sets, self._section, self._name)._output()):
            raise _Broken("two runs differ; take all randomness from `rng`, or seed it")

    def _ignores_its_batch(self) -> None:
        together = self._output()
        for place in (0, -1):
            alone = self._output(self._shard_of(self._numbers[[place]]))[0]
            if (gap := np.abs(alone - together[place]).max()) > TOLERANCE * np.abs(together).max():
                raise _Broken(
                    f"a probe's output moves by {gap:.3g} when it is alone; use nothing of the other probes"
                )

    def _takes_blank_faces(self) -> None:
        shard = self._shard_of(self._numbers[:1])
        arrays = shard.arrays.arrays
        key = "pixels" if "pixels" in arrays else "recorded"
        for level in (0, 255):
            self._output(
                replace(shard, arrays=SharedArrays(**arrays | {key: np.full_like(arrays[key], level)}))
            )

    def _searched_parameters(self) -> Iterator[Promise]:
        """Its default space, and whatever the config adds."""
        search = self._config.search
        config = self._config.model_copy(
            update={"search": search.model_copy(update={"space": search.space | {self._section: "default"}})}
        )
        for axis in resolve_space(config, self._problem.setting):
            if (axis.section, axis.owner) == (self._section, self._name) and len(set(axis.ends)) > 1:
                promise = f"works at both ends of {axis.parameter}, which changes its output"
                yield self._try(promise, lambda axis=axis: self._matters(axis.key, axis.ends))  # type: ignore[misc]

    def _matters(self, key: str, values: tuple[Any, ...]) -> None:
        outputs = [self._output()]
        for value in values:
            try:
                self._problem.checked(config := with_params(self._config, {key: value}))
            except BadKey:  # its `check` rules this end out
                continue
            outputs.append(self._output(config=config))
        if len(outputs) > 1 and not np.ptp(outputs, axis=0).any():
            raise _Broken(f"{key} has no effect from {values[0]} to {values[-1]}; is it read?")
