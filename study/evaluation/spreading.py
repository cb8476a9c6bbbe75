"""Spreading a slow trial's shards over idle cores, a few people to each."""

from study.components.base import origin_of
from study.components.resources import Resources
from study.evaluation.evaluation import Evaluation
from study.evaluation.problem import Candidate
from study.evaluation.shards import ProbeSet
from study.execution.task import demand_of

SLOW = 0.5
"""Seconds of a method on one shard from which further tasks are worth their cost."""


class Spreading:
    """Decides into how many pieces a trial's shards are cut, by how long its method took last."""

    def __init__(self, probes: ProbeSet) -> None:
        self._shards = len(probes.shards)
        self._is_slow: dict[type, bool] = {}

    def pieces(self, candidate: Candidate, cores: int | None, trials: int) -> int:
        """`trials` share the cores. A user's method counts as slow until it has been timed."""
        method = candidate.method
        is_slow = self._is_slow.get(type(method), bool(origin_of(method).code))
        count = cores // (trials * self._shards) if cores and is_slow else 1
        return count if count > 1 and demand_of(method) == Resources() else 1

    def note(self, candidate: Candidate, evaluation: Evaluation) -> None:
        seconds = evaluation.seconds["reconstruct"]
        self._is_slow[type(candidate.method)] = seconds / self._shards > SLOW
