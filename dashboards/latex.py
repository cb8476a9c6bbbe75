"""A table's cells as LaTeX that fits a page, under pdflatex and XeLaTeX alike."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dashboards.names import em_width

PAGE, WIDEST_CELL, PADDING = 35.0, 16.0, 0.9
"""In em of the small type: the text of a standard article, a cell before it wraps, and a column's margins."""
MOST_LINES = 36
_ESCAPED = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\textquotedbl{}",
    "`": r"\textasciigrave{}",
    "[": "{[}",  # after the end of a row, these two would be its arguments
    "*": "{*}",
    "−": "$-$",
}
_ACCENTS = {
    "\u0302": r"\^{%s}",
    "\u0306": r"\u{%s}",
    "\u0308": r"\"{%s}",
    "\u0304": r"\={%s}",
    "\u0300": r"\`{%s}",
    "\u0301": r"\'{%s}",
    "\u0303": r"\~{%s}",
    "\u0307": r"\.{%s}",
    "\u030c": r"\v{%s}",
    "\u0309": r"\leavevmode\vbox{\offinterlineskip\ialign{\hfil##\hfil\cr"
    r"\vbox to.7ex{\hbox{'}\vss}\cr%s\cr}}",
    "\u0323": r"\d{%s}",
    "\u0327": r"\c{%s}",
    "\u0331": r"\b{%s}",
    "\u031b": r"%s\kern-.17em\raisebox{-.25ex}{'}\kern-.08em",
}
"""Combining marks, from the innermost. T1 has no hook or horn, so Vietnamese gets an apostrophe for each."""
_SYMBOLS = {"σ": r"\sigma", "λ": r"\lambda", "β": r"\beta", "ω": r"\omega", "≤": r"\leq", "≥": r"\geq"}
_OPENING = r"""% Needs \usepackage{booktabs}, and \usepackage[T1]{fontenc} or XeLaTeX's fontspec.
% With \usepackage{graphicx} it also shrinks to a narrower column.
\begingroup\small\setlength{\tabcolsep}{.45em}%
\def\fsrfit#1{\leavevmode\sbox0{#1}\ifdim\wd0>\linewidth\ifdefined\resizebox
\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi\usebox0}\parindent0pt"""
_SPELL = (
    r"\def\fsrspell#1#2{\ifcsname u8:\detokenize{#1}\endcsname\else"
    r"\expandafter\def\csname u8:\detokenize{#1}\endcsname{#2}\fi}%"
)
"""Teaches pdflatex a letter that it does not know. XeLaTeX never asks."""


def latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", unicodedata.normalize("NFC", text).translate(str.maketrans(_ESCAPED)))


def tabulars(head: Sequence[str], body: Sequence[Sequence[str]], numeric: Sequence[bool]) -> str:
    """A table that is too wide or long for a page goes on in another, which repeats the first column."""
    widths = [_column_width(title, [row[at] for row in body]) for at, title in enumerate(head)]
    parts = [
        _tabular([head, *rows], columns, widths, numeric)
        for columns in _column_groups(head, widths)
        for rows in _row_groups(body, {at: widths[at] for at in columns})
    ]
    text = "\\par\\medskip\n".join(parts)
    return "\n".join([_OPENING, *spellings(text), text + r"\par\endgroup", ""])


def spellings(text: str) -> list[str]:
    """The lines that pdflatex must read before `text`, within the same group."""
    spelt = [rf"\fsrspell{{{one}}}{{{_spelling(one)}}}%" for one in sorted(set(text)) if ord(one) > 255]
    return [_SPELL, *spelt] if spelt else []


def _column_width(title: str, cells: list[str]) -> float:
    """A title wraps between its words."""
    return min(max(map(em_width, [*title.split(), *cells]), default=0), WIDEST_CELL)


def _column_groups(head: Sequence[str], widths: list[float]) -> list[list[int]]:
    """As few as fit the page, and equally full. An interval stays with the value before it."""
    if len(head) < 2:
        return [[0]] * len(head)
    starts = [at for at in range(1, len(head)) if at == 1 or "interval" not in head[at]]
    units = [list(range(*ends)) for ends in pairwise([*starts, len(head)])]

    def packed(room: float) -> list[list[int]]:
        groups = [[0, *units[0]]]
        for unit in units[1:]:
            if sum(widths[at] + PADDING for at in groups[-1] + unit) > room:
                groups.append([0])
            groups[-1] += unit
        return groups

    return next(found for room in range(int(PAGE) + 1) if len(found := packed(room)) <= len(packed(PAGE)))


def _row_groups(body: Sequence[Sequence[str]], widths: dict[int, float]) -> Iterator[list[Sequence[str]]]:
    rows, lines = list[Sequence[str]](), 0.0
    for row in body:
        height = max(1 if (w := em_width(row[at])) <= room else 1 + w / room for at, room in widths.items())
        if rows and lines + height > MOST_LINES:
            yield rows
            rows, lines = [], 0
        rows.append(row)
        lines += height
    yield rows


def _tabular(
    rows: list[Sequence[str]], columns: list[int], widths: list[float], numeric: Sequence[bool]
) -> str:
    head, *body = (
        " & ".join(_cell(row[at], widths[at], numeric[at], "t" if place else "b") for at in columns) + r" \\"
        for place, row in enumerate(rows)
    )
    alignment = "".join("r" if numeric[at] else "l" for at in columns)
    opening = rf"\fsrfit{{\begin{{tabular}}{{{alignment}}}"
    return "\n".join([opening, r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}}"])


def _cell(text: str, width: float, is_numeric: bool, anchor: str) -> str:
    if em_width(text) <= width:
        return latex(text)
    words = (
        r"\allowbreak{}".join(map(latex, re.findall(r"[^./_:-]{1,8}[./_:-]?|.", word)))
        if em_width(word) > width
        else latex(word)
        for word in unicodedata.normalize("NFC", text).split()
    )
    ragged = "left" if is_numeric else "right"
    return rf"\parbox[{anchor}]{{{width:.1f}em}}{{\ragged{ragged}\strut {' '.join(words)}\strut}}"


def _spelling(character: str) -> str:
    """For pdflatex. What is no Latin letter shows as a bold question mark, like an unknown reference."""
    if character in _SYMBOLS:
        return f"${_SYMBOLS[character]}$"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if not (letter.isascii() and letter.isalpha() and {*marks} <= _ACCENTS.keys()):
        return rf"\textbf{{?}}\PackageWarning{{fsr}}{{U+{ord(character):04X} needs XeLaTeX or LuaLaTeX}}"
    text = r"\i" if letter == "i" and marks == ["\u0309"] else letter
    for mark in sorted(marks, key=list(_ACCENTS).index):
        text = _ACCENTS[mark] % (f"{{{text}}}" if mark == "\u0309" else text)
    return text
