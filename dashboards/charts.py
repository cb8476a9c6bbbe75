"""What all of the report's figures share: their look, and their forms as SVG and PDF."""

import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dashboards.names import em_width, short_names
from dashboards.names import short as short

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


def label(name: str) -> str:
    """A user's name for `legend`. A leading underscore would hide it."""
    return f" {name}"


def legend(figure: Figure, axes: Sequence[Axes], columns: int = 3) -> None:
    """Below the figure, which grows to hold it. Each label is named once, in at most `columns` columns."""
    named = {
        text: mark for each in axes for mark, text in zip(*each.get_legend_handles_labels(), strict=True)
    }
    texts = short_names((text.removeprefix(" ") for text in named), 48)
    columns = max(1, min(columns, int(figure.get_figwidth() / (inches(texts) + 0.5))))
    figure.set_figheight(figure.get_figheight() + 0.19 * max(-(-len(texts) // columns) - 2, 0))
    figure.legend(
        named.values(), [*map(label, texts)], loc="outside lower center", ncols=columns, columnspacing=1.2
    )


def inches(texts: Iterable[str]) -> float:
    """About the length of the longest."""
    return 1.1 * max(map(em_width, texts), default=0) * _STYLE["font.size"] / 72


def look(number: int) -> dict[str, Any]:
    """The colours repeat after eight, and then with other markers."""
    marker = MARKERS[(number + number // len(COLOURS)) % len(MARKERS)]
    return {"color": COLOURS[number % len(COLOURS)], "marker": marker}
