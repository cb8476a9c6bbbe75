"""Tell which samples are the same photo, perhaps in another encoding or size."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import permutations

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from study.data.copies.encoded import encoded_copies
from study.data.copies.shrunk import shrunk_copies
from study.data.faces import Faces, fingerprint

_MOST_VERSIONS = 10
"""More images than this that all look alike are frames of a still scene, not versions of one photo."""


def photo_ids(*sets: Faces) -> list[np.ndarray]:
    """For each set, a number for each sample. Equal numbers, in one set or in two, mean the same photo."""
    stills = [still for faces in sets for still in faces.pixels[:, 0]]
    starts = np.array([start for faces in sets for start in _first_frames(faces)])
    stored = [name for faces in sets for name in faces.fingerprints]
    links = [_equal(stored), _equal((still.shape, fingerprint(still)) for still in stills)]
    by_shape = defaultdict(list)
    for index in np.unique(_groups(links[1:], len(stills)), return_index=True)[1]:
        by_shape[stills[index].shape].append(index)
    indices = {shape: np.array(members) for shape, members in by_shape.items()}
    stacks = {shape: np.stack([stills[i] for i in members]) for shape, members in by_shape.items()}
    for shape, own in indices.items():
        pairs = own[encoded_copies(stacks[shape], starts[own])]
        groups = _groups([pairs], len(stills))
        links.append(pairs[np.bincount(groups)[groups[pairs[:, 0]]] <= _MOST_VERSIONS])
    photos = _groups(links, len(stills))
    for large, small in permutations(indices, 2):
        if (np.prod(large), large) > (np.prod(small), small):
            originals, copies = indices[large], indices[small]
            pairs = shrunk_copies(
                stacks[large], stacks[small], photos[originals], starts[originals], starts[copies]
            )
            links.append(np.column_stack([originals[pairs[:, 0]], copies[pairs[:, 1]]]))
    return np.split(_groups(links, len(stills)), np.cumsum([len(faces.labels) for faces in sets])[:-1])


def _first_frames(faces: Faces) -> list[int]:
    """The frame of its clip at which each sample starts, and 0 for a still.

    Neighbouring frames are as alike as copies are, so only samples that start at the same frame are compared.
    """
    if not faces.clips:
        return [0] * len(faces.sources)
    runs = (source.rpartition(":")[2].partition("-")[0] for source in faces.sources)
    return [int(run) if clip and run.isdecimal() else 0 for run, clip in zip(runs, faces.clips, strict=True)]


def _equal(keys: Iterable[Hashable]) -> np.ndarray:
    """Pairs that link each item to the first with its key."""
    first: dict[Hashable, int] = {}
    return np.array([(first.setdefault(key, index), index) for index, key in enumerate(keys)])


def _groups(links: list[np.ndarray], count: int) -> np.ndarray:
    """A number for each of `count` items, equal for those that pairs of indices connect."""
    pairs = np.concatenate(links)
    graph = coo_array((np.ones(len(pairs)), (pairs[:, 0], pairs[:, 1])), shape=(count, count))
    return connected_components(graph, directed=False)[1].astype(int)
