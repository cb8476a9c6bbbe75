"""Testing every two methods under every camera, with one bound on the chance of any false finding."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

Pair = frozenset[str]
Hits = Mapping[str, np.ndarray]
"""By method: for each person, how many of their probes it recognised, over all seeds."""


def exact_swap_test(totals: np.ndarray) -> float:
    """`swap_test` for whole numbers, without sampling: a large table needs p far below 1 / SWAPS."""
    sizes = np.abs(totals[totals != 0]).astype(int)
    losses = min(totals[totals > 0].sum(), -totals[totals < 0].sum())
    chances = np.zeros(int(losses) + 1)  # of each sum, up to that observed, of the sizes that a coin picks
    chances[0] = 1
    for size in sizes:
        chances[size:] = chances[size:] + chances[:-size]
        chances /= 2
    return min(2 * float(chances.sum()), 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted, so that all those below a level are true findings, but for that chance."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)].tolist()


def all_pairs(cameras: Sequence[Hits]) -> list[dict[Pair, tuple[float, float]]]:
    """For each camera and pair of methods: p, and p by Holm's method over the pairs of all cameras.

    Every pair counts, shown or not, since the results decide which method is set against the others.
    """
    raw = [
        {frozenset([a, b]): exact_swap_test(hits[a] - hits[b]) for a, b in combinations(hits, 2)}
        for hits in cameras
    ]
    adjusted = iter(holm([p for pairs in raw for p in pairs.values()]))
    return [{pair: (p, next(adjusted)) for pair, p in pairs.items()} for pairs in raw]
