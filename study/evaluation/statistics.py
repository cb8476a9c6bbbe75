"""Intervals and comparisons that take the person, not the image, as the unit of chance."""

import math
from dataclasses import dataclass
from itertools import product

import numpy as np

from study.metrics.description import MetricDescription

LEVEL = 0.05
FEWEST_PEOPLE = 6
"""With fewer, swapping two results person by person cannot give p < LEVEL, however they differ."""
DOUBT, DOUBTED_CORRELATION = 2, 0.3
SWAPS = 10_000
_NORMAL_FROM = 200
"""People who differ, from whom on the sum of their random signs is as good as normal."""


@dataclass(frozen=True)
class Comparison:
    """One score minus another, on the same probes."""

    difference: float
    low: float
    high: float
    p_value: float
    verdict: str
    """`better` or `worse` if the interval excludes 0 and p < LEVEL; otherwise `no clear difference`."""


SAME = Comparison(0.0, 0.0, 0.0, 1.0, "no clear difference")


def interval(
    metric: MetricDescription, values: np.ndarray, people: np.ndarray, images: np.ndarray
) -> tuple[float | None, float | None]:
    """95%, for the mean of `values`. `images` tells which probes are one image, met in several splits."""
    if metric.is_share:
        return share_interval(values, people, len(np.unique(images)))
    mean, residuals = _residuals(values, people)
    if len(residuals) < 2:
        return None, None
    reach = _student(len(residuals)) * math.sqrt(residuals @ residuals)
    return mean - reach, mean + reach


def _student(count: float) -> float:
    from scipy.special import stdtrit  # workers import this module, and never need it

    return float(stdtrit(max(count - 1, 1), 1 - LEVEL / 2))


def _residuals(values: np.ndarray, people: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean, and each person's part in its error: their squares add up to its variance.

    They are the jackknife's, which allows for people with many more probes than others.
    """
    _, person, counts = np.unique(people, return_inverse=True, return_counts=True)
    totals, mean = np.bincount(person, values), float(np.mean(values, dtype=float))
    left_out = (totals - mean * counts) / np.maximum(len(values) - counts, 1)
    return mean, left_out * math.sqrt(1 - 1 / len(counts))


def share_interval(hits: np.ndarray, people: np.ndarray, images: int) -> tuple[float, float]:
    """Korn and Graubard's: Clopper and Pearson's, for as many independent probes as these are worth."""
    return _beta_interval(float(np.mean(hits)), _worth(hits, people, images), 1)


def _worth(hits: np.ndarray, people: np.ndarray, images: int) -> float:
    """The number of independent probes that would give the share as precisely.

    Where a few people have most of the errors, a sample often lacks them and shows too little spread. So the
    fewer people have the rarer outcome, the more the spread is taken from DOUBTED_CORRELATION instead.
    """
    share, residuals = _residuals(hits, people)
    count, variance = len(residuals), residuals @ residuals
    measured = max(variance / (share * (1 - share)), 1 / images) if 0 < share < 1 else 1 / images
    doubted = max((1 + DOUBTED_CORRELATION * (images / count - 1)) / images, measured)
    witnesses = len(np.unique(people[hits == (share < 0.5)]))
    worth = 1 / (measured + min(DOUBT / max(witnesses, 1), 1) * (doubted - measured))
    return worth * (_student(images) / _student(count)) ** 2


def _beta_interval(share: float, count: float, caution: float) -> tuple[float, float]:
    """Clopper and Pearson's for a `caution` of 1, and Jeffreys's for a half."""
    from scipy.special import betaincinv

    right, wrong, rest = count * share, count * (1 - share), 1 - caution
    low = betaincinv(right + rest, wrong + caution, LEVEL / 2) if right else 0
    return float(low), float(betaincinv(right + caution, wrong + rest, 1 - LEVEL / 2) if wrong else 1)


def compare(
    metric: MetricDescription, values: np.ndarray, others: np.ndarray, people: np.ndarray, images: np.ndarray
) -> Comparison:
    differences = np.asarray(values, float) - np.asarray(others, float)
    difference = float(differences.mean())
    if metric.is_share:
        low, high = _share_difference(differences, people, len(np.unique(images)))
    else:
        low, high = (
            difference if end is None else end for end in interval(metric, differences, people, images)
        )
    p_value = swap_test(np.bincount(np.unique(people, return_inverse=True)[1], differences))
    verdict = "better" if (difference > 0) == metric.higher_is_better else "worse"
    is_clear = p_value < LEVEL and not low <= 0 <= high
    return Comparison(difference, low, high, p_value, verdict if is_clear else "no clear difference")


def _share_difference(differences: np.ndarray, people: np.ndarray, images: int) -> tuple[float, float]:
    """The share of probes won less the share lost, from an interval for each (Zou and Donner's MOVER)."""
    (won, ours), (lost, theirs) = (_residuals(differences == sign, people) for sign in (1, -1))
    won_low, won_high = _beta_interval(won, _worth(differences == 1, people, images), 0.5)
    lost_low, lost_high = _beta_interval(lost, _worth(differences == -1, people, images), 0.5)
    scale = math.sqrt((ours @ ours) * (theirs @ theirs))
    correlation = ours @ theirs / scale if scale > 1e-18 else 0

    def reach(first: float, second: float) -> float:
        return math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))

    low, high = (
        won - lost - reach(won - won_low, lost_high - lost),
        won - lost + reach(won_high - won, lost - lost_low),
    )
    return max(low, -1), min(high, 1)


def swap_test(totals: np.ndarray) -> float:
    """Two-sided p of each person's total difference, if which result is whose were decided by a coin."""
    totals = totals[totals != 0]
    observed = abs(totals.sum()) * (1 - 1e-12)
    if 2 ** min(len(totals), 64) <= SWAPS:
        return float(np.mean(np.abs(np.array([*product((-1, 1), repeat=len(totals))]) @ totals) >= observed))
    if len(totals) >= _NORMAL_FROM:
        return math.erfc(observed / math.sqrt(2 * totals @ totals))
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (SWAPS, len(totals)))
    return float(1 + np.sum(np.abs(signs @ totals) >= observed)) / (1 + SWAPS)
