"""Verification and the open set: the figures, their intervals, and who the impostors are."""

import numpy as np
import pytest
from scipy.optimize import brentq
from sklearn.metrics import roc_auc_score, roc_curve

from study.config.catalog import built_in_parts
from study.evaluation.stages.pooling import COARSENESS, Matches, Pool, _sample_of_pairs

NAMES = ("auc", "eer", "tar", "open_set_rate")
METRICS = {name: built_in_parts("metrics")[name]() for name in NAMES}


def simulated(rng, enrolled=20, impostors=8, each=6, gap=2.5):
    """Distances and each row's person. People differ in how hard they are, as probes and as enrolled."""
    people = np.repeat(np.arange(enrolled + impostors), each)
    is_own = people[:, None] == np.arange(enrolled)
    near, hard = rng.normal(0, [[0.3], [0.6]], (2, enrolled + impostors))
    distances = rng.normal(size=is_own.shape) + near[people, None] + near[:enrolled]
    return (distances - is_own * (gap + hard[people, None])).astype(np.float32), people


def overall(distances, people, far=0.05, *, exact=True, validated=None):
    distances, known = distances.astype(np.float32), np.sum(people < distances.shape[1])
    parts = [*np.array_split(np.arange(known), 4), np.arange(known, len(people))]
    matches = [Matches.of(distances[rows], people[rows]) for rows in parts if len(rows)]
    is_first = (distances.argmin(axis=1) == people)[:known]
    pool = Pool(matches, is_first, people, np.arange(len(people)), distances if exact else None)
    return pool.overall(list(METRICS.values()), far, validated)


def by_scikit_learn(distances, people, far):
    is_own = people[:, None] == np.arange(distances.shape[1])
    false, true, _ = roc_curve(is_own.ravel(), -distances.ravel(), drop_intermediate=False)
    figures = {
        "auc": roc_auc_score(is_own.ravel(), -distances.ravel()),
        "eer": brentq(lambda x: 1 - x - np.interp(x, false, true), 0, 1),
        "tar": true[false <= far].max(),
        "tar_far": false[false <= far].max(),
        "open_set_rate": None,
    }
    if not (known := is_own.any(axis=1)).all():
        first = distances.argmin(axis=1) == people
        counted = first | ~known
        false, true, _ = roc_curve(first[counted], -distances.min(axis=1)[counted], drop_intermediate=False)
        figures["open_set_rate"] = true[false <= far].max() * first.sum() / known.sum()
    return figures


@pytest.mark.parametrize("seed", range(8))
def test_the_figures_are_scikit_learns(seed):
    distances, people = simulated(np.random.default_rng(seed), impostors=8 * (seed % 2), each=5)
    distances = distances.round(0 if seed > 5 else 7)  # with many ties
    far = (0.01, 0.1, 0.25, 0.0001)[seed // 2]
    expected, found = by_scikit_learn(distances, people, far), overall(distances, people, far).figures
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-9)


def test_a_trial_ships_few_numbers_and_is_nearly_exact():
    distances, people = simulated(np.random.default_rng(0), enrolled=400, each=5)
    assert len(Matches.of(distances[:2000], people[:2000]).others) < 5000
    found = overall(distances, people, 0.01, exact=False).figures
    exact = by_scikit_learn(distances, people, 0.01)
    assert 1 - found["auc"] == pytest.approx(1 - exact["auc"], rel=COARSENESS)
    assert found["eer"] == pytest.approx(exact["eer"], rel=COARSENESS)
    assert found["tar"] == pytest.approx(exact["tar"], abs=0.002)
    assert found["open_set_rate"] == pytest.approx(exact["open_set_rate"])
    is_own = people[:, None] == np.arange(400)
    assert 0.0099 < np.mean(distances[~is_own] < found["tar_threshold"]) <= 0.01


@pytest.mark.parametrize("decimals", [7, -2])
def test_resampling_takes_a_small_fair_sample_of_many_pairs(decimals):
    distances, people = simulated(np.random.default_rng(0), enrolled=400, each=5)
    distances = distances.round(decimals)
    others = np.sort(distances[people[:, None] != np.arange(400)])
    rows, columns, counts = _sample_of_pairs(distances, people, others)
    assert len(rows) < 15_000 and len({*columns}) > 300 and (people[rows] != columns).all()
    for limit in others[[500, 10_000, 400_000, -1]]:
        assert counts[distances[rows, columns] <= limit].sum() == pytest.approx(
            np.sum(others <= limit), rel=0.06
        )


def test_intervals_hold_the_truth_and_equals_are_not_told_apart():
    rng, held, marked = np.random.default_rng(0), [], []
    truth = overall(*simulated(rng, enrolled=1000, impostors=0, each=2), exact=False).figures
    for _ in range(40):
        distances, people = simulated(rng, impostors=0)
        one, other = (overall(distances + rng.normal(0, 0.1, distances.shape), people) for _ in range(2))
        for metric in (METRICS[name].describe() for name in NAMES[:3]):
            low, high = one.intervals(metric).values()
            held.append(low <= truth[metric.name] <= high and high - low < 0.4)
            marked.append(one.against(other, metric).verdict != "no clear difference")
    assert np.mean(held) >= 0.92 and np.mean(marked) <= 0.05


def test_a_clear_lead_is_found_and_a_perfect_score_is_not_certain():
    good, poor = (overall(*simulated(np.random.default_rng(0), gap=gap)) for gap in (20, 2))
    for metric in (one.describe() for one in METRICS.values()):
        low, high = good.intervals(metric).values()
        assert high - low > 0.03
        assert (good.against(poor, metric).verdict, poor.against(good, metric).verdict) == ("better", "worse")


def test_a_lead_that_a_laxer_threshold_bought_gets_no_verdict():
    distances, people = simulated(np.random.default_rng(0))
    strict, lax = (
        overall(distances, people, validated=overall(distances, people, far).figures) for far in (0.01, 0.3)
    )
    found = lax.against(strict, METRICS["tar"].describe())
    assert found.low > 0 and found.verdict == "no clear difference"
