"""The file in which a result's distances are stored."""

import io

import numpy as np

from study.formats import DISTANCES_FORMAT, check_format


def distances_file(people: list[str], tables: dict[str, np.ndarray]) -> bytes:
    """A numpy .npz: `format`, `people`, and for each contender `distances/NAME [probes, people]`."""
    content = io.BytesIO()
    arrays = {f"distances/{name}": table for name, table in tables.items()}
    np.savez(content, allow_pickle=False, format=DISTANCES_FORMAT, people=people, **arrays)
    return content.getvalue()


def read_distances(content: bytes, contender: str) -> np.ndarray:
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        check_format(file["format"].item(), "the file of distances", DISTANCES_FORMAT)
        return file[f"distances/{contender}"]
