"""Optuna's TPE and random samplers, with each draw decided by its seed and the trials so far."""

import heapq
import warnings
from collections.abc import Container
from typing import Any

import optuna
from optuna import samplers
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from study.config.axis import Axis, Params
from study.search.objective import Objective, beats
from study.search.quiet import quieten_optuna
from study.search.translation import distribution, frozen, stepless
from study.search.trial import Trial

BEST, LATEST, RUNNING = 50, 150, 8
"""TPE models this many of the best and of the latest trials, so that asking never slows down. It also keeps
away from this many running ones; more would drive it from the best region."""
TIE_BREAK = 1e-7
"""The margin's weight in what the sampler is told."""


class _BoundedHistory(optuna.storages.InMemoryStorage):
    def __init__(self) -> None:
        super().__init__()
        self.front: list[FrozenTrial] = []
        """With several objectives: the trials that are modelled as the best."""

    def get_all_trials(
        self, study_id: int, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[FrozenTrial]:
        trials = super().get_all_trials(study_id, deepcopy, states)
        told = [trial for trial in trials if trial.state == TrialState.COMPLETE]
        running = [trial for trial in trials if trial.state == TrialState.RUNNING]
        best = self.front[:: len(self.front) // BEST + 1] if told else []
        best = best or heapq.nlargest(BEST, told[:-LATEST], key=_standing)
        kept = {trial.number: trial for trial in (*best, *told[-LATEST:], *running[-RUNNING:])}
        return [kept[number] for number in sorted(kept)]

    def note_front(self, trial: FrozenTrial) -> None:
        if not (_violation(trial) or any(beats(other.values, trial.values) for other in self.front)):
            self.front = [other for other in self.front if not beats(trial.values, other.values)] + [trial]


def _violation(trial: FrozenTrial) -> float:
    return sum(trial.constraints.values())


def _standing(trial: FrozenTrial) -> tuple[float, float]:
    return -_violation(trial), trial.values[0]


class _KnownSpaceTPE(samplers.TPESampler):
    """Each draw has a new sampler, which would otherwise work the space out from all trials again."""

    def __init__(self, seed: int, space: dict[str, BaseDistribution]) -> None:
        super().__init__(seed=seed, multivariate=True)
        self._known = {name: kind for name, kind in space.items() if not kind.single()}

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._known


class OptunaSampling:
    """TPE if it `learns`, else random. `is_ragged` says that trials differ in which axes they have."""

    def __init__(self, axes: list[Axis], objective: Objective, *, learns: bool, is_ragged: bool) -> None:
        self._axes, self._objective, self._learns, self._is_ragged = axes, objective, learns, is_ragged
        self._modelled = list(map(stepless, axes)) if learns else axes
        self._distributions = {axis.name: distribution(axis) for axis in self._modelled}
        quieten_optuna()
        self._storage, self._running = _BoundedHistory(), dict[int, int]()
        self._study = optuna.create_study(
            storage=self._storage, directions=["maximize"] * len(objective.metrics)
        )

    def draw(self, seed: int) -> Params:
        params: Params = {}
        with warnings.catch_warnings(action="ignore"):
            self._study.sampler = self._sampler(seed)
            drawn = self._study.ask()
            for axis in self._axes:
                if axis.is_for(params):
                    value = _suggest(drawn, axis.name, self._distributions[axis.name])
                    params[axis.key] = axis.nearest(value)
        # Discard the draw: it carries private notes of the sampler's, which a resumed study would lack.
        self._storage.set_trial_state_values(drawn.number, TrialState.FAIL)
        return params

    def start(self, number: int, params: Params) -> None:
        if self._learns:
            running = frozen(self._modelled, params, TrialState.RUNNING)
            self._running[number] = self._storage.create_new_trial(0, running)

    def tell(self, trial: Trial) -> None:
        """A pruned trial counts with the rate that it had reached."""
        if (own := self._running.pop(trial.number, None)) is None:
            return
        if trial.state == "failed":
            self._storage.set_trial_state_values(own, TrialState.FAIL)
            return
        if self._objective.constraints:
            optuna.Trial(self._study, own).set_constraint("all", self._objective.violation(trial.metrics))
        values = self._objective.nudged(trial.metrics, TIE_BREAK)
        self._storage.set_trial_state_values(own, TrialState.COMPLETE, values)
        if len(values) > 1:
            self._storage.note_front(self._storage.get_trial(own))

    def _sampler(self, seed: int) -> samplers.BaseSampler:
        if not self._learns:
            return samplers.RandomSampler(seed)
        if self._is_ragged:
            return samplers.TPESampler(seed=seed, multivariate=True, group=True)
        return _KnownSpaceTPE(seed, self._distributions)


def _suggest(trial: optuna.Trial, name: str, kind: Any) -> Any:
    if isinstance(kind, optuna.distributions.CategoricalDistribution):
        return trial.suggest_categorical(name, kind.choices)
    suggest = (
        trial.suggest_int if isinstance(kind, optuna.distributions.IntDistribution) else trial.suggest_float
    )
    return suggest(name, kind.low, kind.high, step=kind.step, log=kind.log)
