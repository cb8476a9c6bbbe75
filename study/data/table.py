"""The rows of a manifest, as spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from study.data import limits
from study.errors import InputError

SUFFIXES = {".csv", ".tsv", ".txt"}
LANDMARKS = tuple(f"{part}_{axis}" for part in ("left_eye", "right_eye", "mouth") for axis in "xy")

_HEADINGS = {
    "path": ("path", "file", "filename", "filepath", "image", "imagepath", "video", "clip"),
    "person": ("person", "personid", "subject", "subjectid", "identity", "label"),
    "condition": ("condition",),
    "split": ("split",),
    **{name: (name.replace("_", ""),) for name in LANDMARKS},
}
"""What each column may be called, best first, in lower case and without punctuation."""
_TITLE_ROWS = 50


def read_table(path: Path) -> tuple[dict[int, dict[str, str]], list[str]]:
    """The known cells of each row by its line number, and the headings of the other columns."""
    limits.MANIFEST_BYTES.check(path.stat().st_size, path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as 'CSV UTF-8'.") from None
    start, delimiter, header = _find_header(text, path)
    columns = _columns(header)
    for index in columns.values():
        if list(map(_plain, header)).count(_plain(header[index])) > 1:
            raise InputError(f"{path}, line {start}: two columns are called {header[index]}.")
    rows = {}
    for line, cells in _rows(text, delimiter, start, path):
        if any(cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: more cells than headings. Quote any that holds {delimiter!r}."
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


def _find_header(text: str, path: Path) -> tuple[int, str, list[str]]:
    """The first line that names a path and a person: its number, delimiter and cells."""
    lines = [line[:10_000] for line in text.split("\n", _TITLE_ROWS)[:_TITLE_ROWS]]
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t|":
            cells = [
                cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            ]
            if {"path", "person"} <= _columns(cells).keys():
                return number, delimiter, cells
    raise InputError(
        f"{path} needs a row of headings that has 'path' and 'person'. It starts {lines[0][:80]!r}."
    )


def _rows(text: str, delimiter: str, start: int, path: Path) -> Iterator[tuple[int, list[str]]]:
    body = "".join(text.split("\n", start)[start:])
    reader = csv.reader(io.StringIO(body), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield start + reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}.") from None
