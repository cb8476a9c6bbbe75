"""An exported model on the user's own files."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from study.errors import InputError
from study.files import replacing
from study.model import Model
from study.outputs import writable_folder

Named = Sequence[tuple[str, np.ndarray]]


def identify(model: Model, inputs: Named, top: int) -> list[dict[str, Any]]:
    """For each input its `match`, which is None for a stranger, and its `top` candidates, nearest first."""
    return [
        {
            "source": source,
            "match": model.match(row),
            "candidates": [
                {"rank": rank, "person": model.people[label], "distance": float(row[label])}
                for rank, label in enumerate(row.argsort(kind="stable")[:top], 1)
            ],
        }
        for (source, _), row in zip(inputs, _each(model.distances, inputs), strict=True)
    ]


def reconstruct(model: Model, inputs: Named, out: Path) -> list[dict[str, str]]:
    """Writes a PNG for each input, in the inputs' own layout, and never over an existing file."""
    out = writable_folder(out, "reconstructed faces")
    sources = [Path(source).absolute() for source, _ in inputs]
    root = os.path.commonpath([source.parent for source in sources])
    targets = [out / f"{source.relative_to(root)}-fsr.png".replace(":", "_") for source in sources]
    if taken := next((target for target in targets if os.path.lexists(target)), None):
        raise InputError(f"{taken} exists already; choose another --out")
    for target, face in zip(targets, _each(model.reconstruct, inputs), strict=True):
        with replacing(target, private=True) as draft:
            Image.fromarray(face).save(draft)
    return [
        {"source": source, "output": str(target)} for (source, _), target in zip(inputs, targets, strict=True)
    ]


def _each(function: Callable[[np.ndarray], np.ndarray], inputs: Named) -> list[np.ndarray]:
    """`function` on batches of equally long sequences, in the inputs' order."""
    results: dict[int, np.ndarray] = {}
    for length in {len(frames) for _, frames in inputs}:
        places = [place for place, (_, frames) in enumerate(inputs) if len(frames) == length]
        results |= zip(places, function(np.array([inputs[place][1] for place in places])), strict=True)
    return [results[place] for place in range(len(inputs))]
