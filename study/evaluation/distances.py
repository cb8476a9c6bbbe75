"""The file in which a result's distances are stored."""

import io

import numpy as np

from study.errors import InputError
from study.formats import DISTANCES_FORMAT, check_format

MAX_DISTANCES = 1 << 27
"""Probes × people, or 512 MiB for each of up to seven contenders."""
NOT_KEPT = (
    f"Probes × people exceed {MAX_DISTANCES:,}, so the distances are not kept, and verification has no "
    "curves or intervals. Lower protocol.probes or data.subjects to get them."
)


def distances_file(people: list[str], tables: dict[str, np.ndarray]) -> bytes:
    """A numpy .npz: `format`, `people`, and for each contender `distances/NAME [probes, people]`."""
    content = io.BytesIO()
    arrays = {f"distances/{name}": table for name, table in tables.items()}
    np.savez(content, allow_pickle=False, format=DISTANCES_FORMAT, people=people, **arrays)
    return content.getvalue()


def read_distances(content: bytes, contender: str) -> np.ndarray:
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        check_format(file["format"].item(), "the file of distances", DISTANCES_FORMAT)
        if f"distances/{contender}" not in file:
            raise InputError(NOT_KEPT)
        return file[f"distances/{contender}"]
