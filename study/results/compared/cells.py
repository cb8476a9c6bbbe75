"""The cells of a comparison: a method or control under a camera, over all seeds, and how they differ."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Any

import numpy as np

from study.evaluation.multiplicity import all_pairs
from study.evaluation.statistics import LEVEL, compare, interval
from study.metrics.description import RATE, MetricDescription
from study.results.compared.outcomes import Outcome, Scored
from study.results.findings import BASELINE
from study.search.objective import TIME


@dataclass(frozen=True)
class Cell:
    method: str
    """Or a control's name."""
    camera: dict[str, Any]
    scored: list[Scored]
    """One for each seed."""
    outcomes: list[Outcome]
    """Those of a method; a control has none."""
    rate_metric: MetricDescription

    @cached_property
    def pooled(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The hits, people and images of all seeds. A person whom several seeds probe is still one."""
        columns = zip(*((one.hits, one.people, one.images) for one in self.scored), strict=True)
        hits, people, images = map(np.concatenate, columns)
        return hits, np.unique(people, return_inverse=True)[1], np.unique(images, return_inverse=True)[1]

    @cached_property
    def score(self) -> dict[str, Any]:
        """The mean. The rate's interval is over the people of all seeds; the others keep a seed's width."""
        low, high = interval(self.rate_metric, *self.pooled)
        return mean_score([one.score for one in self.scored]) | {"rate_low": low, "rate_high": high}

    @property
    def rate(self) -> float:
        return self.score[RATE]

    @property
    def untuned(self) -> dict[str, Any] | None:
        scores = [one.untuned for one in self.outcomes if one.untuned]
        return mean_score(scores) if len(scores) == len(self.scored) else None

    def summary(self) -> dict[str, Any]:
        times = [one.milliseconds for one in self.outcomes if one.milliseconds is not None]
        return {
            "method": self.method,
            "camera": self.camera,
            "is_control": not self.outcomes,
            "trials": max((one.trials for one in self.outcomes), default=0),
            **self.score,
            TIME.name: min(times, default=None),  # other work on the machine can only add to it
            "untuned": self.untuned,
            "rates": [one.score[RATE] for one in self.scored],
            "studies": [one.study for one in self.scored],
        }


def mean_score(scores: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """None for a field that any of them lacks."""
    columns: dict[str, list[Any]] = {name: [score.get(name) for score in scores] for name in scores[0]}
    return {name: None if None in values else fmean(values) for name, values in columns.items()}


def cells_of(camera: dict[str, Any], outcomes: dict[str, list[Outcome]]) -> list[Cell]:
    """One camera's. `outcomes` has, by method, one for each seed.

    Each study scores the controls with its winner's recogniser. Of a seed's versions of a control, the cell
    takes the best on validation. A control that is among the methods is left to its own studies.
    """
    if not outcomes:
        return []
    seeds = list(zip(*outcomes.values(), strict=True))
    rate = next(metric for metric in seeds[0][0].metrics if metric.name == RATE)
    cells = [Cell(name, camera, [one.winner for one in own], own, rate) for name, own in outcomes.items()]
    for name in dict.fromkeys(name for one in seeds[0] for name in one.controls if name not in outcomes):
        versions = [[one.controls[name] for one in seed if name in one.controls] for seed in seeds]
        if all(versions):
            cells.append(
                Cell(name, camera, [max(own, key=lambda one: one.merit) for own in versions], [], rate)
            )
    return cells


def best_of(cells: list[Cell]) -> Cell:
    """Among one camera's methods; of equals, the first."""
    return max((cell for cell in cells if cell.outcomes), key=lambda cell: cell.rate)


def differences(columns: list[list[Cell]]) -> list[list[dict[str, Any]]]:
    """For each camera: every cell's rate less that of the best method, and less that of the baseline."""
    hits = [{c.method: np.bincount(c.pooled[1], c.pooled[0]) for c in cells} for cells in columns]
    return [
        [
            _difference(cell, other, *p_values[frozenset([cell.method, other.method])])
            for other in cells
            if other is best_of(cells) or other.method == BASELINE
            for cell in cells
            if cell is not other
        ]
        for cells, p_values in zip(columns, all_pairs(hits), strict=True)
    ]


def _difference(cell: Cell, other: Cell, p_value: float, p_holm: float) -> dict[str, Any]:
    hits, people, images = cell.pooled
    found = compare(cell.rate_metric, hits, other.pooled[0], people, images)
    return {
        "camera": cell.camera,
        "method": cell.method,
        "against": other.method,
        "difference": found.difference,
        "low": found.low,
        "high": found.high,
        "p_value": p_value,
        "p_holm": p_holm,
        "verdict": found.verdict if p_holm < LEVEL else "no clear difference",
    }
