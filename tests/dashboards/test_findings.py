from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from dashboards.latex import latex
from dashboards.probe_charts import match_curve
from study.results.phrases import standing
from study.results.study_findings import study_findings
from study.search.importance import importances
from study.search.record import StudyRecord
from study.search.trial import Trial


def edge_warnings(record):
    return [finding.text for finding in study_findings(record) if finding.topic == "edge"]


def study_of(space, *rated):
    now = datetime(2000, 1, 1)
    trials = [
        Trial(
            number, "complete", params, now, now, {"rate": rate, "rate_low": 0, "rate_high": 1, "margin": 0.0}
        )
        for number, (params, rate) in enumerate(rated)
    ]
    return StudyRecord(
        "made",
        "0",
        {"config": {"method": {"name": "a"}, "recognizer": {"name": "r"}, "search": {"space": space}}},
        trials,
        None,
    )


@pytest.mark.parametrize(
    ("domain", "value", "edge"),
    [
        ({"low": 0, "high": 1}, 0.99, "upper"),
        ({"low": 0, "high": 1}, 0.9, None),
        ({"low": 0.001, "high": 1}, 0.005, "lower"),
        ({"low": 0.001, "high": 1, "log": True}, 0.005, None),
        ({"low": 0.001, "high": 1, "log": True}, 0.0011, "lower"),
        ({"low": 1, "high": 1}, 1, None),
        ({"choices": [8, 32, 16]}, 32, "upper"),
        ({"choices": [8, 32, 16]}, 16, None),
        ({"choices": [8, 32]}, 32, None),
        ({"choices": ["a", "b", None]}, "a", None),
    ],
)
def test_a_winner_at_the_edge_of_its_range_is_warned_of(domain, value, edge):
    warnings = edge_warnings(study_of({"method.x": domain}, ({"method.x": value}, 1.0)))
    assert [f"{edge} edge" in warning for warning in warnings] == ([True] if edge else [])


def test_a_winner_is_not_held_to_another_contestants_range():
    space = {
        "method.name": {"choices": ["a", "my.code:B"]},
        "method.a.x": {"low": 0, "high": 1},
        "method.my.code:B.x": {"low": 0, "high": 2},
    }
    assert not edge_warnings(study_of(space, ({"method.name": "my.code:B", "method.x": 1.0}, 1.0)))
    assert edge_warnings(study_of(space, ({"method.name": "a", "method.x": 1.0}, 1.0)))


@pytest.mark.parametrize("seed", range(3))
def test_importances_find_the_parameter_that_matters(seed):
    space = {"method.x": {"low": 0, "high": 1}, "method.n": {"low": 1, "high": 100, "log": True}}
    draws = np.random.default_rng(seed).random((150, 2)).tolist()
    record = study_of(
        space, *(({"method.x": x, "method.n": round(100**n)}, 1 - abs(x - 0.3)) for x, n in draws)
    )
    shares = importances(record.axes, record.trials, record.objective)
    assert shares["method.x"] > 0.8 and sum(shares.values()) == pytest.approx(1)
    assert not importances(record.axes, record.trials[:9], record.objective)
    assert not importances(
        record.axes, [replace(t, metrics=t.metrics | {"rate": 1}) for t in record.trials], record.objective
    )


def test_a_match_curve_counts_the_probes_within_each_rank():
    assert match_curve([1, 1, 3, 1], people=4).tolist() == [0.75, 0.75, 1, 1]


def test_each_verdict_is_told_as_it_is():
    verdicts = {"a": "better", "b": "no clear difference", "c": "worse", "d": "better"}
    assert standing(verdicts) == "beats a and d; loses to c; and is not clearly different from b"


def test_latex_specials_are_escaped_once():
    assert latex(r"\input{x} 5% a_b--é") == r"\textbackslash{}input\{x\} 5\% a\_b-{}-é"
