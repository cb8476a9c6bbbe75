"""Whole studies: revisions, exhaustion, objectives and the preset `auto`."""

import re
import shlex

import numpy as np
import pytest

import study
from dashboards.saved_views import study_views
from study.config.reading import read_config
from study.search.store import read_study
from study.workflows.plan import Plan
from study.workspace import workspace_for
from tests.user import INLINE, VEILED, assert_logged_once, fsr, fsr_json, history, trials_of


def said(result, topic):
    return [finding["text"] for finding in result.summary["findings"] if finding["topic"] == topic]


def test_a_revised_study_keeps_its_trials_and_repeats_however_it_is_broken_up(home):
    first = "search.space={method.omega: {low: 0.4, high: 0.6}, recognizer.metric: [l2]}"
    second = (
        "search.space={method.name: [kim, bicubic], method.omega: {low: 0.5, high: 1}, method.lambda: null,"
        " method.psf_sigma: null, recognizer.metric: [cosine, l2]}"
    )
    for name, stops in {"small": [24], "pieces": [7, 8, 24]}.items():
        options = ["small.yaml", INLINE, f"name={name}"]
        study.sweep(*options, first, "search.trials=6")
        before = trials_of(name)
        results = [study.sweep(*options, second, f"search.trials={trials}") for trials in stops]
        assert trials_of(name)[:6] == before
    assert history() == history("pieces")
    later = [trial.params for trial in trials_of()[6:]]
    omegas = [params["method.omega"] for params in later if params["method.name"] == "kim"]
    assert later[0]["method.name"] == "bicubic" and min(omegas) >= 0.5 and max(omegas) == 1
    assert "cosine" in [params["recognizer.metric"] for params in later[:4]]
    assert [one["trial"] for one in results[-1].summary["revisions"]] == [6]
    assert study.reproduce("small").match and study.report("small").answer
    assert_logged_once()


def test_the_edge_warning_gives_a_command_that_widens_the_range(home):
    space = "search.space={method.veil: [0.5, 0.6, 0.7], recognizer.name: [eigenfaces],"
    space += " recognizer.dimension: null}"
    result = study.sweep("small.yaml", INLINE, VEILED, space, "search.objective=psnr", workspace="else where")
    assert "exhausted after 3 trials" in said(result, "exhausted")[0]
    (warning,) = said(result, "edge")
    summary = fsr_json(*shlex.split(warning.partition(": fsr ")[2]), INLINE)
    assert summary["trials"]["complete"] == 4 and summary["best"]["params"]["method.veil"] == 0.4
    (revision,) = summary["revisions"]
    assert revision["trial"] == 3 and revision["changes"][0].endswith("→ [0.5, 0.6, 0.7, 0.4]")


def test_a_study_keeps_the_concurrency_that_it_began_with(home):
    options = ["small.yaml", INLINE, VEILED]
    study.sweep(*options, "search.trials=16", "name=whole")
    study.sweep(*options, "search.trials=4")
    study.sweep(*options, "search.trials=16", "search.concurrency=auto")
    assert history() == history("whole")


def test_the_growing_window_gives_the_same_trials_on_ray_as_inline_and_in_pieces(home):
    options = ["small.yaml", VEILED, "search.concurrency=auto", "search.trials=48"]
    study.sweep(*options, "compute.workers=2", "name=ray")
    study.sweep(*options, INLINE, "search.trials=41")
    study.sweep(*options, INLINE)
    assert history() == history("ray")


def test_several_objectives_give_a_front_whose_trials_can_be_exported(home):
    options = ["small.yaml", INLINE, "search.objective=[feature_error, rate, milliseconds]"]
    with pytest.raises(study.Stopped, match="no trial has psnr ≥ 99"):
        study.sweep(*options, "search.constraints.psnr.min=99")
    floor = float(np.median([trial.metrics["psnr"] for trial in trials_of()]))
    result = study.sweep(*options, f"search.constraints.psnr.min={floor}")
    front, kept = result.summary["front"], [t for t in trials_of() if t.metrics["psnr"] >= floor]
    assert len(trials_of()) == 14 and {one["number"] for one in front} <= {trial.number for trial in kept}
    lowest = min(kept, key=lambda trial: trial.metrics["feature_error"])
    assert result.summary["best"]["number"] == front[0]["number"] == lowest.number
    assert "lowest feature_error" in said(result, "front")[0] and said(result, "time")
    table = fsr("sweep", "--study", "small", INLINE).stdout.partition("The Pareto front, on validation:\n")[2]
    assert [int(row.split()[0]) for row in table.partition("\n\n")[0].splitlines()[1:]] == [
        one["number"] for one in front
    ]
    view = study_views(read_study(workspace_for("fsr-runs"), "small"))[-1]
    assert re.findall("[0-9a-f]{32}", view.state["searchFilter"]) == [one["run_id"] for one in front]
    last = front[-1]
    fsr("export", "small", "--trial", last["number"], "--out", "last.fsr")
    assert study.Model.load("last.fsr").about["method"]["omega"] == last["params"]["method.omega"]
    with pytest.raises(study.InputError, match="no trial 14"):
        study.export("small", trial=14)


def test_a_users_metric_can_be_the_objective(home):
    (home / "mine.py").write_text(
        "from study import ImageMetric\n"
        "class Worst(ImageMetric):\n"
        "    higher_is_better = False\n"
        "    def measure(self, faces, truth):\n"
        "        return abs(faces - truth).max(axis=(1, 2))\n"
    )
    result = study.sweep("small.yaml", INLINE, "search.objective=mine:Worst", "search.trials=5")
    best = min(trials_of(), key=lambda trial: trial.metrics["worst"])
    assert result.summary["best"]["number"] == best.number and best.value == best.metrics["worst"]
    assert " in worst: " in said(result, "tuning")[0] and study.reproduce("small").match


@pytest.mark.parametrize("setting", ["protocol.gallery=1", "camera.frames=3"])
def test_auto_searches_every_part_and_says_what_each_choice_gave(home, setting):
    result = study.sweep(
        "auto", INLINE, "data.path=faces.npz", "camera.noise=12", setting, "search.trials=18"
    )
    record = read_study(workspace_for("fsr-runs"), "auto")
    assert record.counts["complete"] == 18
    for trial in record.trials:
        has_method = any(key.startswith("method.") for key in trial.params)
        assert has_method == (trial.params["recognizer.train_on"] != "camera")
    assert len({"with_sr", "without_sr"} & set(result.summary["scores"])) == 1
    assert said(result, "super_resolution") and said(result, "contributions")
    assert {row["key"] for row in result.summary["contributions"]} <= set(record.best.params)
    assert any("no ranking" in text for text in said(result, "budgets"))
    assert study.reproduce("auto").match
    frames = np.full((2, 6, 6), 99, np.uint8)
    assert study.export("auto", trial=0).distances(frames).shape == (2, 7)


@pytest.mark.parametrize("part", ["recognizer.name=eigenfaces", "method.name=tv"])
def test_auto_keeps_the_starts_that_suit_a_part_named_by_the_user(folder, part):
    key, name = part.split("=")
    plan = Plan(read_config("auto", ["data.path=faces.npz", part]))
    assert len(plan.starts) > 3 and all(start.get(key, name) == name for start in plan.starts)
