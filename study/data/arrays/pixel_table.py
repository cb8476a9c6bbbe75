"""A CSV file with a face in each row, as Kaggle hands them out."""

import csv
import re
from collections import Counter
from typing import Any

import numpy as np

from study.data import limits
from study.data.listing import natural_key
from study.data.paths import File, head, size_of

_FEWEST_PIXELS = 64
_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?")
_FILE_NAME = re.compile(r"[/\\]|\w\.[a-zA-Z]\w\w")


def is_pixel_table(path: File) -> bool:
    return bool(_first_lines(path))


def read_pixel_table(path: File, has_labels: bool) -> dict[str, np.ndarray]:
    """The variable `pixels`, and one for each other column."""
    import pandas as pd

    limits.UNPACKED_BYTES.check(4 * size_of(path), path)  # two characters may become eight bytes
    lines = _first_lines(path)
    first = lines[-1]
    delimiter = next((mark for mark in ";\t," if mark in first), " ")
    *above_cells, cells = (
        next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines
    )
    headings = [
        number
        for number, own in enumerate([*above_cells, cells])
        if _counts_up(own)
        or (own is not cells and len(own) == len(cells) and 2 * sum(map(bool, own)) > len(own))
    ]
    has_headings = bool(headings)
    with path.open("rb") as file:
        table = pd.read_csv(
            file,
            sep=delimiter,
            decimal="," if delimiter in ";\t" and "," in first else ".",
            skiprows=headings[0] if headings else len(above_cells),
            header=0 if has_headings else None,
            skipinitialspace=True,
        )
    table = table.dropna(how="all").dropna(axis=1, how="all")
    pixels = _pixel_columns(table) if has_headings else _beside_labels(table, has_labels)
    if len(pixels) == 1:
        faces = np.array([np.array(re.findall(r"[^\s,\[\]]+", cell), float) for cell in table[pixels[0]]])
    else:
        faces = table[pixels].to_numpy(float)
    others = table.drop(columns=pixels).fillna("")
    named = {name.strip() if has_headings else "label": np.array(others[name].tolist()) for name in others}
    return {**named, "pixels": faces}


def _first_lines(path: File) -> list[str]:
    """Those up to the first that is a long run of numbers; none if there is no such line near the top.

    A picture's name beside the numbers makes them landmarks, unless a heading calls them pixels.
    """
    lines = head(path, 2**21).decode("utf-8-sig", "replace").splitlines()[:20]
    for number, line in enumerate(lines, 1):
        count = sum(bool(_NUMBER.fullmatch(cell)) for cell in re.split(r'[\s,;"]+', line))
        if count >= _FEWEST_PIXELS:
            is_manifest = _FILE_NAME.search(line) and "pixel" not in "".join(lines[:number]).lower()
            return [] if is_manifest else lines[:number]
    return []


def _counts_up(cells: list[str]) -> bool:
    """Whether these are the headings that pandas gives: 0, 1, 2 and so on."""
    numbers = sorted(int(cell) for cell in cells if cell.isdecimal())
    return len(numbers) >= _FEWEST_PIXELS and set(np.diff(numbers)) == {1}


def _pixel_columns(table: Any) -> list[str]:
    """`pixel0`, `pixel1` and so on, or the one column whose cells hold all the pixels."""
    if len(table.columns) < _FEWEST_PIXELS:
        return [max(table.columns, key=lambda column: len(str(table[column].iloc[0])))]
    forms = {heading: re.sub(r"\d+", "#", heading.strip()) for heading in table.columns}
    usual = Counter(forms.values()).most_common(1)[0][0]
    return sorted((heading for heading, form in forms.items() if form == usual), key=natural_key)


def _beside_labels(table: Any, has_labels: bool) -> list[int]:
    """The pixels of a table without headings: every column but the end that has far fewer values."""
    columns = list(table.columns)
    if not has_labels:
        return columns
    values = {
        end: table[end].nunique() * (table[end].dtype.kind in "iuf") for end in (columns[0], columns[-1])
    }
    if 2 * min(values.values()) > max(values.values()):
        raise ValueError("it is unclear which column has the labels. Add headings, or set data.per_person")
    columns.remove(min(values, key=values.__getitem__))
    return columns
