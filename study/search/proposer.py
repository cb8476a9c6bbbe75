"""Optuna's ask and tell, in an order that makes a parallel search repeat exactly.

Trial n is asked for when trials up to n - concurrency have been told and the ones between are
running, by a sampler seeded with n. What is proposed so depends neither on the number of workers
nor on which trial ends first, and a resumed study only has to rebuild that window.
"""

import heapq
import warnings
from collections.abc import Callable, Container
from typing import Any

import numpy as np
import optuna
from optuna import samplers
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from study.config.axis import Axis
from study.config.schema import SearchOptions
from study.search.grid import Grid
from study.search.objective import Objective
from study.search.translation import distribution, frozen, stepless
from study.search.trial import Trial

Params = dict[str, Any]

REDRAWS = 50
"""How often an infeasible proposal is drawn again before its trial is given up."""
BEST, LATEST = 50, 150
"""TPE models this many of the best and of the latest trials, so that asking never slows down."""
TIE_BREAK = 1e-7
"""The margin's weight in what the sampler is told: too small to outweigh one probe."""


class _BoundedHistory(optuna.storages.InMemoryStorage):
    def get_all_trials(
        self, study_id: int, deepcopy: bool = True, states: Container[TrialState] | None = None
    ) -> list[FrozenTrial]:
        trials = super().get_all_trials(study_id, deepcopy, states)
        if len(trials) <= BEST + LATEST:
            return trials
        trials = [trial for trial in trials if trial.state != TrialState.FAIL]
        best = heapq.nlargest(BEST, trials[:-LATEST], key=lambda trial: trial.value or 0)
        return sorted(best, key=lambda trial: trial.number) + trials[-LATEST:]


class _KnownSpaceTPE(samplers.TPESampler):
    """Each draw has a new sampler, which would otherwise work the space out from all trials again."""

    def __init__(self, seed: int, space: dict[str, BaseDistribution]) -> None:
        super().__init__(seed=seed, multivariate=True)
        self._known = {name: kind for name, kind in space.items() if not kind.single()}

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        return self._known


class Proposer:
    """`starts` are the first trials' parameters; `feasible` says whether a draw is worth a trial."""

    def __init__(
        self,
        axes: list[Axis],
        options: SearchOptions,
        objective: Objective,
        seed: int,
        starts: list[Params],
        feasible: Callable[[Params], bool],
    ) -> None:
        self._kind, self._seed, self._starts, self._feasible = options.sampler, seed, starts, feasible
        self._objective = objective
        self._axes, self._modelled = axes, list(map(stepless, axes)) if options.sampler == "tpe" else axes
        self._distributions = {axis.name: distribution(axis) for axis in self._modelled}
        self._grid = Grid(axes, starts) if options.sampler == "grid" else None
        self.limit = min(options.trials, self._grid.size) if self._grid else options.trials
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        storage = _BoundedHistory() if options.sampler == "tpe" else optuna.storages.InMemoryStorage()
        self._study = optuna.create_study(storage=storage, direction="maximize")
        self._storage, self._running = storage, dict[int, int]()

    def ask(self, number: int, known: Params | None = None) -> Params:
        """`known` is what this trial had before an interruption."""
        if self._grid:
            return known or self._grid.point(number)
        if number < len(self._starts):
            return self._enter(number, known or self._starts[number])
        if known and self._kind != "cmaes":  # which keeps state between draws, and must make them again
            return self._enter(number, known)
        for attempt in range(REDRAWS):
            drawn, params = self._draw(number, attempt)
            settled = self._feasible(params) or attempt == REDRAWS - 1
            if settled and self._kind == "cmaes":
                self._running[number] = drawn
                return known or params
            # A draw carries private notes of the sampler's, which a resumed study would lack.
            self._storage.set_trial_state_values(drawn, TrialState.FAIL)
            if settled:
                break
        return self._enter(number, params)

    def tell(self, trial: Trial) -> None:
        """A pruned trial counts with the rate that it had reached."""
        if self._grid:
            return
        own = self._running.pop(trial.number)
        if trial.state == "failed":
            self._storage.set_trial_state_values(own, TrialState.FAIL)
        else:
            merit = self._objective.as_number(trial.metrics, TIE_BREAK)
            self._storage.set_trial_state_values(own, TrialState.COMPLETE, [merit])

    def _enter(self, number: int, params: Params) -> Params:
        self._running[number] = self._storage.create_new_trial(
            0, frozen(self._modelled, params, TrialState.RUNNING)
        )
        return params

    def _draw(self, number: int, attempt: int) -> tuple[int, Params]:
        seed = int(np.random.SeedSequence([self._seed, number, attempt]).generate_state(1)[0])
        params: Params = {}
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self._study.sampler = self._sampler(seed, attempt)
            drawn = self._study.ask()
            for axis in self._axes:
                if axis.applies(params):
                    params[axis.key] = axis.nearest(
                        _suggest(drawn, axis.name, self._distributions[axis.name])
                    )
        return drawn.number, params

    def _sampler(self, seed: int, attempt: int) -> samplers.BaseSampler:
        if self._kind == "random" or attempt >= REDRAWS // 5:
            return samplers.RandomSampler(seed)
        if self._kind == "cmaes":
            return samplers.CmaEsSampler(seed=seed, warn_independent_sampling=False)
        if any(axis.contested for axis in self._axes):
            return samplers.TPESampler(seed=seed, multivariate=True, group=True)
        return _KnownSpaceTPE(seed, self._distributions)


def _suggest(trial: optuna.Trial, name: str, kind: Any) -> Any:
    if isinstance(kind, optuna.distributions.CategoricalDistribution):
        return trial.suggest_categorical(name, kind.choices)
    suggest = (
        trial.suggest_int if isinstance(kind, optuna.distributions.IntDistribution) else trial.suggest_float
    )
    return suggest(name, kind.low, kind.high, step=kind.step, log=kind.log)
