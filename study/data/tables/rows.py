"""The rows of a manifest, as spreadsheets and scripts save them."""

import csv
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from study.data import limits
from study.data.listing import some
from study.data.paths import File, naming_damage, size_of
from study.data.pictures import images, video
from study.errors import InputError

TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
SUFFIXES = (*TEXT_SUFFIXES, ".xlsx")
THREE_POINTS, FIVE_POINTS = (
    tuple(f"{part}_{axis}" for part in ("left_eye", "right_eye", *lower) for axis in "xy")
    for lower in (["mouth"], ["nose", "left_mouth", "right_mouth"])
)
LANDMARKS = tuple(dict.fromkeys(THREE_POINTS + FIVE_POINTS))

_HEADINGS = {
    "path": ("path", "file", "filename", "filepath", "image", "imagepath", "video", "clip"),
    "person": ("person", "personid", "subject", "subjectid", "identity", "label"),
    "condition": ("condition",),
    "split": ("split",),
    **{name: (name.replace("_", ""),) for name in LANDMARKS},
    **{
        f"{side}_mouth_{axis}": (f"{side}mouth{axis}", f"mouth{side}{axis}")
        for side in ("left", "right")
        for axis in "xy"
    },
}
"""What each column may be called, best first, in lower case and without punctuation."""
_TITLE_ROWS = 50
_DELIMITERS = ",;\t| "
_PICTURE = "(?i:{})".format("|".join(map(re.escape, sorted(images.SUFFIXES | video.SUFFIXES))))
_PATH = re.compile(rf"{_PICTURE}$|\w[/\\]\w")

Line = tuple[int, list[str]]
"""A line's number and cells."""


def read_rows(path: File) -> tuple[dict[int, dict[str, str]], list[str]]:
    """The known cells of each row by its line number, and the headings of the other columns."""
    limits.MANIFEST_BYTES.check(size_of(path), path)
    with path.open("rb") as file:
        content = io.BytesIO(file.read())
    (start, header), *lines = (_workbook if path.suffix.lower() == ".xlsx" else _text)(content, path)
    columns = _columns(header)
    for index in columns.values():
        if list(map(_plain, header)).count(_plain(header[index])) > 1:
            raise InputError(f"{path}, line {start}: two columns are called {header[index]}.")
    rows = {}
    for line, cells in lines:
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: more cells than headings. Quote any that holds a delimiter."
            )
        if any(cells) and cells != header:
            cells += [""] * len(header)
            rows[line] = {
                name: cells[i] if name == "path" else _tidy(cells[i]) for name, i in columns.items()
            }
            limits.IMAGES.check(len(rows), path)
    if not rows:
        raise InputError(f"{path} has no rows below its headings.")
    return rows, [
        heading for index, heading in enumerate(header) if heading and index not in columns.values()
    ]


def _tidy(cell: str) -> str:
    """Without the differences that a spreadsheet does not show: kinds of space, wide letters, 7.0 for 7."""
    text = re.sub(r"[\s\0\u200b\ufeff]+", " ", unicodedata.normalize("NFKC", cell)).strip()
    return re.sub(r"^(\d+)\.0+$", r"\1", text)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.lower())


def _columns(header: list[str]) -> dict[str, int]:
    plain = list(map(_plain, header))
    return {
        name: plain.index(spelling)
        for name, spellings in _HEADINGS.items()
        for spelling in reversed(spellings)
        if spelling in plain
    }


def _text(content: io.BytesIO, path: File) -> Iterable[Line]:
    """The headings and the lines below them."""
    try:
        lines = io.TextIOWrapper(content, "utf-8-sig").readlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    starts = {mark: [_cells(line[:10_000], mark) for line in lines[:_TITLE_ROWS]] for mark in _DELIMITERS}
    for find in _named_header, _implied_header:
        for delimiter, start in starts.items():
            if header := find(start):
                return [header, *_split(lines, header[0], delimiter, path)]
    raise _without_headings(path, "".join(lines[:1]).strip())


def _cells(line: str, delimiter: str) -> list[str]:
    """Between spaces, a path may hold spaces itself, and so may the name after it."""
    pair = (
        re.fullmatch(rf"([^\"]+{_PICTURE})\s+([^\s\"]+|[^\d\"]+)", line.strip()) if delimiter == " " else None
    )
    cells = (
        pair.groups() if pair else next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    )
    return [cell.strip() for cell in cells]


def _split(lines: list[str], start: int, delimiter: str, path: File) -> Iterable[Line]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            line = start + reader.line_num
            yield line, _cells(lines[line - 1], " ") if delimiter == " " else [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}.") from None


def _named_header(lines: list[list[str]]) -> Line | None:
    return next(
        (line for line in enumerate(lines, 1) if {"path", "person"} <= _columns(line[1]).keys()), None
    )


def _implied_header(lines: list[list[str]]) -> Line | None:
    """The headings of a list that has none, if it starts with a picture and its person in either order."""
    for number, cells in enumerate(lines):
        if any(cells) and not cells[0].startswith(("#", "sep=")):
            header = [cell and ("path" if _PATH.search(cell) else "person") for cell in cells]
            return (number, header) if sorted(filter(None, header)) == ["path", "person"] else None
    return None


def _workbook(content: io.BytesIO, path: File) -> Iterable[Line]:
    """The headings and the lines below them, from the one visible sheet that is a manifest."""
    import openpyxl

    with naming_damage(path), warnings.catch_warnings(action="ignore"):
        limits.SHEET_BYTES.check(sum(part.file_size for part in zipfile.ZipFile(content).infolist()), path)
        book = openpyxl.load_workbook(content, read_only=True, data_only=True)
        sheets = {s.title: list(_sheet_lines(s)) for s in book.worksheets if s.sheet_state == "visible"}
    for find in _named_header, _implied_header:
        tables = {
            title: [header, *islice(enumerate(lines, 1), header[0], None)]
            for title, lines in sheets.items()
            if (header := find(lines[:_TITLE_ROWS]))
        }
        if len(tables) > 1:
            raise InputError(f"{path} has a manifest on several sheets ({some(list(tables))}). Keep one.")
        if tables:
            return tables.popitem()[1]
    filled = (cells for lines in sheets.values() for cells in lines if any(cells))
    raise _without_headings(path, ", ".join(next(filled, [])))


def _sheet_lines(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs record them wrongly
    for values in sheet.iter_rows(values_only=True):
        yield ["" if value is None else str(value).strip() for value in values]


def _without_headings(path: File, start: str) -> InputError:
    return InputError(
        f"{path} needs a row of headings that has 'path' and 'person', or just those two columns. "
        f"It starts {start[:80]!r}."
    )
