"""A sweep, checked from end to end before anything starts."""

import json
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from study.config.axis import Params, spelt_out
from study.config.catalog import build
from study.config.messages import BadKey
from study.config.parameter_name import ParameterName
from study.config.schema import Config
from study.config.space import limits, resolve_space, with_params
from study.evaluation.contenders import RIVALS, Contender
from study.evaluation.face_sets import FaceSets
from study.evaluation.problem import Candidate, Problem
from study.evaluation.provenance import Provenance
from study.search.proposer import Proposer
from study.search.record import StudyRecord
from study.search.revisions import Revision
from study.search.space import Space, random_setting
from study.workflows.objective_checks import checked_objective, picture_metrics, with_objective_metrics
from study.workflows.starts import first_starts, revised_starts

HOPELESS_AFTER = 10
"""Failures without a single success after which a sweep gives up."""
HOPELESS_DRAWS = 500
"""Infeasible random settings after which a sweep is refused."""


class Plan:
    def __init__(self, config: Config, sets: FaceSets | None = None) -> None:
        config = with_objective_metrics(with_params(config, {}).model_copy(update={"tuned": None}))
        self.problem = Problem(config, tuning=True, sets=sets)
        self.objective = checked_objective(self.problem)
        self.axes = resolve_space(config, self.problem.setting)
        if not self.axes:
            raise BadKey("search.space", "there is nothing to search; `fsr run` scores one configuration")
        search = config.search.model_copy(update={"space": spelt_out(self.axes)})
        self.config = self.problem.candidate().config.model_copy(update={"search": search})
        self._candidate = lru_cache(maxsize=256)(self._new_candidate)
        self.space = Space(
            self.axes, self.is_feasible, self._ignores_method if self._may_ignore_method() else None
        )
        self.starts = first_starts(self)
        self.revisions: list[Revision] = []
        try:
            self.feasible_candidate(self.starts[0])
        except BadKey:  # a search may leave an infeasible start behind
            rng = np.random.default_rng(config.search_seed)
            if not any(self.is_feasible(random_setting(self.axes, rng)) for _ in range(HOPELESS_DRAWS)):
                raise

    def take_up(self, record: StudyRecord, revisions: list[Revision]) -> None:
        """Go on with a stored study: under its concurrency, and from its latest revision."""
        search = self.config.search.model_copy(update={"concurrency": record.config["search"]["concurrency"]})
        self.config, self.revisions = self.config.model_copy(update={"search": search}), revisions
        self._candidate.cache_clear()
        if revisions:
            self.starts = revised_starts(self, record, revisions[-1])

    def proposer(self) -> Proposer:
        return Proposer(self.space, self.config.search, self.objective, self.config.search_seed, self.starts)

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

    def _may_ignore_method(self) -> bool:
        """Recognition from the camera's frames does, unless the search also goes by the method's pictures."""
        enrolled = [self.config.recognizer["train_on"]]
        enrolled += [one for axis in self.axes if axis.key == "recognizer.train_on" for one in axis.ends]
        is_searched = any(axis.section == "method" for axis in self.axes)
        by_pictures = picture_metrics(self.problem) & set(self.objective.reads)
        return "camera" in enrolled and is_searched and not by_pictures

    def _ignores_method(self, params: Params) -> bool:
        with suppress(BadKey):
            recognizer = with_params(self.config, params).recognizer
            return build("recognizer", recognizer, self.config.loader).train_on == "camera"
        return False

    def nearest(self, params: Params) -> Params:
        """The setting of the space that is closest to `params`. What they leave out is untuned."""
        names = {key: value for key, value in params.items() if key.endswith(".name")}
        config, found = self.candidate(names).config, dict[str, Any]()
        for axis in self.axes:
            if axis.is_for(found):
                value = params.get(axis.key, getattr(config, axis.section).get(axis.parameter))
                found[axis.key] = axis.nearest(value)
        return found

    def located(self, params: Params) -> Params | None:
        """An earlier trial as a setting of today's space; None if a revision has left it outside."""
        if not self.revisions:
            return self.space.reduced(params)
        with suppress(BadKey):
            found = self.space.reduced(self.nearest(params))
            if self.candidate(found).config == self.candidate(self.space.reduced(params)).config:
                return found
        return None

    def rivals(self, record: StudyRecord) -> tuple[dict[str, Contender], str | None]:
        """Those of RIVALS that can work and differ, and which of them is the winner's pipeline untuned."""
        assert record.best
        winner = record.best.params
        named = {key: ParameterName.parse(key) for key in winner}
        names = {key: value for key, value in winner.items() if named[key].parameter == "name"}
        recognizer = {key: value for key, value in winner.items() if named[key].section == "recognizer"}
        untuned = self.space.reduced(self.nearest(names)) if self.located(winner) is not None else names
        wanted = {"defaults": names | recognizer, "start": record.trials[0].params, "untuned": untuned}
        if self.space.ignores_method and self._ignores_method(winner):
            del wanted["defaults"]  # which would be the winner itself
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
        for name, trial in record.super_resolution_leaders.items():
            if trial is not record.best:
                rivals[name] = Contender(*RIVALS[name], self.candidate(trial.params))
        return {name: rivals[name] for name in RIVALS if name in rivals}, same

    @cached_property
    def _limits(self) -> dict[str, dict[str, float]]:
        numeric = (axis for axis in self.axes if axis.owner and axis.is_numeric)
        return {axis.name: limits(self.config, axis, self.problem.setting) for axis in numeric}

    def definition(self) -> dict[str, Any]:
        """What the store keeps of the plan."""
        return {
            "config": self.config.dump(),
            "checksum": self.problem.sets.checksum,
            "split": self.problem.splits.digest,
            "metrics": [asdict(metric.describe()) for metric in self.problem.metrics],
            "provenance": asdict(Provenance.of(self.config.loader)),
            "limits": self._limits,
            "revisions": self.revisions,
        }
