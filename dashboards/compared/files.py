"""A comparison's page, and the files for a paper."""

from functools import cached_property

from dashboards.charts import styled
from dashboards.compared.as_latex import as_floats
from dashboards.compared.as_text import as_markdown
from dashboards.compared.curves import curves
from dashboards.compared.grids import main_grid, metric_grids
from dashboards.page import Chapter, Exhibit, fill
from dashboards.tables import LEAD, Table, column
from study.config.schema import flatten
from study.names import slug
from study.results.compared.cameras import camera_labels
from study.results.compared.table import ComparisonTable, Row
from study.results.phrases import p_value, percent, plain
from study.tables import as_csv

PAGE = "comparison.html"
NAMES = (
    PAGE,
    "table.*",
    "rate.tex",
    "rate-by-*",
    "rates*",
    "metric-*",
    "cells.csv",
    "differences.csv",
    "studies.csv",
)
"""Globs for all that `Exhibits.files` may hold."""


class Exhibits:
    def __init__(self, table: ComparisonTable) -> None:
        self._table, self._grids = table, [main_grid(table), *metric_grids(table)]
        with styled():
            self._curves = curves(table)

    @cached_property
    def files(self) -> dict[str, bytes]:
        figures = {name: one for chart in self._curves.values() for name, one in chart.files().items()}
        return {PAGE: self.page, "table.md": as_markdown(self._table).encode()} | self._sources | figures

    @cached_property
    def _sources(self) -> dict[str, bytes]:
        table, prefix = self._table, slug(self._table.design.name).replace("_", "-")
        texts = {f"{grid.name}.tex": as_floats(grid, f"{prefix}-{grid.name}") for grid in self._grids}
        rows = {"cells": table.cells, "differences": table.differences, "studies": table.studies}
        texts |= {f"{name}.csv": as_csv(flat_rows(own)) for name, own in rows.items()}
        return {name: text.encode() for name, text in texts.items()}

    @cached_property
    def page(self) -> bytes:
        table = self._table
        facts = {"Prior": table.said("prior")} if table.said("prior") else {}
        caption = "Bars are 95% intervals over people. Points are set slightly apart so that all show."
        return fill(
            "comparison.html",
            chapter=Chapter(
                table.design.name, slug(table.design.name), table.said("answer"), table.warnings, facts
            ),
            grids=self._grids,
            sources=self._sources,
            curves=[Exhibit(title, chart, caption) for title, chart in self._curves.items()],
            details=self._details(),
        ).encode()

    def _details(self) -> list[Exhibit]:
        cameras = self._table.design.cameras
        labels = camera_labels(cameras)

        def labelled(rows: list[Row]) -> list:
            return [row | {"camera": labels[cameras.index(row["camera"])]} for row in rows]

        differences = [*map(column, ("camera", "method", "against")), *LEAD]
        differences += [column("p by Holm", "p_holm", show=p_value), column("verdict")]
        studies = [
            column("study"),
            column("trials"),
            column("rate (%)", "rate", show=percent),
            column("winner", "params"),
        ]
        winners = [
            row | {"params": " ".join(f"{key}={plain(value)}" for key, value in row["params"].items())}
            for row in labelled(self._table.studies)
        ]
        return [
            Exhibit(
                "Each method against the best, and against bicubic",
                Table("differences", differences, labelled(self._table.differences)),
                "An interval holds for its own difference; only the verdict is corrected for all of them.",
                folded=True,
            ),
            Exhibit(
                "The studies and their winners",
                Table("studies", studies, winners),
                "Each is an ordinary study: fsr report, reproduce and export take its name.",
                folded=True,
            ),
        ]


def flat_rows(rows: list[Row]) -> list[Row]:
    """With columns such as `camera.scale` and `untuned.rate`, and without lists."""
    kept = (
        {
            key: value
            for key, value in row.items()
            if not isinstance(value, list) and (value or key != "untuned")
        }
        for row in rows
    )
    return list(map(flatten, kept))
