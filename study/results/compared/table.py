"""A whole comparison as plain values, which every form of it is made from."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from study.config.design import Design
from study.metrics.description import MetricDescription
from study.results.compared.cells import Cell, best_of, cells_of, differences
from study.results.compared.findings import comparison_findings
from study.results.compared.outcomes import Outcome, outcome_of
from study.results.findings import BASELINE, Finding
from study.search.record import StudyRecord

Row = dict[str, Any]


@dataclass(frozen=True)
class ComparisonTable:
    design: Design
    metrics: list[MetricDescription]
    cells: list[Row]
    """By camera, and within it the methods before the controls."""
    differences: list[Row]
    studies: list[Row]
    failures: dict[str, str]
    """Why a study has no result, by its name. Its method has no cell under that camera."""
    findings: list[Finding]

    @property
    def rows(self) -> list[str]:
        """The methods, and then the controls."""
        return list(dict.fromkeys([*self.design.methods, *(cell["method"] for cell in self.cells)]))

    def cell(self, method: str, camera: dict[str, Any]) -> Row | None:
        return next((c for c in self.cells if c["method"] == method and c["camera"] == camera), None)

    def said(self, *topics: str) -> str:
        return " ".join(finding.text for finding in self.findings if finding.topic in topics)

    @property
    def warnings(self) -> list[str]:
        return [finding.text for finding in self.findings if finding.is_warning]

    def summary(self) -> dict[str, Any]:
        return asdict(self.design) | {
            "answer": self.said("answer"),
            "warnings": self.warnings,
            "findings": list(map(asdict, self.findings)),
            "cells": self.cells,
            "differences": self.differences,
            "studies": self.studies,
            "failures": self.failures,
        }


def tabulate(design: Design, read: Callable[[str], StudyRecord], failures: dict[str, str]) -> ComparisonTable:
    """`read` gives a study by its name. At least one method has all its studies under some camera."""
    columns, studies = list[list[Cell]](), list[Row]()
    for camera in design.cameras:
        outcomes: dict[str, list[Outcome]] = {}
        for method in design.methods:
            names = [design.study_name(method, camera, seed) for seed in design.seeds]
            if not failures.keys() & names:
                outcomes[method] = [outcome_of(read(name)) for name in names]
                studies += (_study_row(method, camera, one) for one in outcomes[method])
        columns += filter(None, [cells_of(camera, outcomes)])
    found = differences(columns)
    marked = [
        [cell.summary() | _marks(cell, best_of(cells), own) for cell in cells]
        for cells, own in zip(columns, found, strict=True)
    ]
    return ComparisonTable(
        design,
        columns[0][0].outcomes[0].metrics,
        [cell for cells in marked for cell in cells],
        [difference for own in found for difference in own],
        studies,
        failures,
        comparison_findings(design, columns, marked, failures),
    )


def _marks(cell: Cell, best: Cell, found: list[Row]) -> dict[str, bool]:
    verdicts = {one["against"]: one["verdict"] for one in found if one["method"] == cell.method}
    return {
        "is_best": bool(cell.outcomes) and cell.rate == best.rate,
        "below_best": verdicts.get(best.method) == "worse",
        "above_bicubic": verdicts.get(BASELINE) == "better",
    }


def _study_row(method: str, camera: dict[str, Any], outcome: Outcome) -> Row:
    winner = outcome.winner
    head = {"study": winner.study, "method": method, "camera": camera, "seed": winner.seed}
    return head | {"trials": outcome.trials, "params": outcome.params} | winner.score
