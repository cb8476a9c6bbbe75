import itertools
import math
from collections import Counter
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

import study
from study.components.domain import Choices, Range
from study.config.axis import Axis
from study.config.schema import SearchOptions
from study.metrics.description import MetricDescription
from study.search import sampling
from study.search.objective import Objective
from study.search.proposer import Proposer, window
from study.search.space import Space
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


X, Y, Z = (Axis("method", name, Range(low=0, high=1), "any") for name in "xyz")
NOW = datetime(2000, 1, 1)


def parabola(params):
    return {"rate": 1 - sum((value - 0.3) ** 2 for value in params.values())}


def search(axes, score, known=(), *, objective=None, starts=(), feasible=lambda params: True, **options):
    """Trials of `score`, asked and told in a sweep's order."""
    options, trials, told = SearchOptions(**{"concurrency": 1} | options), [], 0
    asker = Proposer(Space(axes, feasible), options, objective or Objective(), options.seed or 0, [*starts])
    for number in range(options.trials):
        while number - told >= window(number, options.concurrency):
            asker.tell(trials[told])
            told += 1
        if number < len(known):
            asker.enter(number, params := known[number].params)
        elif (params := asker.ask(number)) is None:
            break
        trials.append(Trial(number, "complete", params, NOW, NOW, {"margin": 0} | score(params)))
    return trials


@pytest.mark.parametrize("concurrency", [1, "auto"])
def test_the_search_closes_in_and_resumes_beyond_the_history_it_keeps(monkeypatch, concurrency):
    for name, most in {"BEST": 10, "LATEST": 35, "RUNNING": 10}.items():
        monkeypatch.setattr(sampling, name, most)
    trials = search([X], parabola, trials=70, concurrency=concurrency)
    assert sum(abs(trial.params["method.x"] - 0.3) < 0.05 for trial in trials) > 14  # chance would give 7
    assert search([X], parabola, trials[:50], trials=70, concurrency=concurrency) == trials


@pytest.mark.parametrize("concurrency", [1, 8, 32, 64, "auto"])
def test_cma_es_learns_at_any_concurrency(concurrency):
    trials = search([X, Y, Z], parabola, sampler="cmaes", trials=192, concurrency=concurrency)
    first, last = (np.median([1 - t.metrics["rate"] for t in part]) for part in (trials[:8], trials[-24:]))
    assert last < first / 4


@pytest.mark.parametrize("sampler", ["tpe", "random", "cmaes"])
def test_a_finite_space_gets_each_feasible_setting_once(sampler):
    axes = [
        Axis("method", "n", Range(low=1, high=7, log=True), "any", whole=True),
        Axis("method", "x", Range(low=0.1, high=0.3, step=0.1), "any"),
    ]
    trials = search(axes, parabola, feasible=lambda params: params["method.n"] != 2, sampler=sampler)
    expected = itertools.product([1, 3, 4, 5, 6, 7], [0.1, 0.2, 0.3])
    assert sorted(tuple(trial.params.values()) for trial in trials) == list(expected)


def test_each_contestant_gets_its_minimum_before_the_leader_gets_more():
    axes = [Axis("method", "name", Choices(choices=("a", "b", "c", "plain", "broken")))]
    axes += [replace(X, owner=name, contested=True) for name in ("a", "b", "c", "broken")]
    trials = search(
        axes,
        lambda params: {"rate": params["method.name"] == "b"},
        feasible=lambda params: params["method.name"] != "broken",
        trials=60,
    )
    names = [trial.params["method.name"] for trial in trials]
    assert Counter(names[:31]) == {"a": 10, "b": 10, "c": 10, "plain": 1}
    assert Counter(names[31:]).most_common(1)[0][0] == "b"


COST = MetricDescription("cost", "cost", False, None, False, None, True)


def trade_off(params):
    """The front is where y is 0."""
    return {"rate": params["method.x"], "cost": params["method.x"] + params["method.y"]}


def test_tpe_is_drawn_to_the_front_and_to_where_the_constraints_hold():
    both = Objective((*Objective().metrics, COST))
    trials = search([X, Y], trade_off, objective=both, trials=60)
    assert np.median([trial.params["method.y"] for trial in trials[30:]]) < 0.25
    bounded = Objective(constraints={"cost": {"max": 0.5}})
    trials = search([X, Y], trade_off, objective=bounded, trials=60)
    assert sum(bounded.meets(trial.metrics) for trial in trials[30:]) > 9  # chance would give 4
    assert 0.35 < bounded.best(trials).metrics["rate"] <= 0.5


@pytest.mark.parametrize("seed", range(5))
def test_the_front_is_the_trials_that_keep_the_constraints_and_are_unbeaten(seed):
    objective = Objective((*Objective().metrics, COST), {"psnr": {"min": 2}})
    scores = np.random.default_rng(seed).integers(0, 6, (40, 4)).tolist()
    names = ("rate", "cost", "psnr", "margin")
    trials = [
        Trial(n, "complete", {}, NOW, NOW, dict(zip(names, s, strict=True))) for n, s in enumerate(scores)
    ]
    kept = {n: (rate, cost) for n, (rate, cost, psnr, _) in enumerate(scores) if psnr >= 2}
    unbeaten = [
        n
        for n, own in kept.items()
        if not any(o != own and o[0] >= own[0] and o[1] <= own[1] for o in kept.values())
    ]
    front = objective.front(trials)
    assert sorted(trial.number for trial in front) == unbeaten and front[0] == objective.best(trials)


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
    trials = search([axis], parabola, starts=[{"method.x": start} for start in starts], sampler="grid")
    points = [trial.params["method.x"] for trial in trials]
    assert points[:3] == starts and sorted(points) == list(range(1, count + 1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["protocol.gallery=1", "recognizer.name=gaussian"], "two or more gallery images"),
        (["search.sampler=grid", "search.space.method.omega.step=1e-12"], "raise its step"),
        (["search.objective=psrn"], "unknown metric 'psrn'.*psnr"),
        (["search.constraints.rate.min=90"], "write 0.9"),
        (["search.constraints.psnr={min: 2, max: 1}"], "above max"),
        (["search.objective=open_set_rate"], "protocol.impostors"),
        (["search.objective=[rate, psnr]", "search.sampler=cmaes"], "one objective"),
        (["search.objective=ssim", "search.prune=true"], "rate alone"),
        (["search.starts=[{method.lamda: 1}]"], "method.lamda is not a parameter"),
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
        "search.objective=psnr": "search.objective",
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
