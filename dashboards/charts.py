"""What all of the report's figures share: their look, and their forms as SVG and PDF."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from study.results.phrases import printable

HALF, FULL = 5.0, 10.2
"""Widths in inches, on a page of two columns."""
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's, which colour-blind readers tell apart."""
MARKERS = "os^Dv<>P"
_STYLE: Any = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "grid.color": "0.92",
    "legend.frameon": False,
    "text.parse_math": False,  # users' names stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "fsr",
    "pdf.fonttype": 42,
}


@contextmanager
def styled() -> Iterator[None]:
    """Whatever the user's matplotlibrc says. A glyph that the font lacks is left to the browser."""
    with matplotlib.rc_context(), warnings.catch_warnings(action="ignore"):
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE)
        yield


@dataclass(frozen=True)
class Chart:
    name: str
    figure: Figure

    @cached_property
    def svg(self) -> bytes:
        return self._saved("svg", {"Date": None})

    @property
    def is_wide(self) -> bool:
        return self.figure.get_figwidth() > HALF

    def files(self) -> dict[str, bytes]:
        return {f"{self.name}.svg": self.svg, f"{self.name}.pdf": self._saved("pdf", {"CreationDate": None})}

    def _saved(self, kind: str, metadata: dict[str, None]) -> bytes:
        content = io.BytesIO()
        with styled():
            self.figure.savefig(content, format=kind, metadata=metadata, dpi=200)
        return content.getvalue()


def canvas(width: float = HALF, height: float = 3.4, **labels: Any) -> tuple[Figure, Axes]:
    figure = Figure((width, height), layout="constrained")
    return figure, figure.add_subplot(**labels)


def short(name: object, most: int = 28) -> str:
    text = printable(str(name))
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2) + 1 :]}"


def label(name: str) -> str:
    """A user's name for the legend, from which a leading underscore would hide it."""
    return f" {short(name, 24)}"


def legend(figure: Figure, axes: Sequence[Axes], columns: int = 3) -> None:
    """Below the figure, naming each label once."""
    named = {
        text: mark for each in axes for mark, text in zip(*each.get_legend_handles_labels(), strict=True)
    }
    figure.legend(named.values(), named.keys(), loc="outside lower center", ncols=columns, columnspacing=1.2)


def look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}
