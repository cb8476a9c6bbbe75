"""A grid as floats that fit a two-column paper: in one column if narrow enough, and else across both."""

from collections.abc import Iterator
from itertools import accumulate

from dashboards.compared.grids import Entry, Grid
from dashboards.latex import latex, spellings
from dashboards.names import em_width, short_names
from study.results.compared.findings import ABOVE_BASELINE, BELOW_BEST

COLUMN, PAGE = 26.0, 55.0
"""In em of the table's type, in LaTeX's two-column article."""
PADDING, WIDEST_PADDING, MARKS, SMALLER = 0.7, 1.5, 1.15, 0.9
LINES, RULES = 54, 2.3
"""In rows: that article's page below a caption, and the rules and space around a band."""
_MARKS = {ABOVE_BASELINE: "*", BELOW_BEST: r"\dagger"}
_OPENING = r"""% Needs \usepackage{booktabs}, and for accented names \usepackage[T1]{fontenc}.
% With \usepackage{graphicx} it also shrinks to a narrower page."""
_COMMANDS = r"""\def\fsrfit#1{\leavevmode\sbox0{#1}\ifdim\wd0>\linewidth\ifdefined\resizebox
\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0}%
\def\fsrci#1#2{\makebox[1.15em][l]{$^{#1}$}{\scriptsize#2}}%"""


def as_floats(grid: Grid, label: str) -> str:
    """Cameras that do not fit side by side go on below, and after a page in a further float."""
    names = short_names(grid.rows)
    headings = [short_names(part for part in camera.split(", ")) for camera in grid.cameras]
    columns = sum(_width(grid.measures[at], grid.column(at)) for at in range(len(grid.measures)))
    each = max(columns, *(em_width(part) + PADDING for parts in headings for part in parts))
    left = max(map(em_width, names)) + PADDING
    bands = grid.bands(int((PAGE - left) // each))
    width, count = left + each * len(bands[0]), 1 + len(grid.measures) * len(bands[0])
    kind, room = ("table", COLUMN) if width <= COLUMN else ("table*", PAGE)
    padding = min(PADDING + max(room - width, 0) / count, WIDEST_PADDING)
    tabulars = [_tabular(grid, band, names, [_heading(headings[at], each) for at in band]) for band in bands]
    head = max(len(parts) for parts in headings) if any("shortstack" in one for one in tabulars) else 1
    height = len(names) + head + (len(grid.measures) > 1) + RULES
    step = max(int((LINES - 0.9 * em_width(grid.caption) / room) // height), 1)
    floats = []
    for start in range(0, len(tabulars), step):
        body = [
            rf"\caption{{{latex(grid.title)}{', continued' * bool(start)}.}}"
            + ("" if start else rf"\label{{tab:{label}}}"),
            rf"\smallskip\centering\footnotesize\setlength{{\tabcolsep}}{{{padding / 2:.2f}em}}%",
            _COMMANDS,
            "\\par\\smallskip\n".join(tabulars[start : start + step]),
            *([] if start else [rf"\par\smallskip\parbox{{\linewidth}}{{{_notes(grid.caption)}}}"]),
        ]
        floats += [rf"\begin{{{kind}}}[tp]", *spellings("".join(body)), *body, rf"\end{{{kind}}}"]
    return "\n".join([_OPENING, *floats, ""])


def _width(heading: str, entries: list[Entry]) -> float:
    value, interval = (max(em_width(getattr(one, part)) for one in entries) for part in ("value", "interval"))
    return max(value + (MARKS + SMALLER * interval if interval else 0), em_width(heading)) + PADDING


def _heading(parts: list[str], room: float) -> str:
    if em_width(text := ", ".join(parts)) + PADDING <= room:
        return latex(text)
    return r"\shortstack{" + r"\\".join(rf"\strut {latex(part)}" for part in parts) + "}"


def _notes(text: str) -> str:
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
            rf" & \multicolumn{{2}}{{c}}{{{latex(title)}}}" if own == 2 else f" & {latex(title)}"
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
