"""A sweep, checked from end to end before anything starts."""

import json
from contextlib import suppress
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from study.config.axis import spelt_out
from study.config.messages import BadKey
from study.config.parameter_name import ParameterName
from study.config.schema import Config
from study.config.space import resolve_space, with_params
from study.evaluation.contenders import RIVALS, Contender
from study.evaluation.face_sets import FaceSets
from study.evaluation.problem import Candidate, Problem
from study.evaluation.provenance import Provenance
from study.search.grid import Grid
from study.search.objective import Objective
from study.search.proposer import Proposer

HOPELESS_AFTER = 10
"""Failures without a single success after which a sweep gives up."""

Params = dict[str, Any]


class Plan:
    def __init__(self, config: Config, sets: FaceSets | None = None) -> None:
        config = with_params(config, {}).model_copy(update={"tuned": None})
        self.problem = Problem(config, tuning=True, sets=sets)
        self.objective = Objective()
        self.axes = resolve_space(config, self.problem.setting)
        if not self.axes:
            raise BadKey("search.space", "there is nothing to search; `fsr run` scores one configuration")
        search = config.search.model_copy(update={"space": spelt_out(self.axes)})
        self.config = self.problem.candidate().config.model_copy(update={"search": search})
        self._candidate = lru_cache(maxsize=256)(self._new_candidate)
        self.starts = self._starts()
        """The first trials: the config's own values, then each other contestant untuned."""
        try:
            self.feasible_candidate(self.starts[0])
        except BadKey:  # a search may leave an infeasible start behind
            blind = search.model_copy(update={"sampler": "random"})
            proposer = Proposer(self.axes, blind, self.objective, config.seed, [], self.is_feasible)
            if not any(self.is_feasible(proposer.ask(number)) for number in range(HOPELESS_AFTER)):
                raise

    def candidate(self, params: Params) -> Candidate:
        """Built once, for the proposer, the pipeline and the log."""
        return self._candidate(json.dumps(params, sort_keys=True))

    def _new_candidate(self, params: str) -> Candidate:
        return self.problem.candidate(with_params(self.config, json.loads(params)))

    def feasible_candidate(self, params: Params) -> Candidate:
        """Raises BadKey if the parameters cannot work together."""
        return self.problem.check(self.candidate(params))

    def is_feasible(self, params: Params) -> bool:
        try:
            self.feasible_candidate(params)
        except BadKey:
            return False
        return True

    def rivals(self, winner: Params) -> tuple[dict[str, Contender], str | None]:
        """Those of RIVALS that can work and differ, and which of them is the winner's pipeline untuned."""
        named = {key: ParameterName.parse(key) for key in winner}
        names = {key: value for key, value in winner.items() if named[key].parameter == "name"}
        recognizer = {key: value for key, value in winner.items() if named[key].section == "recognizer"}
        wanted = {"defaults": names | recognizer, "start": self.starts[0], "untuned": self._untuned(names)}
        rivals: dict[str, Contender] = {}
        same = None
        for name, params in wanted.items():
            same = None
            with suppress(BadKey):
                candidate = self.feasible_candidate(params)
                same = next(
                    (n for n, one in rivals.items() if one.candidate.config == candidate.config), name
                )
                rivals.setdefault(same, Contender(*RIVALS[name], candidate))
        return {name: rivals[name] for name in RIVALS if name in rivals}, same

    def _starts(self) -> list[Params]:
        contests = [axis for axis in self.axes if axis.owner is None]
        own = {axis.key: axis.nearest(getattr(self.config, axis.section)["name"]) for axis in contests}
        others = [own | {axis.key: name} for axis in contests for name in axis.ends if name != own[axis.key]]
        starts = [self._untuned(names) for names in (own, *others)]
        if self.config.search.sampler == "grid":
            return list(map(Grid(self.axes, starts).point, range(len(starts))))
        return starts

    def _untuned(self, names: Params) -> Params:
        config = self.candidate(names).config
        active = (axis for axis in self.axes if axis.applies(names))
        return {axis.key: axis.nearest(getattr(config, axis.section)[axis.parameter]) for axis in active}

    def definition(self) -> dict[str, Any]:
        """What the store keeps of the plan."""
        return {
            "config": self.config.dump(),
            "checksum": self.problem.sets.checksum,
            "split": self.problem.splits.digest,
            "metrics": [asdict(metric.describe()) for metric in self.problem.metrics],
            "provenance": asdict(Provenance.of(self.config.loader)),
        }
