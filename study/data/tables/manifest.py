"""A table of stills and clips, with their people and perhaps conditions, splits and landmarks."""

import math
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np

from study.data.listing import Entry, Listing, natural_key, some
from study.data.options import DataOptions
from study.data.paths import File, is_zip, unzipped
from study.data.pictures.alignment import aligned
from study.data.pictures.files import frame_files
from study.data.pictures.reader import PictureReader
from study.data.pictures.video import is_video
from study.data.tables.rows import FIVE_POINTS, LANDMARKS, THREE_POINTS, read_rows
from study.errors import InputError

CROP_SIZES = {THREE_POINTS: (64, 64), FIVE_POINTS: (112, 112)}

_SPLITS = {
    **dict.fromkeys(["gallery", "train", "training"], "gallery"),
    **dict.fromkeys(["validation", "val", "dev"], "validation"),
    "test": "test",
    "probe": "probe",
}


def list_manifest(path: File, options: DataOptions, reader: PictureReader) -> Listing:
    if options.per_person:
        raise InputError(f"data.per_person is for faces without labels, but {path} names the people.")
    table, unused = read_rows(path)
    rows = {f"{path}, line {line}": row for line, row in table.items()}
    filled = {name for row in rows.values() for name, cell in row.items() if cell}
    points = _landmark_columns(filled)
    unused += [name for name in LANDMARKS if name in filled and name not in points]
    required = ["path", "person", *({"split"} & filled), *points]
    for where, row in rows.items():
        if missing := [name for name in required if not row.get(name)]:
            raise InputError(f"{where} has no {some(missing, 6)}.")
    folder = _base_folder(path, next(iter(rows.values()))["path"])
    files = {}
    for where, row in rows.items():
        if not (file := _locate(folder, row["path"])):
            name = row["path"][:200]
            raise InputError(
                f"{where}: {name!r} is not a file or folder. Paths are relative to the manifest."
            )
        files[where] = file
    _check_spelling(rows, "person")
    _check_spelling(rows, "condition")
    _check_owners(rows, files)
    listed = set(files.values())
    entries = []
    for where, row in rows.items():
        file = files[where]
        # A frame with a row of its own is a still, and so never inside a sequence.
        frames = [frame for frame in frame_files(file) if frame not in listed] if file.is_dir() else [file]
        # Alignment undoes any stretch, and landmarks count the pixels as they are stored.
        read = reader.frames_of(frames, square_pixels=not points)
        if points:
            size = options.size or CROP_SIZES[points]
            read = partial(_read_aligned, read, _landmarks(row, points, where), size, where)
        place = Path(str(file))
        source = (place.relative_to(str(folder)) if place.is_relative_to(str(folder)) else place).as_posix()
        is_clip = file.is_dir() or is_video(file)
        entries.append(Entry(row["person"], source, read, is_clip, row.get("condition"), _split(row, where)))
    notes = [f"Ignored these columns of {path.name}: {some(unused, 12)}."] if unused else []
    if folder != path.parent:
        notes.append(f"The files of {path.name} are in {folder.name}.")
    if points:
        how = "by their eyes and mouth" if points == THREE_POINTS else "to ArcFace's five-point template"
        notes.append(f"Faces are aligned {how}.")
    return Listing(sorted(entries, key=lambda entry: natural_key(entry.source)), notes)


def _landmark_columns(filled: set[str]) -> tuple[str, ...]:
    """Five points if the mouth is given by its corners only. Further points alone align nothing."""
    if not filled.intersection(THREE_POINTS):
        return ()
    has_corners = any("_mouth" in name for name in filled)
    return FIVE_POINTS if has_corners and "mouth_x" not in filled else THREE_POINTS


def _base_folder(manifest: File, name: str) -> File:
    """The manifest's folder or, if `name` is not there, the one folder or zip file beside it that has it."""
    folder = manifest.parent
    if _locate(folder, name):
        return folder
    beside = [
        unzipped(item) if isinstance(item, Path) and is_zip(item) else item for item in folder.iterdir()
    ]
    beside += [item / item.name[:-4] for item in beside if item.name.lower().endswith(".zip")]
    holders = [item for item in beside if item.is_dir() and _locate(item, name)]
    return holders[0] if len(holders) == 1 else folder


def _locate(folder: File, name: str) -> File | None:
    """Windows slashes are accepted, and accents as either macOS or other systems store them."""
    name = name.replace("\\", "/")
    for spelling in name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name):
        file = folder / os.path.expanduser(spelling)  # noqa: PTH111  (Path.expanduser fails on `~draft.png`)
        with suppress(OSError):  # such as a name that is too long
            if file.is_file() or file.is_dir():
                return file
    return None


def _check_spelling(rows: dict[str, dict[str, str]], column: str) -> None:
    """Refuse the slips of typing that would quietly split a person or a condition in two."""
    spellings: dict[str, str] = {}
    for where, row in rows.items():
        word = row.get(column, "")
        plain = re.sub(r"^0+(?=\d)|\s|\.$", "", word.casefold())
        if (other := spellings.setdefault(plain, word)) != word:
            raise InputError(
                f"{where}: is {word!r} the same {column} as {other!r}? Spell them alike or apart."
            )


def _check_owners(rows: dict[str, dict[str, str]], files: dict[str, File]) -> None:
    """A picture shows one person, unless landmarks pick out several faces."""
    owners: dict[tuple, str] = {}
    for where, row in rows.items():
        owner = owners.setdefault((files[where], *map(row.get, LANDMARKS)), row["person"])
        if owner != row["person"]:
            raise InputError(f"{where}: {row['path']} is listed as both {owner} and {row['person']}.")


def _landmarks(row: dict[str, str], columns: tuple[str, ...], where: str) -> np.ndarray:
    numbers = []
    for name in columns:
        try:
            numbers.append(float(row[name].replace(",", ".")))
        except ValueError:
            numbers.append(math.nan)
        if not abs(numbers[-1]) < 1e6:
            raise InputError(f"{where}: {name} is {row[name]!r}, not a position in pixels.")
    if max(numbers) <= 1:
        raise InputError(f"{where}: landmarks are in pixels, not in fractions of the picture.")
    return np.reshape(numbers, (-1, 2))


def _split(row: dict[str, str], where: str) -> str | None:
    word = row.get("split", "").lower()
    if word and word not in _SPLITS:
        raise InputError(f"{where}: the split {row['split']!r} is not gallery, validation, test or probe.")
    return _SPLITS.get(word)


def _read_aligned(
    read: Callable[[], Iterator[np.ndarray]], landmarks: np.ndarray, size: tuple[int, int], where: str
) -> Iterator[np.ndarray]:
    return aligned(read(), landmarks, size, where)
