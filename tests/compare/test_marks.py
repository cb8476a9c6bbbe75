"""The statistics behind a table's marks."""

from itertools import product

import numpy as np
import pytest

from study.evaluation.multiplicity import all_pairs, exact_swap_test, holm
from study.evaluation.statistics import LEVEL
from study.metrics.recognition import Rate
from study.results.compared.cells import Cell, differences
from study.results.compared.outcomes import Scored

PEOPLE, IMAGES, SEEDS = 30, 10, 3


def test_the_exact_test_counts_every_swap():
    rng = np.random.default_rng(0)
    for _ in range(50):
        totals = rng.integers(-6, 9, rng.integers(1, 11)).astype(float)
        sums = np.array([*product((-1, 1), repeat=len(totals))]) @ totals
        assert exact_swap_test(totals) == pytest.approx(np.mean(np.abs(sums) >= abs(totals.sum())))
    assert exact_swap_test(np.zeros(5)) == 1
    assert exact_swap_test(np.full(60, 3.0)) == 2.0**-59


def test_holm_steps_down_and_keeps_the_order():
    assert holm([0.04, 0.001, 0.03, 0.9]) == pytest.approx([0.09, 0.004, 0.09, 0.9])
    assert holm([0.6, 0.7]) == [1, 1]
    assert holm([]) == []


def simulated(rng, leads):
    """A camera's cells. Each method suits some people and images better, the same ones under every seed."""
    ease = rng.normal(0, 1, (PEOPLE, 1)) + rng.normal(0, 1, (PEOPLE, IMAGES))
    people, images = np.indices((PEOPLE, IMAGES))[0], np.arange(PEOPLE * IMAGES).reshape(PEOPLE, IMAGES)
    tested = [rng.permuted(images % 2 == 0, axis=1) for _ in range(SEEDS)]
    cells = []
    for name, lead in leads.items():
        skill = lead + ease + rng.normal(0, 1, (PEOPLE, 1)) + rng.normal(0, 0.5, ease.shape)
        hits = [(skill + rng.normal(0, 0.3, ease.shape) > 0)[own] for own in tested]
        scored = [
            Scored("", seed, {"rate": hits[seed].mean()}, hits[seed], people[own], images[own], ())
            for seed, own in enumerate(tested)
        ]
        cells.append(Cell(name, {}, scored, [None] * SEEDS, Rate.describe()))
    return cells


def has_finding(cameras):
    return any(adjusted < LEVEL for pairs in all_pairs(cameras) for _, adjusted in pairs.values())


def test_equal_methods_get_false_marks_in_at_most_one_table_in_twenty():
    rng, equal = np.random.default_rng(0), dict.fromkeys(["bicubic", "a", "b", "c"], 0)
    tables, false, false_by_seed, false_uncorrected = 500, 0, 0, 0
    for _ in range(tables):
        columns = [simulated(rng, equal) for _ in range(3)]
        by_person = [{c.method: np.bincount(c.pooled[1], c.pooled[0]) for c in cells} for cells in columns]
        if has_finding(by_person):  # which every mark needs
            verdicts = {one["verdict"] for own in differences(columns) for one in own}
            false += verdicts != {"no clear difference"}
        by_seed = [
            {c.method: np.concatenate([np.bincount(s.people, s.hits) for s in c.scored]) for c in cells}
            for cells in columns
        ]
        false_by_seed += has_finding(by_seed)
        false_uncorrected += any(p < LEVEL for pairs in all_pairs(by_person) for p, _ in pairs.values())
    assert false <= LEVEL * tables
    assert min(false_by_seed, false_uncorrected) > 5 * LEVEL * tables  # the simulation can tell


def test_a_real_lead_is_marked_and_a_mark_needs_holms_p():
    [found] = differences([simulated(np.random.default_rng(1), {"bicubic": 0, "same": 0, "good": 2.5})])
    verdicts = {(one["method"], one["against"]): one["verdict"] for one in found}
    assert verdicts == {
        ("same", "bicubic"): "no clear difference",
        ("good", "bicubic"): "better",
        ("bicubic", "good"): "worse",
        ("same", "good"): "worse",
    }
    assert all(one["p_holm"] >= one["p_value"] for one in found)


def test_repeating_a_seed_does_not_narrow_the_interval():
    [cell] = simulated(np.random.default_rng(2), {"a": 0})
    once, thrice = (Cell("a", {}, cell.scored[:1] * n, [], cell.rate_metric).score for n in (1, 3))
    assert thrice == pytest.approx(once)
