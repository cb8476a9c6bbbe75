"""Figures of test results, derived from each probe's rank."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from dashboards.charts import FULL, Chart, canvas, inches, label, legend, look
from dashboards.names import short_names
from dashboards.tables import Row

Labels = Mapping[str, str]
"""What to call each contender. Without them, a chart is of studies."""

RATE = "Test rate (%)"
MOST_RANKS = 20
MOST_GROUPS = 40
_LOOKS: dict[str, dict[str, Any]] = {
    "method": {"color": "#D55E00", "marker": "o", "lw": 2, "zorder": 3},
    "defaults": {"color": "#0072B2", "marker": "s"},
    "start": {"color": "#56B4E9", "marker": "D"},
    "bicubic": {"color": "#888888", "marker": "x", "ls": ":"},
    "low_res": {"color": "#009E73", "marker": "v", "ls": "-."},
    "high_res": {"color": "black", "marker": "^", "ls": "--"},
}


def look_of(name: str, place: int, labels: Labels | None) -> dict[str, Any]:
    return (_LOOKS.get(name) if labels else None) or look(place)


def _within_percent(limits: tuple[float, float]) -> tuple[float, float]:
    return max(limits[0], 0), min(limits[1], 100)


def match_curve(ranks: Sequence[int], people: int) -> np.ndarray:
    """The share of probes whose person is among the first 1, 2, … matches."""
    return np.bincount(ranks, minlength=people + 1)[1:].cumsum()[:MOST_RANKS] / len(ranks)


def match_chart(curves: Mapping[str, np.ndarray], labels: Labels | None = None) -> Chart:
    """CMC curves, by contender or by study."""
    figure, plot = canvas(xlabel="Rank", ylabel="Probes matched within the rank (%)")
    for number, (name, curve) in enumerate(curves.items()):
        text, style = labels[name] if labels else label(name), look_of(name, number, labels)
        plot.plot(range(1, len(curve) + 1), 100 * curve, label=text, ms=3.5, clip_on=False, **style)
    plot.set_ylim(*_within_percent(plot.get_ylim()))
    plot.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    legend(figure, [plot], 3 if labels else 2)
    return Chart("cmc", figure)


def interval_chart(scores: Mapping[str, Row], labels: Labels | None = None) -> Chart:
    """Rates with their 95% intervals, by contender or by study."""
    figure, plot = canvas(height=max(3.4, 0.25 * len(scores)), xlabel="Test rate (%), with its 95% interval")
    for place, (name, score) in enumerate(scores.items()):
        style = look_of(name, place, labels)
        plot.hlines(place, 100 * score["rate_low"], 100 * score["rate_high"], style["color"], lw=2)
        plot.plot(
            100 * score["rate"], place, color=style["color"], marker=style["marker"], ms=7, clip_on=False
        )
    plot.set_yticks(range(len(scores)), [labels[name] for name in scores] if labels else short_names(scores))
    plot.set_xlim(*_within_percent(plot.get_xlim()))
    plot.set_ylim(len(scores) - 0.5, -0.5)
    return Chart("rates", figure)


def group_chart(column: str, rows: list[Row], labels: Labels) -> Chart:
    """The rates of each person or condition, in the rows' order; of too many, the hardest."""
    if len(rows) > MOST_GROUPS:
        rows = sorted(rows, key=lambda row: row["method"])[:MOST_GROUPS]
    names = short_names((row[column] for row in rows), 20)
    is_upright = len(names) * (inches(names) + 0.1) > FULL - 0.8
    height = 2.9 + is_upright * inches(names)
    figure, plot = canvas(FULL, height, ylabel=RATE, ylim=(0, 100), xlim=(-0.7, len(rows) - 0.3))
    places = range(len(rows))
    plot.bar(places, [100 * row["method"] for row in rows], 0.65, color="#F0B58A", label=labels["method"])
    for name in ("bicubic", "high_res"):
        if name in rows[0]:
            style: dict[str, Any] = _LOOKS[name] | {
                "ls": "",
                "ms": 6,
                "mfc": "none",
                "mew": 1.2,
                "clip_on": False,
                "label": labels[name],
            }
            plot.plot(places, [100 * row[name] for row in rows], **style)
    plot.set_xticks(places, names, rotation=90 * is_upright)
    plot.set_xlabel(column.capitalize())
    plot.xaxis.grid(False)
    legend(figure, [plot])
    return Chart(f"by-{column}", figure)
