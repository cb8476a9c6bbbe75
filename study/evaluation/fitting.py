"""The steps that fit or train a method on the prior's faces."""

from collections.abc import Callable
from functools import cache

from study.components.base import origin_of
from study.evaluation.prior_parts import PriorPart, set_aside
from study.evaluation.problem import Problem
from study.evaluation.shards import ShardedSplit
from study.evaluation.stages import reconstructing, training
from study.evaluation.stages.training import Limits
from study.execution.steps import FOREVER, SharedArrays, Step
from study.methods.base import Method
from study.methods.trained import TrainedMethod

MOST_COSTLY = 256
"""Fits of users' methods that a command keeps, whatever their size."""
MOST_CHECKPOINTS = 50
"""A longer training runs several epochs in each of its tasks."""


class Fitting:
    """`capture` gives the step that films a shard. `keep` is how many fits of built-in methods are kept."""

    def __init__(
        self, problem: Problem, first: ShardedSplit, capture: Callable[[SharedArrays], Step], keep: int
    ) -> None:
        self._problem, self._first, self._capture, self._keep = problem, first, capture, keep
        self._parts, self._filmed = cache(self._new_parts), cache(self._new_filmed)
        self._first_of = cache(PriorPart.first)

    def prior(self, method: Method, split: ShardedSplit, limits: Limits = ()) -> Step:
        if isinstance(method, TrainedMethod):
            return Step(training.prior_of, self.trained(method, split, limits), local=True)
        return self._fit(method, split.training)

    def unseen(
        self, method: Method, split: ShardedSplit, limits: Limits, most: int
    ) -> tuple[PriorPart, Step]:
        """Some of the prior's faces, and a prior that was fitted without their people.

        A method rebuilds its own training faces better than it does probes, which would mislead `adapt`.
        """
        if isinstance(method, TrainedMethod):
            return self._first_of(self._held_out(method, split)[1], most), self.prior(method, split, limits)
        rest, aside = self._parts(split, most)
        return aside, self._fit(method, split.training if type(method).fit is Method.fit else rest.stills)

    def trained(self, method: TrainedMethod, split: ShardedSplit, limits: Limits = ()) -> Step:
        """Gives the weights with their curves.

        `limits` may stop the first split's fit. Any other then waits for that, and is skipped if it stops.
        """
        plain = self._training(method, split, (), False)
        if not limits or plain.key in self._problem.trained:
            return self._problem.trained.get(plain.key, plain)
        first = self._training(method, self._first, limits, False)
        if split.training.key == self._first.training.key:
            return first
        return self._training(method, split, (), Step(training.is_stopped, first, local=True))

    def note_unstopped(self, method: TrainedMethod, split: ShardedSplit, limits: Limits) -> None:
        """Say that `limits` did not stop this fit. It then also serves where it is wanted without them."""
        plain = self._training(method, split, (), False)
        self._problem.trained[plain.key] = self.trained(method, split, limits)

    def _fit(self, method: Method, faces: SharedArrays) -> Step:
        arguments = method.at("fit"), faces, self._problem.camera, self._problem.config.seed
        costly = bool(origin_of(method).code)
        keep = MOST_COSTLY if costly else self._keep
        return Step(reconstructing.fit_prior, *arguments, keep=keep, costly=costly, durable=True, stage="fit")

    def _training(
        self, method: TrainedMethod, split: ShardedSplit, limits: Limits, is_needless: Step | bool
    ) -> Step:
        early, progress = method.at("fit"), None
        faces = list(map(self._filmed, self._held_out(method, split)))
        fixed = faces, self._problem.camera, self._problem.config.seed
        epochs, each = range(1, method.epochs + 1), -(-method.epochs // MOST_CHECKPOINTS)
        for start in range(0, len(epochs), each):
            arguments = early, progress, *fixed, epochs[start : start + each], limits, is_needless
            progress = Step(training.train, *arguments, passing=True, stage="fit")
        return Step(
            training.finish, early, progress, keep=MOST_COSTLY, costly=True, durable=True, stage="fit"
        )

    def _held_out(self, method: TrainedMethod, split: ShardedSplit) -> tuple[PriorPart, PriorPart]:
        return self._parts(split, max(round(method.held_out * len(split.split.prior)), 2))

    def _new_parts(self, split: ShardedSplit, count: int) -> tuple[PriorPart, PriorPart]:
        return set_aside(split.split.prior, count, self._problem.sharder)

    def _new_filmed(self, part: PriorPart) -> Step:
        shards = [shard.arrays for shard in part.shards]
        return Step(
            training.filmed_faces, shards, list(map(self._capture, shards)), part.people, keep=FOREVER
        )
