"""Decide which variables of an array file are the faces and the people."""

import math
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from study.data.arrays.labels import USUAL_NAME, find_labels, is_empty
from study.data.arrays.readings import Reading, counted, gridded, labelled
from study.data.arrays.variables import Variable
from study.data.listing import some
from study.data.options import DataOptions
from study.errors import InputError

_PARTS = {
    "gallery": r"train(ing)?|gallery|(?<![a-z])trn?(?![a-z])|(?<=^[xy])trn?$",
    "validation": r"val(id(ation)?)?(?![a-z]{2})|(?<![a-z])dev(?![a-z])",
    "test": r"test(ing)?|probes?|query|(?<![a-z])t(e|t|st?)(?![a-z])|(?<=^[xy])t(e|t|st?)$",
}
"""How the names of variables say which part of a split they hold."""


def choose_readings(
    variables: dict[str, Variable], options: DataOptions, stack_axis: str, what: object
) -> dict[str | None, Reading]:
    """The one reading that fits, under None, or one for each part of a split such as `trainX` and `testX`.

    `stack_axis` is where the format usually counts the faces of a stack.
    """
    parts: dict[str | None, dict[str, str]] = defaultdict(dict)
    for name in variables:
        part = next((part for part, words in _PARTS.items() if re.search(words, name, re.I)), None)
        parts[part][re.sub(_PARTS[part], "", name, flags=re.I).strip("_. ") if part else name] = name
    readings: dict[str | None, Reading] = {}
    if "gallery" in parts and not (options.variable or options.labels):
        for part in None, *_PARTS:
            names = parts[part]
            with suppress(InputError):
                reading = _choose(
                    {k: variables[name] for k, name in names.items()}, options, stack_axis, what
                )
                labels = reading.labels and names[reading.labels]
                readings[part] = replace(reading, variable=names[reading.variable], labels=labels)
    if None in readings or "gallery" not in readings or len(readings) < 2:
        return {None: _choose(variables, options, stack_axis, what)}
    if "validation" not in readings:  # a sweep then takes its validation probes from the same part
        readings["probe"] = readings.pop("test")
    return readings


def _choose(variables: dict[str, Variable], options: DataOptions, stack_axis: str, what: object) -> Reading:
    contents = some([f"{name} ({_summary(value)})" for name, value in variables.items()], 12) or "nothing"
    for key, name in ("variable", options.variable), ("labels", options.labels):
        if name and name not in variables:
            raise InputError(f"data.{key} is {name}, but {what} holds {contents}.")
    labels = find_labels({name: value for name, value in variables.items() if options.labels in (None, name)})
    readings = _candidates(variables, labels, options, what)
    if not readings and options.per_person:
        raise InputError(
            f"Found no faces that come {options.per_person} to a person in {what}: it holds {contents}."
        )
    if not readings:
        raise InputError(
            f"Found no faces with one label each, and no cell per person, in {what}: it holds {contents}. "
            "If there are no labels and the faces are in order, set data.per_person to the images a person."
        )
    stacks = [reading for reading in readings if reading.faces[0].ndim > 1]
    preferences: list[Callable[[Reading], object]] = [
        lambda r: r.is_named and not r.is_flag,
        lambda r: _fits(r.faces[0], options.shape),
        lambda r: 1 < len(set(r.people)) < len(r.people),  # not a constant or a list of indices
        lambda r: r.is_named or not r.is_flag,
        lambda r: r.faces[0].ndim > 1 or r.faces[0].size > len(r.faces) / len(set(r.people)),  # not crosswise
        lambda r: not options.per_person or r.faces[0].ndim > 1 or math.sqrt(r.faces[0].size) % 1 == 0,
        lambda r: not any(_is_flat_copy(r, stack) for stack in stacks),
    ]
    for prefer in preferences:
        readings = list(filter(prefer, readings)) or readings
    if len({(r.variable, r.labels) for r in readings}) == 1 and readings[0].faces[0].ndim > 1:
        readings = [r for r in readings if r.axis == stack_axis] or readings
    if len(readings) > 1:
        choices = "".join(f"\n  {reading}" for reading in readings[:12])
        raise InputError(f"{what} can be read in more than one way. Choose one:{choices}")
    if not options.labels:
        _refuse_stand_in(
            readings[0], {k: v for k, v in variables.items() if k not in labels and not is_empty(v)}, what
        )
    if "" in readings[0].people:
        raise InputError(f"In {what}, face {readings[0].people.index('') + 1} has an empty label.")
    return readings[0]


def _candidates(
    variables: dict[str, Variable], labels: dict[str, list[str]], options: DataOptions, what: object
) -> list[Reading]:
    axes: list[str] = [options.axis] if options.axis else ["first", "last"]
    chosen = {name: value for name, value in variables.items() if options.variable in (None, name)}
    readings = [reading for name, value in chosen.items() for reading in labelled(name, value, labels, axes)]
    grids = [
        reading for name, value in chosen.items() for reading in gridded(name, value, options.per_person)
    ]
    if not options.per_person:
        return readings or grids
    if named := [reading for reading in readings if reading.is_named or options.labels]:
        raise InputError(
            f"data.per_person is for faces without labels, but {what} has {named[0].labels}. "
            "To keep some of each person's images, set data.images."
        )
    return grids or [
        r for name, value in chosen.items() for r in counted(name, value, options.per_person, axes)
    ]


def _refuse_stand_in(reading: Reading, unread: dict[str, Variable], what: object) -> None:
    """A vector of poses or lights must not pass for the people only because theirs cannot be read."""
    if not reading.labels or (reading.is_named and not reading.is_flag):
        return
    for name, value in unread.items():
        if name != reading.variable and (USUAL_NAME.fullmatch(name) or (value is None and reading.is_flag)):
            raise InputError(
                f"In {what}, {name} may be the people, but holds {_summary(value)}. Save it as a vector of "
                f"whole numbers or of text, or else set data.labels={reading.labels}."
            )


def _fits(face: np.ndarray, shape: tuple[int, int] | None) -> bool:
    """Whether this has the given shape or, without one, a likely shape for a face."""
    if face.ndim == 1:
        return shape is None or face.size == math.prod(shape)
    return face.shape[:2] == shape if shape else max(face.shape[:2]) <= 2 * min(face.shape[:2])


def _is_flat_copy(flat: Reading, stack: Reading) -> bool:
    return flat.faces[0].ndim == 1 and np.array_equal(np.sort(flat.faces[0]), np.sort(stack.faces[0], None))


def _summary(value: Variable) -> str:
    if value is None:
        return "Python or MATLAB objects, which are never unpickled"
    return f"{len(value)} cells" if isinstance(value, list) else "×".join(map(str, value.shape)) or "scalar"
