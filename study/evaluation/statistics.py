"""Intervals and comparisons that take the person, not the image, as the unit of chance."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

RESAMPLES = 2000
_Z = 1.959964


@dataclass(frozen=True)
class Comparison:
    """One rate minus another, on the same probes."""

    difference: float
    low: float
    high: float
    p_value: float

    @property
    def verdict(self) -> str:
        if self.p_value >= 0.05 or self.low <= 0 <= self.high:
            return "no clear difference"
        return "better" if self.difference > 0 else "worse"


@lru_cache(maxsize=4)
def _resamples(people: int) -> np.ndarray:
    """How often each person is drawn, in each resample."""
    return np.random.default_rng(0).multinomial(people, np.full(people, 1 / people), RESAMPLES).astype(float)


def _per_person(values: np.ndarray, people: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
    return np.bincount(person, values), counts


def _bootstrap(totals: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    draws = _resamples(len(counts))
    low, high = np.quantile(draws @ totals / (draws @ counts), [0.025, 0.975])
    return float(low), float(high)


def rate_interval(correct: np.ndarray, people: np.ndarray, distinct: int) -> tuple[float, float]:
    """A 95% bootstrap over people, never narrower than Wilson's interval for `distinct` images.

    Alone, the bootstrap would claim certainty whenever all people score alike, as at 100%.
    """
    low, high = _bootstrap(*_per_person(correct, people))
    rate, spread = float(np.mean(correct)), _Z**2 / distinct
    reach = np.sqrt(spread * rate * (1 - rate) + spread**2 / 4)
    wilson = np.round((rate + spread / 2 + np.array([-reach, reach])) / (1 + spread), 12).clip(0, 1)
    return min(low, float(wilson[0])), max(high, float(wilson[1]))


def compare(correct: np.ndarray, other: np.ndarray, people: np.ndarray) -> Comparison:
    """A paired bootstrap over people, and a two-sided test that swaps the two results person by person."""
    totals, counts = _per_person(np.asarray(correct, float) - np.asarray(other, float), people)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (5 * RESAMPLES, len(totals)))
    p_value = (1 + np.sum(np.abs(signs @ totals) >= abs(totals.sum()))) / (1 + len(signs))
    return Comparison(float(totals.sum() / counts.sum()), *_bootstrap(totals, counts), float(p_value))
