"""Figures as PNG for the screen and PDF for print, each with its numbers as CSV."""

import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from study.papers.bench import HIGH_RESOLUTION, Curve
from study.tables import as_csv

Files = dict[str, bytes]

BILINEAR, BICUBIC = "One frame, bilinear", "Bicubic"
POCS, TUNED_POCS = "POCS", "POCS, relaxed to suit the errors"
GUNTURK, KIM, POSTERIOR = "Face space (Gunturk et al.)", "Kim et al.", "Gaussian posterior"

_STYLES = {  # Okabe and Ito's colours; the markers tell the curves apart in grey too
    HIGH_RESOLUTION: ("black", "^", "-"),
    BILINEAR: ("#777777", "x", ":"),
    BICUBIC: ("#777777", "x", ":"),
    POCS: ("#0072B2", "s", "-"),
    TUNED_POCS: ("#56B4E9", "D", "--"),
    GUNTURK: ("#D55E00", "o", "-"),
    KIM: ("#D55E00", "o", "-"),
    POSTERIOR: ("#009E73", "v", "-."),
}
_AXIS = {"feature_error": ("Feature error D (eq. 33)", 1), "rate": ("Recognition rate (%)", 100)}


def _files(name: str, figure: Figure) -> Files:
    files = {}
    for kind, metadata in (("png", None), ("pdf", {"CreationDate": None})):
        content = io.BytesIO()
        figure.savefig(content, format=kind, dpi=200, metadata=metadata)
        files[f"{name}.{kind}"] = content.getvalue()
    return files


def _chart(
    name: str, title: str, x_label: str, measure: str, lines: Mapping[str, tuple[Sequence[float], np.ndarray]]
) -> Files:
    figure = Figure(figsize=(6, 4.2), layout="constrained")
    axes = figure.subplots()
    y_label, factor = _AXIS[measure]
    for label, (x, y) in lines.items():
        colour, marker, dashes = _STYLES[label]
        size = 4.5 if len(x) < 20 else 2.5
        axes.plot(x, factor * y, marker=marker, ls=dashes, color=colour, label=label, ms=size, lw=size / 3)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.set_title(title, fontsize=10)
    if measure == "feature_error":
        axes.set_ylim(bottom=0)
    axes.grid(color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=8.5)
    return _files(name, figure)


def curve_chart(name: str, title: str, x_label: str, measure: str, curves: Mapping[str, Curve]) -> Files:
    lines = {
        label: ([point.x for point in curve], np.array([point.mean(measure) for point in curve]))
        for label, curve in curves.items()
    }
    rows = (
        {"curve": p.curve, x_label: p.x} | p.evaluation.score() for curve in curves.values() for p in curve
    )
    return _chart(name, title, x_label, measure, lines) | {f"{name}.csv": as_csv(rows).encode()}


def probe_chart(name: str, title: str, measure: str, curves: Mapping[str, Curve]) -> Files:
    """One point of each curve, probe by probe."""
    problem = next(iter(curves.values()))[0].problem
    order = problem.test.order
    values = {label: curve[0].values(measure)[order] for label, curve in curves.items()}
    rows = (
        {"probe": place + 1, "source": problem.test.faces.sources[sample]}
        | {label: float(column[place]) for label, column in values.items()}
        for place, sample in enumerate(problem.test.samples[order])
    )
    lines = {label: (range(1, len(order) + 1), column) for label, column in values.items()}
    return _chart(name, title, "Test sequence", measure, lines) | {f"{name}.csv": as_csv(rows).encode()}


def face_grid(name: str, columns: Mapping[str, np.ndarray]) -> Files:
    """A lettered column of `faces [n, height, width]` for each caption."""
    count, height, width = next(iter(columns.values())).shape
    figure = Figure(figsize=(1.2 * len(columns), 1.2 * count * height / width + 0.35), layout="compressed")
    grid = figure.subplots(count, len(columns), squeeze=False)
    for letter, cells, (caption, faces) in zip("abcdefgh", grid.T, columns.items(), strict=False):
        for cell, face in zip(cells, faces, strict=True):
            cell.imshow(face, cmap="gray", vmin=0, vmax=1, interpolation="nearest")
            cell.set(xticks=[], yticks=[], frame_on=False)
        cells[-1].set_xlabel(f"({letter}) {caption}", fontsize=8.5)
    return _files(name, figure)
