import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import study
from study.config.reading import read_config
from study.errors import EvaluationFailed
from study.evaluation import pipeline as pipeline_module
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.execution import inline
from study.execution.disk_cache import DiskCache
from study.execution.inline import InlineExecutor
from study.execution.task import Done
from study.tracking.tracker import Tracker
from study.workspace import workspace_for
from tests.user import INLINE, assert_logged_once, history, trials_of


def options(diary, *more):
    return ["small.yaml", "method.name=learners:Gain", f"method.diary={diary}", "method.epochs=6", *more]


def evaluated(diary, *more):
    name, *overrides = options(diary, *more)
    problem = Problem(read_config(name, overrides), tuning=False)
    return problem, InlineExecutor().compute([Pipeline(problem, problem.test).evaluate(problem.checked())])[0]


def counts(diary, word):
    return Counter(line for line in diary.read_text().splitlines() if line.startswith(word))


def test_training_sees_labelled_faces_of_the_prior_and_holds_out_other_people(diary):
    problem, _ = evaluated(diary, "method.name=learners:Nosy", "method.held_out=0.3", "camera.noise=0")
    faces, parts = problem.sets.main, [dict(np.load(f"{name}.npz")) for name in ("training", "held_out")]
    numbers = {still.tobytes(): number for number, still in enumerate(faces.pixels[:, 0])}
    own = [[numbers[face.tobytes()] for face in np.rint(p["faces"] * 255).astype(np.uint8)] for p in parts]
    assert list(map(len, own)) == [20, 8] and sorted(own[0] + own[1]) == list(
        problem.splits.test[0].prior.numbers
    )
    assert not set(faces.labels[own[0]]) & set(faces.labels[own[1]])
    for part, samples in zip(parts, own, strict=True):
        np.testing.assert_array_equal(
            part["labels"], np.unique(faces.labels[samples], return_inverse=True)[1]
        )
        np.testing.assert_allclose(part["frames"][:, 0], problem.camera.forward(part["faces"]), atol=0.003)


def test_a_long_training_has_every_epoch_once_whatever_its_checkpoints(diary):
    short, long = (evaluated(diary, f"method.epochs={epochs}")[1].training.curves for epochs in (6, 203))
    assert long["gain"][:6] == short["gain"] and len(long["held_out_loss"]) == 203
    assert counts(diary, "epoch") == {f"epoch {n}": 1 + (n <= 6) for n in range(1, 204)}


@pytest.mark.parametrize(
    ("trouble", "reason"),
    [
        ("nan", "diverged: loss is nan in epoch 1"),
        ("name", "letters, digits"),
        ("text", "plain number"),
        ("changing", "same figures"),
        ("bare", "the checkpoint and a dict"),
    ],
)
def test_a_faulty_epoch_fails_with_its_cause(diary, trouble, reason):
    with pytest.raises(EvaluationFailed, match=reason):
        evaluated(diary, f"method.trouble={trouble}")


def test_trials_that_share_a_fit_train_once_whatever_its_size(home, diary, monkeypatch):
    monkeypatch.setattr(pipeline_module, "MEMORY", 1)
    monkeypatch.setattr(inline, "LARGE", 1000)
    space = "search.space={method.speed: [0.1, 0.2, 0.3, 0.4], method.bias: [0, 0.1, 0.2]}"
    study.sweep(
        *options(diary, space, "search.sampler=grid", "search.trials=12", "method.ballast=999", INLINE)
    )
    assert [trial.state for trial in trials_of()] == ["complete"] * 12
    assert list(counts(diary, "begin").values()) == [1] * 4


def test_a_large_fit_is_kept_on_disk_if_it_was_slow_to_make(tmp_path):
    cache, arrays = DiskCache(tmp_path, "1", max_bytes=1000), {"weights": np.arange(1000)}
    for key, seconds in ("quick", 0), ("slow", 60):
        cache.save(key, Done(arrays, {0: {"fit": seconds}}))
    assert cache.load("quick") is None and (cache.load("slow").value["weights"] == arrays["weights"]).all()


def test_poor_fits_stop_early_and_alike_on_ray_and_after_a_pause(home, diary):
    space = (
        "search.space={method.speed: {low: 0.01, high: 0.31, step: 0.03}, method.bias: {low: 0, high: 0.01}}"
    )
    sweep = options(diary, space, "search.prune=true", "search.sampler=random", "protocol.repeats=2")
    study.sweep(*sweep, INLINE)
    trials, runs = trials_of(), assert_logged_once()
    stopped = [trial for trial in trials if "held-out loss after epoch 2" in (trial.reason or "")]
    assert stopped and all(t.state == "pruned" and len(t.curves["gain"]) == 2 for t in stopped)
    assert max(counts(diary, "begin").values()) == 2  # one for each split, the winner's test included
    epochs = counts(diary, "epoch")
    assert epochs["epoch 6"] < epochs["epoch 1"] < len(trials) * 2

    client = Tracker(workspace_for("fsr-runs")).client
    for trial in trials[0], stopped[0]:
        for name, curve in trial.curves.items():
            logged = client.get_metric_history(runs[trial.run_id].info.run_id, f"epoch_{name}")
            assert [(point.step, point.value) for point in logged] == list(enumerate(curve, 1))

    study.sweep(*sweep, "name=paused", "search.trials=9", INLINE)
    study.sweep(*sweep, "name=paused", "compute.workers=2")
    assert history("paused") == history() and [t.curves for t in trials_of("paused")] == [
        t.curves for t in trials
    ]
    assert study.reproduce("small", INLINE).match
    assert study.export("small", INLINE).prior.keys() == {"gain", "ballast"}


def test_a_killed_worker_loses_only_its_epoch(home, diary):
    space = "search.space={method.speed: [0.3]}", "search.trials=1", "compute.workers=1"
    study.sweep(*options(diary, "method.trouble=die", *space))
    assert counts(diary, "") == {"begin 0.3": 1} | {f"epoch {n}": 1 + (n == 3) for n in range(1, 7)}
    assert trials_of()[0].curves == evaluated(diary)[1].training.curves


def test_the_example_of_the_docs_learns_and_keeps_every_promise(folder):
    page = (Path(__file__).parents[2] / "docs/networks.md").read_text()
    (folder / "sharpen.py").write_text(re.search(r"(?s)```python\n(import numpy.*?)```", page)[1])
    naming = ["method.name=sharpen:Sharpen", "camera.noise=2"]
    assert not [one for one in study.check("small.yaml", *naming) if one.problem]
    problem = Problem(read_config("small.yaml", naming), tuning=False)
    (evaluation,) = InlineExecutor().compute([Pipeline(problem, problem.test).evaluate(problem.checked())])
    losses = evaluation.training.curves["held_out_loss"]
    assert losses[-1] < 0.9 * losses[0]
