"""The variables of an array file that could name the people."""

import re

import numpy as np

from study.data import limits
from study.data.arrays.variables import Variable

USUAL_NAME = re.compile(r"(?i)(.*\.)?(gnd|y|(label|target|subject|person|id)s?|class(es)?|people)")


def find_labels(variables: dict[str, Variable]) -> dict[str, list[str]]:
    """Each face's person, by variable. A one-hot matrix counts unless a vector is as likely to be meant."""
    labels = {name: people for name, value in variables.items() if any(people := _as_people(value))}
    vectors = dict(labels)
    for name, value in variables.items():
        people = _from_one_hot(value)
        rivals = [rival for rival, own in vectors.items() if len(own) == len(people)]
        if people and not any(
            USUAL_NAME.fullmatch(rival) or not USUAL_NAME.fullmatch(name) for rival in rivals
        ):
            labels[name] = people
    return labels


def is_empty(value: Variable) -> bool:
    return isinstance(value, np.ndarray) and not value.size


def _as_people(value: Variable) -> list[str]:
    """A vector of whole numbers or of text as names; nothing for any other variable."""
    if isinstance(value, list):
        items = [[""] if is_empty(item) else _as_people(item) for item in value]
        return [item[0] for item in items] if all(len(item) == 1 for item in items) else []
    if value is None or value.squeeze().ndim > 1 or value.size > limits.IMAGES.most:
        return []
    vector = value.ravel()
    if vector.dtype.kind == "S":
        vector = np.strings.decode(vector, "utf-8", "replace")
    if vector.dtype.kind == "U":
        return np.strings.strip(vector).tolist()
    if vector.dtype.kind in "iuf" and np.isfinite(vector).all() and not np.any(vector % 1):
        return [str(int(number)) for number in vector]
    return []


def _from_one_hot(value: Variable) -> list[str]:
    """The place, from 0, of the single 1 in each row or in each column."""
    if (
        not isinstance(value, np.ndarray)
        or value.ndim != 2
        or value.dtype.kind not in "biuf"
        or min(value.shape) < 2
    ):
        return []
    for matrix in value, value.T:
        if np.all(matrix.sum(axis=1) == 1) and np.all((matrix == 0) | (matrix == 1)):
            return [str(place) for place in matrix.argmax(axis=1)]
    return []
