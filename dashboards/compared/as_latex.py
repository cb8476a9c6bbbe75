"""A grid as floats that fit a two-column paper: in one column if narrow enough, and else across both."""

from collections.abc import Iterator
from itertools import accumulate

from dashboards.compared.grids import Entry, Grid
from dashboards.latex import latex, spellings
from dashboards.names import em_width, short_names
from study.results.compared.findings import ABOVE_BASELINE, BELOW_BEST

COLUMN, PAGE = 26.0, 55.0
"""In em of the table's type, in LaTeX's two-column article."""
PADDING, MARKS, SMALLER = 0.7, 1.0, 0.9
MOST_LINES = 48
_MARKS = {ABOVE_BASELINE: "*", BELOW_BEST: r"\dagger"}
_OPENING = (
    r"""% Needs \usepackage{booktabs}. With \usepackage{graphicx} it also shrinks to a narrower page."""
)
_SETTINGS = r"""\centering\footnotesize\setlength{\tabcolsep}{.35em}%
\def\fsrfit#1{\leavevmode\sbox0{#1}\ifdim\wd0>\linewidth\ifdefined\resizebox
\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0}%
\def\fsrci#1#2{\makebox[1em][l]{$^{#1}$}{\scriptsize#2}}%"""


def as_floats(grid: Grid, label: str) -> str:
    """Cameras that do not fit side by side go on below, and after a page in a further float."""
    names = short_names(grid.rows)
    headings = [short_names(part for part in camera.split(", ")) for camera in grid.cameras]
    columns = sum(_width(grid.measures[at], grid.column(at)) for at in range(len(grid.measures)))
    each = max(columns, *(em_width(part) + PADDING for parts in headings for part in parts))
    left = max(map(em_width, names)) + PADDING
    bands = grid.bands(int((PAGE - left) // each))
    kind = "table" if left + each * len(bands[0]) <= COLUMN else "table*"
    tabulars = [_tabular(grid, band, names, [_heading(headings[at], each) for at in band]) for band in bands]
    step = max(MOST_LINES // (len(names) + 4), 1)
    floats = []
    for start in range(0, len(tabulars), step):
        caption = f"{grid.title}, continued." if start else f"{grid.title}. {grid.caption}"
        body = [
            rf"\caption{{{_caption(caption)}}}" + ("" if start else rf"\label{{tab:{label}}}"),
            r"\medskip" + _SETTINGS,
            "\\par\\medskip\n".join(tabulars[start : start + step]),
        ]
        floats += [rf"\begin{{{kind}}}[tp]", *spellings("".join(body)), *body, rf"\end{{{kind}}}"]
    return "\n".join([_OPENING, *floats, ""])


def _width(heading: str, entries: list[Entry]) -> float:
    """A heading wraps between its words."""
    value, interval = (max(em_width(getattr(one, part)) for one in entries) for part in ("value", "interval"))
    own = value + (MARKS + SMALLER * interval if interval else 0)
    return max([own, *map(em_width, heading.split())]) + PADDING


def _heading(parts: list[str], room: float) -> str:
    if em_width(text := ", ".join(parts)) + PADDING <= room:
        return latex(text)
    return _stacked(parts)


def _stacked(lines: list[str]) -> str:
    return r"\shortstack{" + r"\\".join(rf"\strut {latex(line)}" for line in lines) + "}"


def _caption(text: str) -> str:
    text = latex(text).replace(r"p \textless{} ", "$p<{}$")
    return text.translate({ord(mark): f"${command}$" for mark, command in _MARKS.items()})


def _tabular(grid: Grid, band: range, names: list[str], headings: list[str]) -> str:
    """An entry with an interval takes two columns, so that values and intervals each line up."""
    spans = [1 + any(one.interval for one in grid.column(at)) for at in range(len(grid.measures))]
    alignment = "".join("r@{}l" if span == 2 else "r" for span in spans) * len(band)
    lines = [
        rf"\fsrfit{{\begin{{tabular}}{{l{alignment}}}",
        r"\toprule",
        *_head(grid, spans, headings),
        r"\midrule",
    ]
    for name, (method, row) in zip(names, grid.rows.items(), strict=True):
        entries = (_entry(one, span) for at in band for one, span in zip(row[at], spans, strict=True))
        lines += [r"\midrule"] * (method == grid.first_control) + [
            " & ".join([latex(name), *entries]) + r" \\"
        ]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}}"])


def _head(grid: Grid, spans: list[int], headings: list[str]) -> Iterator[str]:
    span = sum(spans)
    yield (
        "".join(rf" & \multicolumn{{{span}}}{{{'c' if span > 1 else 'r'}}}{{{one}}}" for one in headings)
        + r" \\"
    )
    if len(spans) > 1:
        ends = accumulate([span] * len(headings))
        yield "".join(rf"\cmidrule(lr){{{end - span + 2}-{end + 1}}}" for end in ends)
        titles = [
            rf" & \multicolumn{{2}}{{c}}{{{latex(title)}}}" if own == 2 else f" & {_stacked(title.split())}"
            for title, own in zip(grid.measures, spans, strict=True)
        ]
        yield "".join(titles * len(headings)) + r" \\"


def _entry(entry: Entry, span: int) -> str:
    value = latex(entry.value.replace("-", "−"))
    value = rf"\textbf{{{value}}}" if entry.is_best else value
    if span == 1:
        return value
    marks = "".join(f"{{{_MARKS[mark]}}}" for mark in entry.marks)
    return rf"{value} & \fsrci{{{marks}}}{{{entry.interval.replace('–', '--')}}}"
