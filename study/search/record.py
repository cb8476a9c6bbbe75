"""All that is known of a study, running or finished. Reading it needs no data and runs no user's code."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from study.evaluation.scorecard import Scorecard
from study.metrics.description import MetricDescription
from study.search.objective import Objective
from study.search.revisions import Revision, all_axes
from study.search.trial import Trial

if TYPE_CHECKING:
    from study.config.axis import Axis

NO_METHOD = "no method"
"""In a contest of methods: what a trial has that recognises from the camera's frames."""
INTERPOLATIONS = ("nearest", "bilinear", "bicubic")


@dataclass(frozen=True)
class StudyRecord:
    name: str
    id: str
    definition: dict[str, Any]
    """`config`, the data's `checksum`, a digest of its `split`, its `metrics` and its `provenance`.

    Also the axes' `limits`, the search's `revisions` and the `size` that exhausts it, which format 1 lacks.
    """
    trials: list[Trial]
    last_scorecard: Scorecard | None
    """The test results of the latest winner, which a later trial may have overtaken."""
    place: tuple[str, ...] = field(default=(), compare=False)
    """The options that lead a command to its workspace."""

    @property
    def config(self) -> dict[str, Any]:
        """Complete, with the search space spelt out."""
        return self.definition["config"]

    @cached_property
    def metrics(self) -> list[MetricDescription]:
        return [MetricDescription(**metric) for metric in self.definition["metrics"]]

    @cached_property
    def objective(self) -> Objective:
        search = self.config["search"]
        return Objective.of(search, self.metrics if "objective" in search else ())

    @property
    def revisions(self) -> list[Revision]:
        return self.definition.get("revisions", [])

    @property
    def is_exhausted(self) -> bool:
        """Whether it has tried every setting of its space."""
        return len(self.trials) == self.definition.get("size")

    @cached_property
    def axes(self) -> "list[Axis]":
        """Those with more than one value, over all revisions."""
        axes = all_axes(self.config, self.revisions, self.trials)
        return [axis for axis in axes if len(set(axis.ends)) > 1]

    @cached_property
    def front(self) -> list[Trial]:
        """With several objectives: the trials that no other beats, the winner first."""
        return self.objective.front(self.trials) if len(self.objective.metrics) > 1 else []

    @cached_property
    def best(self) -> Trial | None:
        return self.objective.best(self.trials)

    @property
    def result(self) -> Scorecard | None:
        """The best trial's test results; None until it has them."""
        last, best = self.last_scorecard, self.best
        return last if last and best and last.winner == best.number else None

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter[str](trial.state for trial in self.trials)
        return {state: counts[state] for state in ("complete", "failed", "pruned", "running")}

    @property
    def has_truth(self) -> bool:
        """Probes from a real camera have no sharp original to compare with."""
        return not self.config["data"].get("probes")

    def part(self, trial: Trial, section: str = "method") -> str:
        """The name of the trial's method or recogniser."""
        key = f"{section}.name"
        is_contest = key in self.config["search"]["space"]
        if section == "method" and is_contest and key not in trial.params and not self.uses_method(trial):
            return NO_METHOD
        return trial.params.get(key, self.config[section]["name"])

    def uses_method(self, trial: Trial) -> bool:
        """Whether the trial recognises from the method's reconstructions."""
        own = self.config["recognizer"]
        fixed = self.part(trial, "recognizer") == own["name"] and own.get("train_on")
        return trial.params.get("recognizer.train_on", fixed) != "camera"

    @cached_property
    def super_resolution_leaders(self) -> dict[str, Trial]:
        """The best trial `with_sr` and the best `without_sr`, if there are both."""
        using = {t.number for t in self.trials if self.uses_method(t) and self.part(t) not in INTERPOLATIONS}
        with_sr = self.objective.best(trial for trial in self.trials if trial.number in using)
        without = self.objective.best(trial for trial in self.trials if trial.number not in using)
        return {"with_sr": with_sr, "without_sr": without} if with_sr and without else {}

    def by_part(self, section: str = "method") -> dict[str, list[Trial]]:
        """The trials of each method or recogniser."""
        groups: dict[str, list[Trial]] = {}
        for trial in self.trials:
            groups.setdefault(self.part(trial, section), []).append(trial)
        return groups

    def leaders(self, section: str = "method") -> list[Trial]:
        """The best trial of each method or recogniser, best first."""
        return self.objective.ranked(filter(None, map(self.objective.best, self.by_part(section).values())))
