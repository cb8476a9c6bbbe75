import itertools
import math
from datetime import datetime

import numpy as np
import pytest

import study
from study.components.domain import Range
from study.config.axis import Axis
from study.config.schema import SearchOptions
from study.search import proposer
from study.search.grid import Grid
from study.search.objective import Objective
from study.search.trial import Trial
from tests.user import INLINE, VEILED, assert_logged_once, history, trials_of

CONTEST = "search.space.method.name=[kim, gunturk, bicubic]"


@pytest.mark.parametrize(
    "options", [["search.sampler=" + name] for name in ("tpe", "random", "grid", "cmaes")] + [[CONTEST]]
)
def test_a_study_run_in_pieces_equals_an_unbroken_one(home, options):
    study.sweep("small.yaml", INLINE, *options, "search.trials=26", "name=whole")
    for trials in (2, 15, 26):
        study.sweep("small.yaml", INLINE, *options, f"search.trials={trials}")
    assert history() == history("whole")
    assert len({str(trial.params) for trial in trials_of()}) > 20
    assert_logged_once()


def search(count, known=()):
    """Serial trials of a parabola whose top is at 0.3."""
    axis = Axis("method", "x", Range(low=0, high=1), "any")
    asker = proposer.Proposer(
        [axis], SearchOptions(), Objective(), 0, [{"method.x": 0.9}], lambda params: True
    )
    drawn = []
    for number in range(count):
        drawn.append(params := asker.ask(number, known[number] if number < len(known) else None))
        metrics = {"rate": 1 - (params["method.x"] - 0.3) ** 2, "margin": 0}
        asker.tell(Trial(number, "complete", params, datetime.now(), datetime.now(), metrics))
    return drawn


def test_the_search_closes_in_and_resumes_beyond_the_history_it_keeps(monkeypatch):
    monkeypatch.setattr(proposer, "BEST", 10)
    monkeypatch.setattr(proposer, "LATEST", 35)
    drawn = search(70)
    assert sum(abs(params["method.x"] - 0.3) < 0.05 for params in drawn) > 14  # chance would give 7
    assert search(70, drawn[:50]) == drawn


def test_another_seed_gives_other_trials(home):
    for seed in (0, 1):
        study.sweep("small.yaml", INLINE, VEILED, "search.trials=2", f"seed={seed}", f"name=s{seed}")
    assert trials_of("s0")[1].params != trials_of("s1")[1].params


def test_a_grid_visits_each_point_once_and_ends(home):
    space = "search.space={method.omega: [0.2, 0.6], method.beta: {low: 0.1, high: 0.3, step: 0.1}}"
    study.sweep("small.yaml", INLINE, "search.sampler=grid", space)
    points = [(trial.params["method.omega"], trial.params["method.beta"]) for trial in trials_of()]
    assert points[0] == (0.6, 0.3)
    assert sorted(points) == list(itertools.product([0.2, 0.6], [0.1, 0.2, 0.3]))


def test_a_grid_contest_starts_each_method_and_reports_its_real_trial_0(home):
    space = "search.space={method.name: [kim, tv]}"
    summary = study.sweep("small.yaml", INLINE, "search.sampler=grid", space, "search.trials=1").summary
    assert summary["scores"]["start"] == summary["scores"]["method"] != summary["scores"]["defaults"]
    study.sweep("small.yaml", INLINE, "search.sampler=grid", space, "search.trials=2")
    assert [trial.params["method.name"] for trial in trials_of()] == ["kim", "tv"]


@pytest.mark.parametrize("count", range(1, 12))
def test_a_grid_has_its_starts_first_and_every_other_point_once(count):
    axis = Axis("method", "x", Range(low=1, high=count, step=1), "any", whole=True)
    starts = (1 + np.random.default_rng(count).permutation(count)[:3]).tolist()
    grid = Grid([axis], [{"method.x": start} for start in starts])
    points = [grid.point(number)["method.x"] for number in range(grid.size)]
    assert points[:3] == starts and sorted(points) == list(range(1, count + 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["protocol.gallery=1", "recognizer.name=gaussian"], "two or more gallery images"),
        (["search.sampler=grid", "search.space.method.omega.step=1e-12"], "raise its step"),
    ],
)
def test_a_hopeless_search_is_refused_before_it_starts(home, options, message):
    with pytest.raises(study.InputError, match=message):
        study.sweep("small.yaml", *options)
    assert not trials_of()


def test_a_users_check_that_breaks_rules_out_its_draw_only(home):
    study.sweep("small.yaml", INLINE, VEILED, "search.space.method.trouble=[none, check]")
    assert {(trial.state, trial.params["method.trouble"]) for trial in trials_of()} == {("complete", "none")}


def test_a_dict_config_may_hold_numpys_values(home):
    space = {"recognizer.dimension": np.arange(5, 8)}
    config = {"data": {"path": home / "faces.npz"}, "method": {"name": "bicubic"}, "seed": np.int64(1)}
    study.sweep(config | {"search": {"space": space, "sampler": "grid"}}, INLINE)
    assert sorted(trial.params["recognizer.dimension"] for trial in trials_of("study")) == [5, 6, 7]


def test_diverging_settings_are_drawn_again_or_fail_as_infeasible(home):
    space = "search.space={method.beta: [0.3, 5]}"
    study.sweep("small.yaml", INLINE, space)
    assert {(trial.state, trial.params["method.beta"]) for trial in trials_of()} == {("complete", 0.3)}
    study.sweep("small.yaml", INLINE, space, "search.sampler=grid", "name=grid")
    assert "infeasible" in trials_of("grid")[1].reason


def test_a_contest_starts_each_method_untuned_and_ranks_them(home):
    recognizers = "search.space.recognizer.name=[eigenfaces, fisherfaces]"
    summary = study.sweep("small.yaml", INLINE, CONTEST, recognizers).summary
    trials = trials_of()
    assert [trial.params["method.name"] for trial in trials[:3]] == ["kim", "gunturk", "bicubic"]
    assert all(("method.omega" in t.params) == (t.params["method.name"] == "kim") for t in trials)
    assert [row["rate"] for row in summary["methods"]] == sorted(
        (row["rate"] for row in summary["methods"]), reverse=True
    )
    assert (
        summary["methods"][0]["name"]
        == summary["best"]["params"]["method.name"]
        == study.best("small")["method"]["name"]
    )
    assert len(summary["recognizers"]) == 2 and study.reproduce("small").match


def test_pruning_ends_hopeless_trials_after_their_first_shards(home):
    options = [
        INLINE,
        VEILED,
        "search.sampler=random",
        "search.trials=30",
        "search.space.method.veil.high=0.7",
    ]
    study.sweep("small.yaml", *options, "name=full")
    study.sweep("small.yaml", *options, "search.prune=true")
    pairs = list(zip(trials_of(), trials_of("full"), strict=True))
    pruned = [full.value for trial, full in pairs if trial.state == "pruned"]
    kept = [full.value for trial, full in pairs[10:] if trial.state == "complete"]
    assert len(pruned) > 3 and sum(pruned) / len(pruned) < sum(kept) / len(kept)
    assert all(trial.value == full.value for trial, full in pairs if trial.state == "complete")
    assert_logged_once()


def test_the_same_name_with_other_settings_is_refused_with_the_difference(home):
    study.sweep("small.yaml", INLINE, "search.trials=2")
    for override, difference in {
        "camera.noise=3": "camera.noise: 12.0 → 3.0",
        "search.space.method.omega.high=0.9": "search.space.method.omega.high: 1.0 → 0.9",
        "data.subjects=5": "data checksum",
        "search.concurrency=2": "search.concurrency: 3 → 2",
    }.items():
        with pytest.raises(study.InputError, match=difference):
            study.sweep("small.yaml", INLINE, override)
    assert len(trials_of()) == 2


def test_results_come_as_frames(home):
    result = study.sweep("small.yaml", INLINE, "search.trials=4")
    assert {"method", "defaults", "bicubic", "low_res", "high_res"} <= set(result.scores.index)
    assert math.isclose(
        (result.probes.person == result.probes.predicted).mean(), result.scores.rate["method"]
    )
    assert study.trials("small").value.max() == study.studies().validation_rate[0]
    assert study.run(study.best("small")).summary["probes"] == 42
