"""Choosing each trial's setting, so that a parallel search repeats exactly.

Trial n is asked for when a fixed set of earlier trials has been told (see `window`), by a sampler seeded
with n. A proposal therefore depends neither on the number of workers nor on which trial ends first, and a
resumed study only has to enter and tell its trials in the same order.
"""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from study.config.axis import Params
from study.config.schema import SearchOptions
from study.search.grid import Grid, setting_count
from study.search.objective import Objective
from study.search.sampling import OptunaSampling
from study.search.space import Space, random_setting, setting_key
from study.search.trial import Trial

GUIDED_DRAWS, REDRAWS = 10, 50
"""A draw that is infeasible or a repeat is made again: first by the sampler, and then at random."""
MOST_LISTED = 100_000
"""The largest finite space that is gone through for its last untried settings."""
FIRST_WINDOW, WINDOW_GROWTH, LARGEST_WINDOW = 8, 4, 1024


def window(number: int, concurrency: int | str) -> int:
    """Trial `number` is asked for once all trials up to `number - window` have been told."""
    if isinstance(concurrency, int):
        return concurrency
    return min(max(FIRST_WINDOW, number // WINDOW_GROWTH), LARGEST_WINDOW)


class Proposer:
    """First the `starts`, then each contestant's minimum, then the sampler's draws. None comes twice."""

    def __init__(
        self, space: Space, options: SearchOptions, objective: Objective, seed: int, starts: list[Params]
    ) -> None:
        self._space, self._options, self._seed, self._starts = space, options, seed, starts
        self._is_grid = options.sampler == "grid"
        self._sampling = _sampling(space, options.sampler, objective)
        self._seen: set[Hashable] = set()
        self._budgets = Counter[tuple[str, Any]]()
        self._grid = None
        if self._is_grid or setting_count(space.axes) <= MOST_LISTED:
            self._grid = Grid(space.axes, complete=not self._is_grid)
        self._listed = self._all_settings()

    def untried(self, tried: Iterable[Params], most: int) -> int:
        """How many settings are left after those `tried`, counted up to `most`."""
        if not self._grid:
            return most
        seen, left = set(map(setting_key, tried)), 0
        for key in map(setting_key, chain(self._starts, self._all_settings())):
            if left >= most:
                break
            left += key not in seen
            seen.add(key)
        return left

    def ask(self, number: int) -> Params | None:
        """The setting of a new trial; None if none is left."""
        params = next(filter(self._is_new, self._starts), None)
        if params is None:
            params = next(filter(self._is_new, self._listed), None) if self._is_grid else self._choose(number)
        if params is not None:
            self.enter(number, params)
        return params

    def enter(self, number: int, params: Params) -> None:
        """Take note of a running trial. This is all that a resumed study does with its earlier ones."""
        self._seen.add(setting_key(params))
        self._budgets.update(item for item in params.items() if item[0].endswith(".name"))
        self._sampling.start(number, params)

    def tell(self, trial: Trial) -> None:
        self._sampling.tell(trial)

    def _choose(self, number: int) -> Params | None:
        if owed := self._owed():
            return owed
        infeasible = None
        for params in filter(self._is_new, self._draws(number)):
            if self._space.is_feasible(params):
                return params
            infeasible = params
        return next(filter(self._is_new, self._listed), None) if self._grid else infeasible

    def _is_new(self, params: Params) -> bool:
        return setting_key(params) not in self._seen

    def _draws(self, number: int) -> Iterator[Params]:
        for attempt in range(REDRAWS):
            seed = int(np.random.SeedSequence([self._seed, number, attempt]).generate_state(1)[0])
            if attempt < GUIDED_DRAWS:
                yield self._space.reduced(self._sampling.draw(seed))
            else:
                yield self._space.reduced(random_setting(self._space.axes, np.random.default_rng(seed)))

    def _all_settings(self) -> Iterator[Params]:
        """The grid sampler keeps infeasible points, which then fail with their reason."""
        settings = map(self._space.reduced, self._grid or ())
        return settings if self._is_grid else filter(self._space.is_feasible, settings)

    def _owed(self) -> Params | None:
        """A setting for the contestant that is furthest below `search.minimum`, if any is."""
        for contestant in sorted(self._reserves, key=self._budgets.__getitem__):
            if self._budgets[contestant] >= self._options.minimum:
                break
            if params := next(filter(self._is_new, self._reserves[contestant]), None):
                return params
        return None

    @cached_property
    def _reserves(self) -> dict[tuple[str, Any], list[Params]]:
        """Random feasible settings of each contestant, enough for its minimum if it has that many."""
        contests = [axis for axis in self._space.axes if axis.owner is None and len(axis.ends) > 1]
        contestants = [(axis.key, name) for axis in contests for name in axis.ends]
        return {
            one: list(islice(self._settings_of(*one, place), self._options.minimum))
            for place, one in enumerate(contestants)
        }

    def _settings_of(self, key: str, name: str, stream: int) -> Iterator[Params]:
        rng, drawn = np.random.default_rng([self._seed, stream]), set()
        for _ in range(GUIDED_DRAWS * self._options.minimum):
            params = self._space.reduced(random_setting(self._space.axes, rng, {key: name}))
            if key in params and setting_key(params) not in drawn:
                drawn.add(setting_key(params))
                if self._space.is_feasible(params):
                    yield params


def _sampling(space: Space, sampler: str, objective: Objective) -> Any:
    if sampler == "cmaes":
        from study.search.evolution import Evolution  # its library loads scipy.stats, which is slow

        return Evolution(space.axes, objective)
    return OptunaSampling(space.axes, objective, learns=sampler == "tpe", is_ragged=space.is_ragged)
