"""The rate against each setting of the camera that a comparison varies, at the size of a paper's figures."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dashboards.charts import COLOURS, Chart, label, legend, look
from dashboards.names import short, short_names
from study.config.camera import camera_settings
from study.results.compared.cameras import camera_labels, described, varying
from study.results.compared.table import ComparisonTable, Row

COLUMN, PAGE = 3.15, 6.45
"""Inches, in LaTeX's two-column article."""
ACROSS, MOST_PANELS = 3, 9
_CONTROL_LINES = ("--", ":", "-.")
_AXES = {"scale": "scale (downsampling factor)", "noise": "noise (grey levels)"}

Camera = dict[str, Any]


def curves(table: ComparisonTable) -> dict[str, Chart]:
    """By title. Where no number varies, the methods' intervals stand side by side."""
    found = {}
    for key in varying(table.design.cameras):
        for number, panels in enumerate(_pages(list(_panels(table.design.cameras, key).items())), 1):
            title, name = f"Rate against {key}", f"rate-by-{key}"
            title, name = (title, name) if number == 1 else (f"{title} ({number})", f"{name}-{number}")
            found[title] = Chart(name, _curves(table, key, dict(panels)))
    if not found:
        labelled = list(zip(camera_labels(table.design.cameras), table.design.cameras, strict=True))
        for number, cameras in enumerate(_pages(labelled), 1):
            title, name = ("Rates", "rates") if number == 1 else (f"Rates ({number})", f"rates-{number}")
            found[title] = Chart(name, _intervals(table, dict(cameras)))
    return found


def _pages(panels: list[Any]) -> Iterator[list[Any]]:
    return (panels[start : start + MOST_PANELS] for start in range(0, len(panels), MOST_PANELS))


def _panels(cameras: list[Camera], key: str) -> dict[str, list[Camera]]:
    """The cameras that differ only in the number at `key`, by what they share."""
    others, panels = [other for other in varying(cameras) if other != key], dict[str, list[Camera]]()
    numeric = [camera for camera in cameras if isinstance(camera_settings(camera).get(key), int | float)]
    for camera in sorted(numeric, key=lambda camera: camera_settings(camera)[key]):
        panels.setdefault(described(camera, others), []).append(camera)
    return {title: own for title, own in panels.items() if len(own) > 1}


def _figure(titles: list[str], height: float) -> tuple[Figure, list[Axes]]:
    columns = min(len(titles), 2 if len(titles) == 4 else ACROSS)
    rows = -(-len(titles) // columns)
    figure = Figure((COLUMN if len(titles) == 1 else PAGE, 0.7 + rows * height), layout="constrained")
    axes: list[Axes] = []
    for place, title in enumerate(short_names(titles, 30 if columns == ACROSS else 44)):
        axes.append(
            figure.add_subplot(rows, columns, place + 1, title=title, sharey=axes[0] if axes else None)
        )
        axes[-1].tick_params(labelleft=not place % columns)
    return figure, axes


def _curves(table: ComparisonTable, key: str, panels: dict[str, list[Camera]]) -> Figure:
    figure, axes = _figure(list(panels), 2.2)
    for each, cameras in zip(axes, panels.values(), strict=True):
        values = np.array([camera_settings(camera)[key] for camera in cameras], float)
        places = np.log2(values) if key in ("scale", "frames") else values
        for number, method in enumerate(table.rows):
            aside = (number - (len(table.rows) - 1) / 2) * np.ptp(places) * min(0.01, 0.1 / len(table.rows))
            rates, reach = _points([table.cell(method, camera) for camera in cameras])
            style = _style(table, number)
            each.plot(places + aside, rates, label=label(method), **style)
            each.errorbar(
                places + aside, rates, reach, fmt="none", ecolor=style["color"], elinewidth=0.6, alpha=0.6
            )
        each.set_xticks(places, [f"{value:g}" for value in values])
        each.set_xlabel(_AXES.get(key, short(key)) if len(panels) < ACROSS else short(key))
        each.set_ylabel("rate (%)" if each.get_subplotspec().is_first_col() else "")  # type: ignore[union-attr]
    legend(figure, axes, 6)
    return figure


def _intervals(table: ComparisonTable, cameras: dict[str, Camera]) -> Figure:
    figure, axes = _figure(list(cameras), 0.2 + 0.18 * len(table.rows))
    for each, camera in zip(axes, cameras.values(), strict=True):
        for number, method in enumerate(table.rows):
            rates, reach = _points([table.cell(method, camera)])
            each.errorbar(
                rates, [-number], xerr=reach, fmt="o", color=_style(table, number)["color"], markersize=3.5
            )
        each.set_xlabel("rate (%)")
    axes[0].set_yticks(-np.arange(len(table.rows)), short_names(table.rows, 20))
    return figure


def _points(cells: list[Row | None]) -> tuple[np.ndarray, np.ndarray]:
    """The rates in percent, and how far their intervals reach down and up. A missing cell leaves a gap."""
    keys = ("rate", "rate_low", "rate_high")
    rates, low, high = 100 * np.array([[cell[key] if cell else np.nan for cell in cells] for key in keys])
    return rates, np.maximum([rates - low, high - rates], 0)


def _style(table: ComparisonTable, number: int) -> dict[str, Any]:
    if (control := number - len(table.design.methods)) >= 0:
        return {"color": "0.35", "linestyle": _CONTROL_LINES[control % len(_CONTROL_LINES)]}
    hollow = {"markerfacecolor": "white"} if number >= len(COLOURS) else {}  # the colours repeat
    return look(number) | {"markersize": 3.5} | hollow
