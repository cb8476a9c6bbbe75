"""The report's section on verification and the open set: a table, and ROC and DET curves."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtr, ndtri

from dashboards.charts import Chart, canvas, legend
from dashboards.page import Exhibit
from dashboards.probe_charts import look_of
from dashboards.tables import Row, Table, column, points
from study.evaluation.scorecard import Scorecard
from study.metrics.description import OPEN_SET_RATE, far_of, threshold_of
from study.results.phrases import p_value, small_percent
from study.results.verification import TAR, asked_far, verification_metrics

_TICKS = (1e-6, 1e-5, 1e-4, 0.001, 0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)


def verification_exhibits(card: Scorecard) -> list[Exhibit]:
    if not card.curves:
        return []
    table = _table(card, "Verification", ("auc", "eer", TAR))
    open_set = [_table(card, "The open set", (OPEN_SET_RATE,))] if card.impostors else []
    if not any(card.curves.values()):  # the distances were too many to keep
        return [table, *open_set]
    marks = "A mark is where the threshold from validation fell on test; the upright line is the rate asked."
    if open_set:
        chart = _roc(card, "open-set-roc", "open_set", OPEN_SET_RATE, "Named rightly and accepted (%)")
        meaning = "False accepts are impostors' probes that are taken for somebody."
        open_set.append(Exhibit("Open-set ROC", chart, meaning))
    return [
        table,
        Exhibit("ROC", _roc(card, "roc", "verification", TAR, "True accepts (%)"), marks),
        Exhibit("DET", _det(card), "The same curves on normal-deviate axes. The diagonal is equal error."),
        *open_set,
        _leads(card),
    ]


def _table(card: Scorecard, title: str, names: tuple[str, ...]) -> Exhibit:
    """The last of `names` has a threshold."""
    columns, got = [column("", "contender")], far_of(names[-1])
    for metric in map(card.metric, names):
        ends = f"{metric.name}_low", f"{metric.name}_high"
        columns.append(column(metric.heading, metric.name, show=metric.show))
        columns.append(column("95% interval", *ends, show=metric.show))
    columns.append(column("false accepts (%)", got, show=small_percent))
    columns.append(column("95% interval", f"{got}_low", f"{got}_high", show=small_percent))
    keys = [*(key for one in columns[1:] for key in one.keys), threshold_of(names[-1])]
    rows: list[Row] = [
        {"contender": card.label(name)} | {key: card.scores[name].get(key) for key in keys}
        for name in card.contenders
    ]
    caption = (
        f"Each contender's threshold was set on validation for {small_percent(asked_far(card))}% false "
        "accepts. The last columns are what it got on test."
    )
    return Exhibit(title, Table(title.lower().removeprefix("the ").replace(" ", "-"), columns, rows), caption)


def _leads(card: Scorecard) -> Exhibit:
    rows: list[Row] = [
        {"metric": metric.title, "against": card.label(name)} | found[metric.name]
        for metric in verification_metrics(card)
        for name, found in card.differences.items()
    ]
    columns = [
        column("metric"),
        column("against"),
        column("difference (points)", "difference", show=points),
        column("its 95% interval", "low", "high", show=points),
        column("p", "p_value", show=p_value),
        column("the winner is", "verdict"),
    ]
    caption = "Paired, by person. A lead that comes with clearly more false accepts gets no verdict."
    table = Table("verification-leads", columns, rows)
    return Exhibit("The winner against each, in these figures", table, caption, folded=True)


def _draw(plot: Axes, card: Scorecard, kind: str, metric: str, *, as_rejects: bool = False) -> float:
    """Each contender's curve, in percent. Gives the lowest false-accept rate that can be told from none."""
    far = asked_far(card)
    lowest = min([far, *(rate for curves in card.curves.values() for rate in curves[kind]["false"] if rate)])
    for place, name in enumerate(card.contenders):
        curve, score = card.curves[name][kind], card.scores[name]
        false = np.array([*curve["false"], score[far_of(metric)]]).clip(0.7 * lowest)
        true = np.array([*curve["true"], score[metric]])
        x, y = 100 * false, 100 * (1 - true if as_rejects else true)
        order = np.lexsort((true, false))
        mark = [int(order.argmax())]
        style: dict[str, Any] = look_of(name, place, {name: name}) | {
            "markevery": mark,
            "ms": 6,
            "drawstyle": "steps-post",
        }
        plot.plot(x[order], y[order], label=card.label(name), **style)
    plot.axvline(100 * far, color="0.6", lw=0.8, zorder=1)
    return lowest


def _roc(card: Scorecard, name: str, kind: str, metric: str, ylabel: str) -> Chart:
    figure, plot = canvas(xlabel="False accepts (%)", ylabel=ylabel, xscale="log")
    plot.set_xlim(70 * _draw(plot, card, kind, metric), 100)
    plot.xaxis.set_major_formatter("{x:g}")
    legend(figure, [plot])
    return Chart(name, figure)


def _det(card: Scorecard) -> Chart:
    figure, plot = canvas(xlabel="False accepts (%)", ylabel="False rejects (%)")
    lowest = _draw(plot, card, "verification", TAR, as_rejects=True)
    most = 1 - min(curves["verification"]["true"][0] for curves in card.curves.values())
    ranges = (
        (0.7 * lowest, 0.8),
        (min(0.7 / len(card.probes["person"]), 0.04), np.clip(1.1 * most, 0.5, 0.99)),
    )
    scale = (lambda rate: ndtri(np.clip(rate / 100, 1e-9, 1 - 1e-9)), lambda deviate: 100 * ndtr(deviate))
    plot.set_xscale("function", functions=scale)
    plot.set_yscale("function", functions=scale)
    for axis, (low, high) in zip((plot.xaxis, plot.yaxis), ranges, strict=True):
        axis.set_ticks([100 * tick for tick in _TICKS if low <= tick <= high])
        axis.set_major_formatter("{x:g}")
    plot.plot([1e-4, 99], [1e-4, 99], color="0.6", lw=0.8, zorder=1)
    plot.set(xlim=np.multiply(100, ranges[0]), ylim=np.multiply(100, ranges[1]))
    legend(figure, [plot])
    return Chart("det", figure)
