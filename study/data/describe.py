"""What a data set holds, in numbers and as a picture."""

from collections import Counter, defaultdict
from importlib.metadata import distribution
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from study.data.copies import photo_ids
from study.data.faces import Faces
from study.data.listing import natural_key, some
from study.data.pixels import resized

_MOST_PEOPLE, _MOST_IMAGES = 100, 24
_TILE, _GAP, _MARGIN = 64, 2, 8
_LONGEST_NAME = 32


def describe(faces: Faces) -> dict[str, Any]:
    """Plain values, ready for JSON."""
    counts = np.bincount(faces.labels)
    groups = _copies(faces)
    notes = list(faces.notes)
    if shared := [" = ".join(faces.sources[i] for i in g) for g in groups if len(set(faces.labels[g])) > 1]:
        notes.append(f"Copies of one photo belong to different people: {some(shared)}.")
    if alone := [person for person, count in zip(faces.people, counts, strict=True) if count == 1]:
        notes.append(f"People with one image, too few for a gallery and a probe: {some(alone)}.")
    return {
        "images": len(faces.labels),
        "subjects": len(faces.people),
        "height": faces.shape[0],
        "width": faces.shape[1],
        "frames": faces.pixels.shape[1],
        "checksum": faces.checksum,
        "min_per_subject": int(counts.min()),
        "max_per_subject": int(counts.max()),
        "conditions": sorted({name for name in faces.conditions if not name.isdigit()}, key=natural_key),
        "splits": dict(Counter(faces.splits or ())),
        "duplicates": sum(len(group) - 1 for group in groups),
        "identical": [[faces.sources[index] for index in group] for group in groups],
        "notes": notes,
    }


def contact_sheet(faces: Faces) -> Image.Image:
    """A named row for each person. A large set is sampled evenly, from first to last."""
    people = _spread(np.arange(len(faces.people)), _MOST_PEOPLE)
    rows = [np.flatnonzero(faces.labels == label) for label in people]
    font = _font()
    names = [
        f"{faces.people[label][:_LONGEST_NAME]} ({len(row)})" for label, row in zip(people, rows, strict=True)
    ]
    height, width = (max(1, round(side * _TILE / max(faces.shape))) for side in faces.shape)
    left = int(max(map(font.getlength, names))) + 2 * _MARGIN
    columns = min(_MOST_IMAGES, max(map(len, rows)))
    mode = "L" if faces.color is None else "RGB"
    sheet = Image.new(mode, (left + columns * (width + _GAP), len(rows) * (height + _GAP)), "white")
    draw = ImageDraw.Draw(sheet)
    for place, (name, row) in enumerate(zip(names, rows, strict=True)):
        top = place * (height + _GAP)
        draw.text((_MARGIN, top + height // 2), name, fill=0, font=font, anchor="lm")
        for column, index in enumerate(_spread(row, _MOST_IMAGES)):
            tile = Image.fromarray(resized(faces.pictures[index, 0], (height, width)))
            sheet.paste(tile, (left + column * (width + _GAP), top))
    return sheet


def _copies(faces: Faces) -> list[list[int]]:
    """Groups of samples that are the same photo."""
    groups = defaultdict(list)
    for index, photo in enumerate(photo_ids(faces)[0]):
        groups[photo].append(index)
    return [group for group in groups.values() if len(group) > 1]


def _spread(items: np.ndarray, most: int) -> np.ndarray:
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def _font() -> ImageFont.FreeTypeFont:
    """Matplotlib's DejaVu Sans, since Pillow's own font has no accents."""
    file = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(file), 13)
