"""Figures of the search. All rates here are on validation."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from dashboards.charts import FULL, HALF, Chart, canvas, label, legend, look
from dashboards.names import short, short_names
from study.config.axis import Axis
from study.names import slug
from study.search.importance import importances
from study.search.record import StudyRecord
from study.search.trial import Trial

RATE = "Validation rate (%)"
ACROSS = 4
MOST_VECTOR_POINTS = 2000
DIMENSION_BINS = 10


class SearchCharts:
    """For a study with a complete trial. A method has one colour throughout."""

    def __init__(self, record: StudyRecord) -> None:
        assert record.best
        self._record, self._best, self._axes = record, record.best, record.axes
        self._methods: dict[str, list[Trial]] = {}
        for trial in record.trials:
            if trial.state == "complete":
                self._methods.setdefault(record.part(trial), []).append(trial)
        self._complete = [trial for trial in record.trials if trial.state == "complete"]

    def history(self) -> Chart:
        figure, plot = canvas(xlabel="Trial", ylabel=RATE)
        self._scatter(plot, lambda trial: trial.number)
        record = np.maximum.accumulate([_rate(trial) for trial in self._complete])
        numbers = [trial.number for trial in self._complete]
        plot.step(numbers, record, where="post", color="0.3", lw=1, label="best so far", zorder=1)
        for state, colour, level in (("pruned", "0.6", 0.02), ("failed", "#B00020", 0.05)):
            if at := [trial.number for trial in self._record.trials if trial.state == state]:
                foot = plot.get_xaxis_transform()
                plot.plot(at, [level] * len(at), "|", color=colour, transform=foot, label=state)
        plot.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        legend(figure, [plot])
        return Chart("history", figure)

    def importance(self) -> Chart | None:
        """Each method on its own trials: pooled, the losers' parameters would all seem not to matter."""
        shares = []
        for number, (method, trials) in enumerate(self._methods.items()):
            axes = [
                a for a in self._axes if a.key != "method.name" and any(a.applies(t.params) for t in trials)
            ]
            if len(axes) > 1 and (found := importances(axes, trials, self._record.objective)):
                shares.append((number, method, found))
        if not shares:
            return None
        count = sum(len(found) for *_, found in shares)
        figure, plot = canvas(height=max(3.4, 0.19 * count + 0.9), xlabel="Importance (%)")
        names: list[str] = []
        for number, method, found in shares:
            places, widths = len(names) + np.arange(len(found)), [100 * share for share in found.values()]
            bars = plot.barh(places, widths, 0.7, color=look(number)["color"], label=label(method))
            plot.bar_label(bars, fmt="%.0f", padding=3)
            names += short_names(found)
        plot.set_yticks(range(count), names)
        plot.yaxis.grid(False)
        plot.invert_yaxis()
        legend(figure, [plot])
        return Chart("importance", figure)

    def slices(self) -> Chart | None:
        axes = [axis for axis in self._axes if any(axis.applies(trial.params) for trial in self._complete)]
        if not axes:
            return None
        across = min(len(axes), ACROSS)
        down = -(-len(axes) // across)
        figure = Figure((FULL if across > 1 else HALF, max(3.4, 2.1 * down + 0.7)), layout="constrained")
        plots = [figure.add_subplot(down, across, place + 1) for place in range(len(axes))]
        for place, (plot, axis) in enumerate(zip(plots, axes, strict=True)):
            self._slice(plot, axis)
            plot.sharey(plots[0])
            plot.tick_params(labelleft=place % across == 0)
            plot.set_ylabel("" if place % across else RATE)
        rates = [_rate(trial) for trial in self._complete]
        room = max(0.07 * np.ptp(rates), 0.5)
        plots[0].set_ylim(min(rates) - room, max(rates) + room)
        legend(figure, plots, 2 * across)
        return Chart("slices", figure)

    def dimensions(self) -> dict[str, Chart]:
        """The rate against each searched dimension, with every method's best trial in each stretch of it."""
        charts = {}
        for axis in self._axes:
            drawn = [trial for trial in self._complete if axis.applies(trial.params)]
            if axis.parameter != "dimension" or not (drawn and axis.is_numeric):
                continue
            figure, plot = canvas(ylabel=RATE)
            self._slice(plot, axis, alpha=0.35)
            edges = np.linspace(min(axis.ends), max(axis.ends), DIMENSION_BINS + 1)[1:-1]
            for number, trials in enumerate(self._methods.values()):
                own = self._record.objective.ranked(t for t in trials if axis.applies(t.params))[::-1]
                leaders = {
                    np.digitize(t.params[axis.key], edges): (t.params[axis.key], _rate(t)) for t in own
                }
                if leaders:
                    plot.plot(*zip(*sorted(leaders.values()), strict=True), ms=4, lw=1.3, **look(number))
            legend(figure, [plot], 4)
            charts[axis.name] = Chart(slug(axis.name.replace(".", "-")), figure)
        return charts

    def against_metrics(self) -> dict[str, Chart]:
        """The rate against each other metric of the tables, by heading."""
        charts = {}
        for metric in self._record.metrics:
            if metric.name in self._best.metrics and metric.in_tables and not metric.is_share:
                figure, plot = canvas(xlabel=metric.heading, ylabel=RATE)
                self._scatter(plot, lambda trial, name=metric.name: trial.metrics[name])  # type: ignore[misc]
                legend(figure, [plot], 4)
                charts[metric.heading] = Chart(slug(metric.name), figure)
        return charts

    def _slice(self, plot: Axes, axis: Axis, alpha: float = 0.7) -> None:
        def place(trial: Trial) -> float | None:
            if not axis.applies(trial.params):
                return None
            return trial.params[axis.key] if axis.is_numeric else axis.ends.index(trial.params[axis.key])

        self._scatter(plot, place, alpha)
        plot.set_xlabel(short(axis.name, 34))
        if not axis.is_numeric:
            names = short_names(axis.ends, 14)
            slanted: Any = {"rotation": 30, "ha": "right"} if len(names) * max(map(len, names)) > 30 else {}
            plot.set_xticks(range(len(names)), names, **slanted)
            plot.set_xlim(-0.5, len(names) - 0.5)
            return
        low, high = min(axis.ends), max(axis.ends)
        if axis.is_logarithmic:
            plot.set_xscale("log")
            plot.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 50 else (1,), numticks=6))
            plot.xaxis.set_major_formatter("{x:g}")
            plot.xaxis.set_minor_formatter(NullFormatter())
        for end in (low, high):
            plot.axvline(end, color="0.6", lw=0.8, ls=":")

    def _scatter(self, plot: Axes, place: Callable[[Trial], float | None], alpha: float = 0.7) -> None:
        """The complete trials that have a place, and a ring around the best."""
        count = len(self._complete)
        style: dict[str, Any] = {
            "ls": "",
            "ms": 4.5 if count < 300 else 2.5,
            "mew": 0,
            "rasterized": count > MOST_VECTOR_POINTS,
        }
        for number, (method, trials) in enumerate(self._methods.items()):
            if points := [(x, _rate(trial)) for trial in trials if (x := place(trial)) is not None]:
                plot.plot(
                    *zip(*points, strict=True), alpha=alpha, label=label(method), **style, **look(number)
                )
        if (x := place(self._best)) is not None:
            title = "winner" if self._record.result else "best trial"
            plot.plot(x, _rate(self._best), "o", ms=10, mfc="none", mec="black", label=title, zorder=5)


def _rate(trial: Trial) -> float:
    return 100 * trial.metrics["rate"]
