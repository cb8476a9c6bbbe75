"""How one candidate did on a set of probes."""

from dataclasses import dataclass, field, replace

import numpy as np

from fsr_core.camera import Camera
from study.components.base import Arrays
from study.evaluation.overall import Overall
from study.evaluation.sheet import draw_sheet
from study.evaluation.stages.channels import enlarged
from study.evaluation.stages.filming import eight_bits
from study.evaluation.stages.measuring import Answers, ShardResult
from study.evaluation.stages.pooling import Pool, Validated
from study.evaluation.stages.training import TrainingReport
from study.evaluation.statistics import SAME, Comparison, compare, interval
from study.metrics.base import SetMetric
from study.metrics.description import MARGIN, RATE, MetricDescription

Score = dict[str, float | None]
"""Each metric's value by name, None where it has no meaning, and intervals as `NAME_low` and `NAME_high`."""


@dataclass(frozen=True)
class Evaluation:
    """The arrays have a row for each of `ProbeSet.samples`.

    `predicted`, `nearest` and `distances` go on with one for each of `ProbeSet.impostors`.
    """

    metrics: tuple[MetricDescription, ...]
    samples: np.ndarray
    labels: np.ndarray
    ranks: np.ndarray
    predicted: np.ndarray
    nearest: np.ndarray
    """The distance to that person."""
    values: Arrays
    """By metric; without those that have no meaning here."""
    overall: Overall
    """The metrics of the whole set, which have no `values`."""
    distances: np.ndarray | None
    """`[probes, people]`. A trial leaves them on the workers."""
    early_rate: float
    """The rate on the first shards, which pruning goes by."""
    is_pruned: bool
    sheet: bytes | None
    training: TrainingReport | None = None
    """Of a trained method's fit on the first split."""
    seconds: dict[str, float] = field(default_factory=dict)
    """Of computing, by stage. A stage that trials share counts in full for each."""
    printed: str = ""
    """By users' code."""

    def score(self, *, all_intervals: bool = False) -> Score:
        """The rate always has its interval."""
        score: Score = {}
        for metric in self.metrics:
            if metric.name in self.overall.figures:
                score[metric.name] = self.overall.figures[metric.name]
                score |= self.overall.intervals(metric) if all_intervals else {}
                continue
            values = self.values.get(metric.name)
            score[metric.name] = None if values is None else float(values.mean(dtype=float))
            if all_intervals or metric.name == RATE:
                ends = (None, None) if values is None else interval(metric, values, self.labels, self.samples)
                score[f"{metric.name}_low"], score[f"{metric.name}_high"] = ends
        return score | self.overall.figures

    @property
    def times(self) -> dict[str, float]:
        """Each stage's `…_seconds`, and their sum."""
        return {f"{stage}_seconds": spent for stage, spent in self.seconds.items()} | {
            "seconds": sum(self.seconds.values())
        }

    def against(self, other: "Evaluation") -> dict[str, Comparison]:
        """This minus `other`, for each metric that both have."""
        found, matches_alike = {}, np.array_equal(self.values[MARGIN], other.values[MARGIN])
        for metric in self.metrics:
            own, theirs = self.values.get(metric.name), other.values.get(metric.name)
            if own is not None and theirs is not None:
                is_same = matches_alike and np.array_equal(own, theirs)  # one pipeline, and no mere tie
                found[metric.name] = (
                    SAME if is_same else compare(metric, own, theirs, self.labels, self.samples)
                )
            elif comparison := self.overall.against(other.overall, metric):
                found[metric.name] = SAME if matches_alike else comparison
        return found

    def keeping(self, names: set[str]) -> "Evaluation":
        """With only these metrics, and no pictures."""
        return replace(self, values={k: v for k, v in self.values.items() if k in names}, sheet=None)


def _rate(shards: list[ShardResult]) -> float:
    return float(np.mean(np.concatenate([shard.ranks for shard in shards]) == 1))


def is_hopeless(threshold: float, early: list[ShardResult], is_stopped: bool | None) -> bool:
    return is_stopped or _rate(early) < threshold


def reference_rows(seen: Arrays, truth: np.ndarray | None, shown: np.ndarray, camera: Camera) -> Arrays:
    """The rows of a sheet that stand around the reconstructions."""
    low = seen["frames"][shown, 0]
    rows = {"low resolution": low, "bicubic": enlarged(low, camera.shape)}
    rows |= {} if truth is None else {"truth": truth[shown]}
    return {label: eight_bits(images) for label, images in rows.items()}


def join_shards(
    metrics: tuple[MetricDescription, ...],
    set_metrics: list[SetMetric],
    far: float,
    validated: Validated,
    probe_ids: Arrays,
    rows: Arrays | None,
    training: TrainingReport | None,
    early: int,
    shards: list[ShardResult | None],
    impostor_shards: list[Answers | None],
) -> Evaluation:
    """Shards that pruning has skipped are None, and come last."""
    done = [shard for shard in shards if shard]
    ranks = np.concatenate([shard.ranks for shard in done])
    answered = [*(shard.answers for shard in done), *filter(None, impostor_shards)]
    tables = [shard.distances for shard in answered if shard.distances is not None]
    distances = np.concatenate(tables) if tables else None
    matches = [shard.matches for shard in answered]
    pool = Pool(matches, ranks == 1, probe_ids["people"], probe_ids["samples"], distances)
    sheet = None
    if rows and done[0].shown is not None:
        rows = rows | {"reconstruction": done[0].shown}
        order = ("low resolution", "bicubic", "reconstruction", "truth")
        sheet = draw_sheet({label: rows[label] for label in order if label in rows})
    return Evaluation(
        metrics=metrics,
        samples=probe_ids["samples"][: len(ranks)],
        labels=probe_ids["people"][: len(ranks)],
        ranks=ranks,
        predicted=np.concatenate([shard.predicted for shard in answered]),
        nearest=np.concatenate([shard.nearest for shard in answered]),
        values={name: np.concatenate([shard.values[name] for shard in done]) for name in done[0].values},
        overall=pool.overall(set_metrics, far, validated),
        distances=distances,
        early_rate=_rate(done[:early]),
        is_pruned=len(done) < len(shards),
        sheet=sheet,
        training=training,
    )
