"""All that is known of a study, running or finished. Reading it needs no data and runs no user's code."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from study.evaluation.scorecard import Scorecard
from study.metrics.description import MetricDescription
from study.search.objective import Objective
from study.search.trial import Trial

if TYPE_CHECKING:
    from study.config.axis import Axis


@dataclass(frozen=True)
class StudyRecord:
    name: str
    id: str
    definition: dict[str, Any]
    """`config`, the data's `checksum`, a digest of its `split`, its `metrics` and its `provenance`."""
    trials: list[Trial]
    last_scorecard: Scorecard | None
    """The test results of the latest winner, which a later trial may have overtaken."""

    @property
    def config(self) -> dict[str, Any]:
        """Complete, with the search space spelt out."""
        return self.definition["config"]

    @cached_property
    def metrics(self) -> list[MetricDescription]:
        return [MetricDescription(**metric) for metric in self.definition["metrics"]]

    @property
    def objective(self) -> Objective:
        return Objective()

    @cached_property
    def axes(self) -> "list[Axis]":
        """Those with more than one value."""
        from study.config.axis import stored_axes  # listing the studies does without pydantic

        return stored_axes(self.config)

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
        return trial.params.get(f"{section}.name", self.config[section]["name"])

    def by_part(self, section: str = "method") -> dict[str, list[Trial]]:
        """The trials of each method or recogniser."""
        groups: dict[str, list[Trial]] = {}
        for trial in self.trials:
            groups.setdefault(self.part(trial, section), []).append(trial)
        return groups

    def leaders(self, section: str = "method") -> list[Trial]:
        """The best trial of each method or recogniser, best first."""
        return self.objective.ranked(filter(None, map(self.objective.best, self.by_part(section).values())))
