"""Tell which samples are the same photo."""

import numpy as np

from study.data.faces import Faces, fingerprint


def photo_ids(*sets: Faces) -> list[np.ndarray]:
    """For each set, a number for each sample. Equal numbers, in one set or in two, mean the same photo."""
    ids: dict[str, int] = {}
    numbers = []
    for faces in sets:
        own = []
        for stored, sample in zip(faces.fingerprints, faces.pixels, strict=True):
            own.append(ids.setdefault(stored, ids.setdefault(fingerprint(sample[0]), len(ids))))
        numbers.append(np.array(own))
    return numbers
