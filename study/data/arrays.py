"""Faces in .mat and .npz files."""

import math
from functools import partial
from pathlib import Path

import numpy as np

from study.data import limits
from study.data.listing import Entry, Listing, some
from study.data.options import DataOptions
from study.data.pixels import to_bytes, white_level
from study.data.readings import choose_reading
from study.data.variables import read_variables
from study.errors import InputError

_LUMA = np.array([299.0, 587.0, 114.0])  # in thousandths, which keeps the sums exact


def list_arrays(path: Path, options: DataOptions) -> Listing:
    is_matlab = path.suffix.lower() == ".mat"
    variables = read_variables(path)
    reading = choose_reading(variables, options, "last" if is_matlab else "first", path)
    what = f"{reading.variable} in {path}"
    faces = reading.faces
    limits.PIXELS.check(max(face.size for face in faces), what)
    white = white_level(np.array([(face.min(), face.max()) for face in faces]), what)
    notes = [f"Read {path.name} as {reading}, with white at {white}."]
    if unused := [name for name in variables if name not in (reading.variable, reading.labels)]:
        notes.append(f"Ignored its other variables: {some(unused, 12)}.")
    if any(face.ndim == 1 for face in faces):
        by_column = options.order == "column" if options.order else is_matlab
        faces = _unflatten(faces, options.shape, by_column, what, notes)
    entries = [
        Entry(person, f"{path.name}:{number}", partial(iter, [_grey(face, white)]))
        for number, (person, face) in enumerate(zip(reading.people, faces, strict=True), 1)
    ]
    return Listing(entries, notes)


def _grey(face: np.ndarray, white: int) -> np.ndarray:
    return to_bytes(face @ _LUMA / 1000 if face.ndim == 3 else face, white)


def _unflatten(
    faces: list[np.ndarray], shape: tuple[int, int] | None, by_column: bool, what: str, notes: list[str]
) -> list[np.ndarray]:
    """Adds a note if the result looks sheared or sideways."""
    if len({face.shape for face in faces}) > 1:
        raise InputError(f"The flattened faces of {what} differ in length.")
    pixels = faces[0].size
    sample = np.array(faces[:: len(faces) // 200 + 1], np.float32)
    shapes = _shapes_by_smoothness(sample, by_column)
    expected = f"{shape[0]}×{shape[1]}" if shape else "a square"
    shape = shape or (math.isqrt(pixels),) * 2
    if math.prod(shape) != pixels:
        fits = ", ".join(f"[{height}, {width}]" for height, width in shapes) or "none"
        raise InputError(
            f"Each face of {what} has {pixels} pixels, which is not {expected}. "
            f"Set data.shape to its [height, width]. Shapes that fit, likeliest first: {fits}."
        )

    def fold(face: np.ndarray) -> np.ndarray:
        return face.reshape(shape, order="F" if by_column else "C")

    mean = fold(sample.mean(axis=0))
    if shapes and shape != shapes[0]:
        notes.append(
            f"The faces look sheared: check the contact sheet, and try data.shape={list(shapes[0])}."
        )
    elif _asymmetry(mean) > 1.5 * _asymmetry(mean.T):
        fix = f"data.order={'row' if by_column else 'column'} data.shape={list(shape[::-1])}"
        notes.append(f"The faces look sideways: check the contact sheet, and try {fix}.")
    return [fold(face) for face in faces]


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
