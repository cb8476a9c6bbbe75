"""From array files to upright faces."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from fsr_core.color import THOUSANDTHS
from study.data import limits
from study.data.arrays.choice import choose_readings
from study.data.arrays.readings import Reading
from study.data.arrays.variables import Variable, read_variables
from study.data.listing import Entry, Listing, some
from study.data.options import DataOptions
from study.data.paths import File
from study.data.pixels import to_bytes, white_level
from study.errors import InputError

_DOUBT = "The faces look {}: check the contact sheet, and try {}."


def list_arrays(paths: list[File], options: DataOptions) -> Listing:
    """One array file, or several .npy files that each hold a variable."""
    path = paths[0] if len(paths) == 1 else paths[0].parent
    is_matlab = path.suffix.lower() == ".mat"
    variables: dict[str, Variable] = {}
    for file in paths:
        own = read_variables(file, has_labels=not options.per_person)
        if twice := own.keys() & variables.keys():
            raise InputError(
                f"Two .npy files are called {twice.pop()}. List their folders in data.path instead."
            )
        variables |= own
    readings = choose_readings(variables, options, "last" if is_matlab else "first", path)
    what = f"{some([reading.variable for reading in readings.values()])} in {path}"
    faces = [face for reading in readings.values() for face in reading.faces]
    limits.PIXELS.check(max(face.size for face in faces), what)
    white, strays = white_level(((f"face {number}", face) for number, face in enumerate(faces, 1)), what)
    name = path.name or Path.cwd().name
    parts = "; ".join(f"{reading} ({part})" if part else str(reading) for part, reading in readings.items())
    notes = [f"Read {name} as {parts}, with white at {white}.", *strays]
    used = {key for reading in readings.values() for key in (reading.variable, reading.labels)}
    if unused := [key for key in variables if key not in used]:
        notes.append(f"Ignored its other variables: {some(unused, 12)}.")
    notes += [
        note for reading in readings.values() if reading.is_grid for note in _check_grid(reading, options)
    ]
    owners = [(person, part) for part, reading in readings.items() for person in reading.people]
    upright = _upright(faces, white, options, is_matlab, what, notes)
    entries = [
        Entry(person, f"{name}:{number}", partial(iter, [face]), split=part)
        for number, ((person, part), face) in enumerate(zip(owners, upright, strict=True), 1)
    ]
    return Listing(entries, notes)


def _check_grid(reading: Reading, options: DataOptions) -> list[str]:
    """Nothing in a file says which of two axes counts the people. Their faces should be the more alike."""
    people = len(set(reading.people))
    each = len(reading.faces) // people
    grid = np.array([face[::2, ::2] for face in reading.faces], np.float32).reshape(people, each, -1)
    within, across = (grid.var(axis=axis, ddof=1).mean() for axis in (1, 0))
    if within <= across or (options.per_person and people != each):
        return [f"Its axes count {people} people with {each} images each."]
    if people == each:
        return ["Faces are more alike across people than within them: check the contact sheet."]
    raise InputError(
        f"Either axis of {reading.variable} may count the people. Choose one:"
        f"\n  data.per_person={people}  gives {each} people\n  data.per_person={each}  gives {people} people"
    )


def _upright(
    faces: list[np.ndarray], white: int, options: DataOptions, is_matlab: bool, what: str, notes: list[str]
) -> list[np.ndarray]:
    remedy: str | None = f"data.transpose={str(not options.transpose).lower()}"
    if any(face.ndim == 1 for face in faces):
        by_column = options.order == "column" if options.order else is_matlab
        faces, likeliest = _unflatten(faces, options.shape, by_column, what)
        remedy = f"data.order={'row' if by_column else 'column'} data.shape={list(faces[0].shape[::-1])}"
        if faces[0].shape != likeliest:
            notes.append(_DOUBT.format("sheared", f"data.shape={list(likeliest)}"))
            remedy = None
    faces = [face.swapaxes(0, 1) if options.transpose else face for face in faces]
    greys = [_grey(face, white) for face in faces]
    if remedy and _look_sideways(greys):
        notes.append(_DOUBT.format("sideways", remedy))
    return [to_bytes(face, white) for face in faces] if options.color else greys


def _grey(face: np.ndarray, white: int) -> np.ndarray:
    return to_bytes(face @ THOUSANDTHS.astype(float) / 1000 if face.ndim == 3 else face, white)


def _unflatten(
    faces: list[np.ndarray], shape: tuple[int, int] | None, by_column: bool, what: str
) -> tuple[list[np.ndarray], tuple[int, int]]:
    """The faces, and the shape that they most likely have."""
    if len({face.shape for face in faces}) > 1:
        raise InputError(f"The flattened faces of {what} differ in length.")
    pixels = faces[0].size
    shapes = _shapes_by_smoothness(_sample(faces), by_column)
    expected = f"{shape[0]}×{shape[1]}" if shape else "a square"
    shape = shape or (math.isqrt(pixels),) * 2
    if math.prod(shape) != pixels:
        fits = ", ".join(f"[{height}, {width}]" for height, width in shapes) or "none"
        raise InputError(
            f"Each face of {what} has {pixels} pixels, which is not {expected}. "
            f"Set data.shape to its [height, width]. Shapes that fit, likeliest first: {fits}."
        )
    return [face.reshape(shape, order="F" if by_column else "C") for face in faces], (*shapes, shape)[0]


def _sample(faces: list[np.ndarray]) -> np.ndarray:
    """Up to 200 that are of one size."""
    return np.array([f for f in faces[:: len(faces) // 200 + 1] if f.shape == faces[0].shape], np.float32)


def _look_sideways(faces: list[np.ndarray]) -> bool:
    mean = _sample(faces).mean(axis=0)
    return _asymmetry(mean) > 1.5 * _asymmetry(mean.T)


def _asymmetry(face: np.ndarray) -> float:
    """How far the horizontal edges on the left differ from those on the right; light hardly moves them."""
    edges = np.diff(face, axis=0)
    return float(np.abs(edges - edges[:, ::-1]).sum())


def _shapes_by_smoothness(flat: np.ndarray, by_column: bool) -> list[tuple[int, int]]:
    """Shapes no thinner than 1:3. At the true length of a line, neighbouring lines are most alike."""
    pixels = flat.shape[1]
    lines = [n for n in range(math.isqrt(pixels // 3), math.isqrt(3 * pixels) + 1) if pixels % n == 0]
    lines.sort(key=lambda n: np.abs(flat[:, n:] - flat[:, :-n]).mean())
    return [(n, pixels // n) if by_column else (pixels // n, n) for n in lines]
