"""A table once, and from it the cells of a page, CSV and LaTeX."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from dashboards.latex import tabulars
from dashboards.names import em_width
from study.metrics.description import RATE, MetricDescription
from study.results import phrases
from study.results.phrases import p_value, percent, plain
from study.tables import as_csv

Row = Mapping[str, Any]


def points(difference: float) -> str:
    return phrases.points(difference).replace("-", "−")


@dataclass(frozen=True)
class Column:
    """Shows a row's value under one key, or those under two as a range."""

    title: str
    keys: tuple[str, ...]
    show: Callable[[Any], str] = plain

    def cell(self, row: Row) -> str:
        values = [row.get(key) for key in self.keys]
        return "" if None in values else " to ".join(map(self.show, values))


def column(title: str, *keys: str, show: Callable[[Any], str] = plain) -> Column:
    return Column(title, keys or (title,), show)


LEAD = [
    column("lead (points)", "difference", show=points),
    column("its 95% interval", "low", "high", show=points),
    column("p", "p_value", show=p_value),
]


def score_columns(metrics: Iterable[MetricDescription], *, with_interval: bool = True) -> list[Column]:
    columns = []
    for metric in metrics:
        columns += [column(metric.heading, metric.name, show=metric.show)] if metric.in_tables else []
        if with_interval and metric.name == RATE:
            columns.append(column("95% interval", "rate_low", "rate_high", show=percent))
    return columns


@dataclass(frozen=True)
class Table:
    """CSV gets the rows as they are, in full precision. A column without any value is not shown."""

    name: str
    columns: list[Column]
    rows: list[Row] = field(repr=False)

    @property
    def shown(self) -> list[Column]:
        return [column for column in self.columns if any(map(column.cell, self.rows))]

    @property
    def numeric(self) -> list[bool]:
        return [not any(isinstance(row.get(c.keys[0]), str) for row in self.rows) for c in self.shown]

    @property
    def cells(self) -> list[list[str]]:
        shown = self.shown
        return [[column.cell(row) for column in shown] for row in self.rows]

    @property
    def least_width(self) -> float:
        """In em, once every cell of text has wrapped."""
        columns = zip(self.shown, self.numeric, strict=True)
        return sum(1 + self._least_width(column, is_numeric) for column, is_numeric in columns)

    def _least_width(self, column: Column, is_numeric: bool) -> float:
        widest = max(em_width(column.cell(row)) for row in self.rows)
        return max([widest if is_numeric else min(widest, 8), *map(em_width, column.title.split())])

    def files(self) -> dict[str, bytes]:
        latex = tabulars([column.title for column in self.shown], self.cells, self.numeric)
        return {f"{self.name}.csv": as_csv(self.rows).encode(), f"{self.name}.tex": latex.encode()}
