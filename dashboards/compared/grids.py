"""A comparison's tables of methods by cameras, as the text of their entries."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from study.metrics.description import MARGIN, PICTURE_QUALITY, RATE, MetricDescription
from study.results.compared.cameras import camera_labels
from study.results.compared.findings import ABOVE_BASELINE, BELOW_BEST
from study.results.compared.table import ComparisonTable, Row
from study.results.phrases import percent
from study.search.objective import TIME


@dataclass(frozen=True)
class Entry:
    value: str = ""
    is_best: bool = False
    marks: str = ""
    interval: str = ""


@dataclass(frozen=True)
class Grid:
    """A row for each method and control, and under each camera a column for each measure."""

    name: str
    title: str
    caption: str
    cameras: list[str]
    measures: list[str]
    rows: dict[str, list[list[Entry]]]
    """By camera, and then by measure."""
    first_control: str | None

    def bands(self, fit: int) -> list[range]:
        """The cameras in as few, and as equal, groups of at most `fit` as there can be."""
        count = len(self.cameras)
        size = ceil(count / ceil(count / max(fit, 1)))
        return [range(start, min(start + size, count)) for start in range(0, count, size)]

    def column(self, measure: int) -> list[Entry]:
        """Under all cameras."""
        return [entries[measure] for row in self.rows.values() for entries in row]


def main_grid(table: ComparisonTable) -> Grid:
    quality = next(metric for metric in table.metrics if metric.name == PICTURE_QUALITY)
    measures: dict[str, Callable[[Row], Entry]] = {
        "rate (%)": _rate,
        "untuned": lambda cell: Entry(percent(cell["untuned"][RATE]) if cell["untuned"] else ""),
        quality.heading: lambda cell: _shown(quality.show, cell[quality.name]),
        "ms": lambda cell: _shown(
            lambda ms: f"{ms:.{2 if ms < 1 else 1 if ms < 100 else 0}f}", cell[TIME.name]
        ),
    }
    legend = "Untuned: the rate of the same method and recogniser before tuning; ms: the time for one probe."
    caption = f"{table.said('scope', 'marks')} {legend} {table.said('controls')}".strip()
    return _grid(table, "table", "Recognition rate, tuned and untuned", caption, measures)


def metric_grids(table: ComparisonTable) -> list[Grid]:
    """One for each metric that has a meaning here."""
    rate = _grid(table, RATE, "Recognition rate (%)", table.said("scope", "marks"), {"": _rate})
    others = (
        _metric_grid(table, metric)
        for metric in table.metrics
        if metric.name not in (RATE, MARGIN) and any(c[metric.name] is not None for c in table.cells)
    )
    return [rate, *others]


def _metric_grid(table: ComparisonTable, metric: MetricDescription) -> Grid:
    def entry(cell: Row) -> Entry:
        if cell[metric.name] is None:
            return Entry()
        rivals = (c for c in table.cells if c["camera"] == cell["camera"] and not c["is_control"])
        values = [c[metric.name] for c in rivals if c[metric.name] is not None]
        best = (max if metric.higher_is_better else min)(values, default=None)
        return Entry(metric.show(cell[metric.name]), not cell["is_control"] and cell[metric.name] == best)

    way = "Higher" if metric.higher_is_better else "Lower"
    caption = (
        f"Of the tuned winners on test probes, as means over seeds. {way} is better; bold: the best method."
    )
    return _grid(table, f"metric-{metric.name}", metric.heading, caption, {"": entry})


def _rate(cell: Row) -> Entry:
    marks = ABOVE_BASELINE * cell["above_bicubic"] + BELOW_BEST * cell["below_best"]
    interval = f"{percent(cell['rate_low'])}–{percent(cell['rate_high'])}"
    return Entry(percent(cell[RATE]), cell["is_best"], marks, interval)


def _shown(show: Callable[[float], str], value: float | None) -> Entry:
    return Entry("" if value is None else show(value))


def _grid(
    table: ComparisonTable, name: str, title: str, caption: str, measures: dict[str, Callable[[Row], Entry]]
) -> Grid:
    """Without the measures, and the controls, that have no value."""
    cameras, methods = table.design.cameras, table.design.methods
    kept = {heading: show for heading, show in measures.items() if any(show(c).value for c in table.cells)}
    cells = {method: [table.cell(method, camera) for camera in cameras] for method in table.rows}
    rows = {
        method: [[show(cell) if cell else Entry() for show in kept.values()] for cell in own]
        for method, own in cells.items()
        if method in methods or any(cell and show(cell).value for cell in own for show in kept.values())
    }
    first_control = next((method for method in rows if method not in methods), None)
    return Grid(name, title, caption, camera_labels(cameras), list(kept), rows, first_control)
