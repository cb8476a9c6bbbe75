import numpy as np
import pytest
from scipy import stats

from study.evaluation.statistics import compare, interval, swap_test
from study.metrics.feature_error import FeatureError
from study.metrics.recognition import Rate

RATE, ERROR = Rate.describe(), FeatureError.describe()
SAMPLES = 1000


def rates(rng, mean, correlation, people):
    return rng.beta(mean * (1 / correlation - 1), (1 - mean) * (1 / correlation - 1), people)


@pytest.mark.parametrize("correlation", [0.2, 0.3])
@pytest.mark.parametrize(
    ("count", "each", "rate"), [(68, 10, 0.97), (38, 30, 0.95), (15, 20, 0.9), (10, 20, 0.8)]
)
def test_intervals_cover_the_true_rate_and_the_true_difference(count, each, rate, correlation, monkeypatch):
    monkeypatch.setattr("study.evaluation.statistics.SWAPS", 1)  # p plays no part in an interval
    rng, people, images = np.random.default_rng(0), np.repeat(np.arange(count), each), np.arange(count * each)
    covered = []
    for _ in range(SAMPLES):
        own = rates(rng, rate, correlation, count)[people]
        hits = rng.random(len(own)) < own
        unrelated = rng.random(len(own)) < rates(rng, rate - 0.05, correlation, count)[people]
        alike = rng.random(len(own)) < 0.96 * own
        low, high = interval(RATE, hits, people, images)
        first, second = (compare(RATE, hits, other, people, images) for other in (unrelated, alike))
        covered.append(
            [low <= rate <= high, first.low <= 0.05 <= first.high, second.low <= 0.04 * rate <= second.high]
        )
    coverage = np.mean(covered, axis=0)
    assert coverage.min() >= 0.93 and coverage.max() < 0.995


def test_with_one_probe_a_person_the_interval_is_clopper_and_pearsons():
    people = np.arange(40)
    for right in (0, 31, 40):
        exact = stats.binomtest(right, 40).proportion_ci()
        assert interval(RATE, people < right, people, people) == pytest.approx(exact, abs=0.004)


def test_intervals_go_by_person_and_count_an_image_once():
    people, images = np.repeat(np.arange(10), 100), np.arange(1000)
    assert np.ptp(interval(RATE, people < 5, people, images)) > 0.5
    assert np.ptp(interval(RATE, images % 2 == 0, people, images)) < 0.2
    people, hits = np.arange(40), np.arange(40) < 35
    again = interval(RATE, np.tile(hits, 5), np.tile(people, 5), np.tile(people, 5))
    assert again == pytest.approx(interval(RATE, hits, people, people))


def test_a_mean_has_students_interval_of_the_peoples_means():
    values = np.random.default_rng(0).normal(size=(9, 4))
    expected = stats.ttest_1samp(values.mean(axis=1), 0).confidence_interval()
    assert interval(ERROR, values.ravel(), np.repeat(np.arange(9), 4), np.arange(36)) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("count", [3, 12, 40, 400])
def test_p_is_the_sign_tests_where_all_people_differ_equally(count):
    ahead = round(0.5 * count + 0.9 * count**0.5)
    totals = np.r_[np.where(np.arange(count) < ahead, 1.0, -1.0), 0, 0]
    assert swap_test(totals) == pytest.approx(stats.binomtest(ahead, count).pvalue, abs=0.01)


def test_better_is_a_paired_verdict_over_people_in_the_metrics_direction():
    people, images = np.repeat(np.arange(20), 20), np.arange(400)
    weak, strong = images % 20 < people - 3, images % 20 <= people
    assert compare(RATE, strong, weak, people, images).verdict == "better"
    assert compare(RATE, weak, strong, people, images).verdict == "worse"
    assert compare(ERROR, weak, strong, people, images).verdict == "better"
    assert compare(RATE, weak | (people < 2), weak, people, images).verdict == "no clear difference"
