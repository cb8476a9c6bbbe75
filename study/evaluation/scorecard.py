"""A final candidate's results beside its controls, as plain values that can be stored and shown."""

from dataclasses import asdict, dataclass, field
from typing import Any

from study.metrics.description import RATE, MetricDescription

OWN = "method"
"""The name of the candidate itself among the contenders."""


@dataclass(frozen=True)
class Scorecard:
    config: dict[str, Any]
    """The candidate's, complete."""
    people: list[str]
    """The enrolled."""
    notes: list[str]
    """What was read, left out or could not be scored."""
    metrics: list[MetricDescription]
    contenders: dict[str, dict[str, str]]
    """The `label` and `meaning` of each that was scored, OWN first."""
    scores: dict[str, dict[str, Any]]
    differences: dict[str, dict[str, dict[str, Any]]]
    """By contender and metric: OWN minus that contender, as the fields of a `Comparison`."""
    probes: dict[str, list[Any]]
    """Columns `source`, `person`, `condition`, `repeat` and `predicted`, and OWN's value of each metric."""
    ranks: dict[str, list[int]]
    """By contender: the place of each probe's own person."""
    mistakes: list[int]
    """The probes in the picture of mistakes, from the left."""
    learns_prior: bool
    """Whether the method has anything to fit."""
    warnings: list[str] = field(default_factory=list)
    """What flatters the rates."""
    impostors: dict[str, list[Any]] = field(default_factory=dict)
    """The first five columns of `probes`, for the impostors' probes. Empty without impostors."""
    accepted: list[bool] = field(default_factory=list)
    """With impostors: whether OWN's open-set threshold accepts each row of `probe_rows` as somebody."""
    curves: dict[str, dict[str, dict[str, list[float]]]] = field(default_factory=dict)
    """By contender, as `Overall.curves`."""
    threshold_basis: dict[str, int] = field(default_factory=dict)
    """What thresholds were set on: `pairs` of different people, `impostors` and their `impostor_probes`."""
    validation: dict[str, dict[str, Any]] = field(default_factory=dict)
    """In a study: the other contenders' scores on the validation probes."""
    untuned: str | None = None
    """In a study: the contender that is the same method and recogniser without any tuning."""
    winner: int | None = None
    """In a study: the candidate's trial."""
    earlier_winners: list[int] = field(default_factory=list)
    """The trials that were scored on the same test probes before the study was extended."""
    probes_digest: str = ""
    """Of the probes' images as they were stored, so the same at any `data.size`. Format 1 has none."""
    rival_trials: dict[str, int] = field(default_factory=dict)
    """In a study: the trial that is the contender `with_sr` or `without_sr`, or else the winner."""
    contributions: list[dict[str, Any]] = field(default_factory=list)
    """With `search.ablate`: each `key`'s `value` against the one it is `instead_of`, as a `Comparison`."""

    def stored(self) -> dict[str, Any]:
        return vars(self) | {"metrics": [asdict(metric) for metric in self.metrics]}

    @classmethod
    def from_stored(cls, values: dict[str, Any]) -> "Scorecard":
        fields: dict[str, Any] = values | {"metrics": [MetricDescription(**one) for one in values["metrics"]]}
        return cls(**fields)

    @property
    def score(self) -> dict[str, Any]:
        return self.scores[OWN]

    @property
    def comparisons(self) -> dict[str, dict[str, Any]]:
        """The differences in rate."""
        return {name: by_metric[RATE] for name, by_metric in self.differences.items()}

    @property
    def prior(self) -> str:
        """What trained it: `gallery`, `strangers`, `others` or `data.prior`."""
        return "data.prior" if self.config["data"].get("prior") else self.config["protocol"]["prior"]

    @property
    def uses_method(self) -> bool:
        """Whether recognition is from the method's reconstructions."""
        return self.config["recognizer"]["train_on"] != "camera"

    @property
    def repeats(self) -> int:
        return max(self.probes["repeat"]) + 1

    def label(self, contender: str) -> str:
        return self.contenders[contender]["label"]

    def metric(self, name: str) -> MetricDescription:
        return next(metric for metric in self.metrics if metric.name == name)

    def probe_rows(self) -> list[dict[str, Any]]:
        """The enrolled people's probes, and then the impostors', which have no ranks and no metrics."""
        ranks = {"rank" if name == OWN else f"rank_{name}": column for name, column in self.ranks.items()}
        columns = self.probes | ranks
        if self.impostors:
            blank = [None] * len(self.impostors["person"])
            columns = {name: own + self.impostors.get(name, blank) for name, own in columns.items()}
            columns["impostor"] = [False] * len(self.probes["person"]) + [True] * len(blank)
            columns["accepted"] = self.accepted
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
