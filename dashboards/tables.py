"""A table once, and from it the cells of a page, CSV and LaTeX."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from study.metrics.description import RATE, MetricDescription
from study.results import phrases
from study.results.phrases import p_value, percent, plain
from study.tables import as_csv

Row = Mapping[str, Any]
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after the end of a row, these two would be its arguments
    "*": "{*}",
    "−": "$-$",
}


def points(difference: float) -> str:
    return phrases.points(difference).replace("-", "−")


def latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", text.translate(str.maketrans(_LATEX)))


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

    def files(self) -> dict[str, bytes]:
        return {f"{self.name}.csv": as_csv(self.rows).encode(), f"{self.name}.tex": self._latex().encode()}

    def _latex(self) -> str:
        head, *body = (
            " & ".join(map(latex, cells)) + r" \\" for cells in ([c.title for c in self.shown], *self.cells)
        )
        alignment = "".join("r" if numeric else "l" for numeric in self.numeric)
        needs = r"% Needs \usepackage{booktabs} and \usepackage[T1]{fontenc}."
        lines = [needs, rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", head, r"\midrule", *body]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])
