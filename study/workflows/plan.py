"""A sweep, checked from end to end before anything starts."""

from contextlib import suppress
from typing import Any

from study.components.user_code import sources_of
from study.config.catalog import find
from study.config.messages import BadKey
from study.config.schema import Config, flatten
from study.config.space import resolve_space, spelt_out, with_params
from study.data.faces import Faces
from study.errors import InputError
from study.evaluation.problem import Candidate, Problem
from study.search.grid import Grid
from study.search.proposer import Proposer
from study.search.store import StudyRecord

FREE = ("data.", "method_folder", "search.trials", "search.budget", "search.timeout")
"""Keys that may change between two sittings of one study. The data's checksum stands in for `data`."""
HOPELESS_AFTER = 10
"""Failures without a single success after which a sweep gives up."""


class Plan:
    def __init__(self, config: Config, data: tuple[Faces, Faces | None] | None = None) -> None:
        self.problem = Problem(config, tuning=True, data=data)
        self.axes = resolve_space(config, self.problem.setting)
        search = config.search.model_copy(update={"space": spelt_out(self.axes)})
        self.config = self.problem.candidate().config.model_copy(update={"search": search})
        self.starts = self._starts()
        """The first trials: the config's own values, then each other contestant untuned."""
        try:
            self.feasible_candidate(self.starts[0])
        except BadKey:  # a search may leave an infeasible start behind
            blind = search.model_copy(update={"sampler": "random"})
            proposer = Proposer(self.axes, blind, config.seed, [], self.is_feasible)
            if not any(self.is_feasible(proposer.ask(number)) for number in range(HOPELESS_AFTER)):
                raise

    def candidate(self, params: dict[str, Any]) -> Candidate:
        return self.problem.candidate(with_params(self.config, params))

    def feasible_candidate(self, params: dict[str, Any]) -> Candidate:
        """Raises BadKey if the parameters cannot work together."""
        return self.problem.checked(with_params(self.config, params))

    def is_feasible(self, params: dict[str, Any]) -> bool:
        try:
            self.feasible_candidate(params)
        except BadKey:
            return False
        return True

    def rivals(self, winner: dict[str, Any]) -> dict[str, Candidate]:
        """`defaults`: the winner with its method untuned. `start`: trial 0, unless that is the same."""
        untuned = {
            key: value for key, value in winner.items() if key.startswith(("method.name", "recognizer."))
        }
        rivals: dict[str, Candidate] = {}
        for name, params in (("defaults", untuned), ("start", self.starts[0])):
            with suppress(BadKey):
                if (rival := self.feasible_candidate(params)) not in rivals.values():
                    rivals[name] = rival
        return rivals

    def _starts(self) -> list[dict[str, Any]]:
        contests = [axis for axis in self.axes if axis.owner is None]
        own = {axis.key: axis.nearest(getattr(self.config, axis.section)["name"]) for axis in contests}
        others = [own | {axis.key: name} for axis in contests for name in axis.ends if name != own[axis.key]]
        starts = [self._untuned(names) for names in (own, *others)]
        if self.config.search.sampler == "grid":
            return list(map(Grid(self.axes, starts).point, range(len(starts))))
        return starts

    def _untuned(self, names: dict[str, Any]) -> dict[str, Any]:
        config = self.candidate(names).config
        active = (axis for axis in self.axes if axis.applies(names))
        return {axis.key: axis.nearest(getattr(config, axis.section)[axis.parameter]) for axis in active}

    def user_methods(self) -> dict[str, type]:
        names = sorted(
            {self.config.method["name"], *(a.owner for a in self.axes if a.section == "method" and a.owner)}
        )
        kinds = {name: find("method", name, self.config.method_folder) for name in names}
        return {name: kind for name, kind in kinds.items() if kind in sources_of}

    def definition(self) -> dict[str, Any]:
        """What the store keeps of the plan."""
        return {
            "config": self.config.dump(),
            "checksum": self.problem.checksum,
            "split": self.problem.split_digest,
            "method_code": {name: sources_of[kind].digest for name, kind in self.user_methods().items()},
        }

    def resumes(self, record: StudyRecord) -> bool:
        """Whether this plan continues `record`. A study in which every trial failed may be replaced."""
        before, now = flatten(record.definition), flatten(self.definition())
        changed = [key for key in before | now if before.get(key) != now.get(key)]
        binding = [key for key in changed if not key.removeprefix("config.").startswith(FREE)]
        if not binding or all(trial.state == "failed" for trial in record.trials):
            return not binding
        shown = [key for key in changed if key in binding or ("checksum" in binding and ".data." in key)]
        lines = [
            f"  {_LABELS.get(key, key.removeprefix('config.'))}: {_show(before, key)} → {_show(now, key)}"
            for key in shown
        ]
        raise InputError(
            "\n".join(
                [f"the study {record.name} exists with other settings; add name=NEW to start another", *lines]
            )
        )


_LABELS = {"checksum": "data checksum", "split": "split of the data"}


def _show(values: dict[str, Any], key: str) -> str:
    value = values.get(key)
    return "unset" if value is None else str(value)[: 12 if key == "checksum" else 80]
