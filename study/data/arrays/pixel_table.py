"""A CSV file with a face in each row, as Kaggle hands them out."""

import re
from collections import Counter
from typing import Any

import numpy as np

from study.data import limits
from study.data.paths import File, head, size_of
from study.data.tables.rows import is_header

_FEWEST_PIXELS = 64
_FILE_NAME = re.compile(r"[/\\]|\.[^\W\d]\w+$")
_NUMBER = re.compile(r"[-+]?\d*\.?\d+(?:[eE][-+]?\d+)?")


def is_pixel_table(path: File) -> bool:
    """Whether its second line is many numbers, and no picture's name with its landmarks."""
    lines = head(path, 2**21).decode(errors="replace").splitlines()[:2]
    cells = [re.split(r'[\s,;"]+', line) for line in lines if line.strip()]
    if len(cells) < 2 or (is_header(cells[0]) and any(map(_FILE_NAME.search, cells[1]))):
        return False
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in cells[1])
    return numbers >= max(_FEWEST_PIXELS, len(cells[1]) - 16)


def read_pixel_table(path: File, has_labels: bool) -> dict[str, np.ndarray]:
    """The variable `pixels`, and one for each other column."""
    import pandas as pd

    limits.UNPACKED_BYTES.check(4 * size_of(path), path)  # two characters may become eight bytes
    first = head(path, 2**20).decode("utf-8-sig", "replace").splitlines()[0]
    delimiter = next((mark for mark in ";\t," if mark in first), " ")
    headings = [cell.strip('" ') for cell in first.split(delimiter)]
    numbers = [cell for cell in headings if _NUMBER.fullmatch(cell)]
    is_counting = all(map(str.isdigit, numbers)) and bool(np.all(np.diff(list(map(int, numbers))) == 1))
    with path.open("rb") as file:
        table = pd.read_csv(file, sep=delimiter, header=0 if is_counting else None, keep_default_na=False)
    table = table[(table != "").any(axis=1)]
    if not is_counting:
        pixels = _between_labels(table, has_labels)
    elif len(table.columns) >= _FEWEST_PIXELS:  # pixel0, pixel1 and so on
        forms = [re.sub(r"\d+", "#", heading) for heading in table.columns]
        pixels = list(table.columns[np.array(forms) == Counter(forms).most_common(1)[0][0]])
    else:  # one cell holds them all, between spaces
        pixels = [max(table.columns, key=lambda column: len(str(table[column].iloc[0])))]
    if len(pixels) == 1:
        faces = np.array(
            [np.array(cell.strip("[] ").replace(",", " ").split(), float) for cell in table[pixels[0]]]
        )
    else:
        faces = table[pixels].to_numpy(float)
    others = table.drop(columns=pixels)
    named = {str(name) if is_counting else "label": np.array(others[name].tolist()) for name in others}
    return {**named, "pixels": faces}


def _between_labels(table: Any, has_labels: bool) -> list[int]:
    """The columns of pixels in a table without headings: all but the end that has far fewer values."""
    columns = list(table.columns)
    if not has_labels:
        return columns
    ends = [columns[0], columns[-1]]
    fewest = min(ends, key=lambda end: table[end].nunique() if table[end].dtype.kind in "iuf" else 0)
    other = ends[fewest == ends[0]]
    if table[fewest].dtype.kind in "iuf" and 2 * table[fewest].nunique() > table[other].nunique():
        raise ValueError("its first and its last column could both be the labels. Add a row of headings")
    return [column for column in columns if column != fewest]
