"""CMA-ES that learns from every trial, however many are running.

Optuna's sampler learns only from the first trials of each generation, and so hardly at all when more
trials run at once than a generation has.
"""

from collections import deque

import numpy as np
from cmaes import CMA

from study.components.domain import Range
from study.config.axis import Axis, Params
from study.search.objective import Objective
from study.search.space import random_setting
from study.search.trial import Trial

SIGMA = 1 / 6
"""The first step size, as a share of each range."""


class Evolution:
    """Evolves the ranges that all trials share, scaled to a unit cube. Other axes are drawn at random."""

    def __init__(self, axes: list[Axis], objective: Objective) -> None:
        self._axes, self._objective = axes, objective
        self._evolved = [
            axis
            for axis in axes
            if isinstance(axis.domain, Range) and axis.domain.low < axis.domain.high and not axis.contested
        ]
        size = max(len(self._evolved), 2)  # the least that CMA takes; spare coordinates are ignored
        self._cma = CMA(np.full(size, 0.5), SIGMA, np.tile([0.0, 1.0], (size, 1)), 10 * size)
        self._running: dict[int, Params] = {}
        self._recent: deque[tuple[np.ndarray, float]] = deque()
        self._told = 0

    def draw(self, seed: int) -> Params:
        self._cma.reseed_rng(seed)
        evolved = {axis.key: axis.at(x) for axis, x in zip(self._evolved, self._cma.ask(), strict=False)}
        return random_setting(self._axes, np.random.default_rng(seed)) | evolved

    def start(self, number: int, params: Params) -> None:
        self._running[number] = params

    def tell(self, trial: Trial) -> None:
        """After each generation's worth of trials, update from the best of the latest.

        These reach back as far as there are trials running, so a serial search is plain CMA-ES.
        """
        params, size = self._running.pop(trial.number, None), self._cma.population_size
        if params is None or trial.state == "failed":
            return
        point = np.random.default_rng(trial.number).uniform(size=self._cma.dim)
        for place, axis in enumerate(self._evolved):
            if axis.key in params:
                point[place] = axis.share(params[axis.key])
        self._recent.append((point, -self._objective.as_number(trial.metrics)))
        while len(self._recent) > size + len(self._running):
            self._recent.popleft()
        self._told += 1
        if self._told % size == 0:
            self._cma.tell(sorted(self._recent, key=lambda solution: solution[1])[:size])
