import os
from collections import Counter

import numpy as np
import pytest

import study
from study.config.reading import read_config
from study.evaluation.pipeline import Pipeline
from study.execution.disk_cache import DiskCache
from study.execution.inline import InlineExecutor
from study.execution.steps import Step
from study.execution.task import Done
from study.workflows.plan import Plan
from tests.user import INLINE, history


class Counting(InlineExecutor):
    def __init__(self, disk=None):
        super().__init__(disk)
        self.calls = Counter()

    def _call(self, task, inputs):
        self.calls[task.calls[-1].function.__name__] += 1
        return super()._call(task, inputs)


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"method.omega": 0.5}, set()),
        ({"recognizer.dimension": 5}, {"refine"}),
        ({"method.bilateral_range": 0.2}, {"prepare"}),
        ({"method.psf_sigma": 1.0}, {"fit_prior", "prepare"}),
    ],
)
def test_a_parameter_redoes_only_the_stages_that_read_it(folder, change, redone):
    plan, executor = Plan(read_config("small.yaml")), Counting()
    pipeline = Pipeline(plan.problem, plan.problem.validation)
    executor.compute([pipeline.evaluate(plan.candidate({}))])
    executor.calls.clear()
    (cached,) = executor.compute([pipeline.evaluate(plan.candidate(change))])
    assert set(executor.calls) == redone | {"shard_result", "join_shards"}
    assert cached.score() == InlineExecutor().compute([pipeline.evaluate(plan.candidate(change))])[0].score()


def test_a_fused_trial_is_one_call_with_the_same_outcome(folder):
    plan, executor = Plan(read_config("small.yaml")), Counting()
    step = Pipeline(plan.problem, plan.problem.validation).evaluate(plan.candidate({}), prune_below=0.1)
    (apart,) = executor.compute([step])
    executor.calls.clear()
    together = executor.result(executor.submit(step, whole=True)).value
    assert executor.calls.total() == 1
    assert (together.score(), together.sheet) == (apart.score(), apart.sheet)


def test_an_early_stage_cannot_read_a_later_parameter(folder):
    method = Plan(read_config("small.yaml")).candidate({}).method
    with pytest.raises(AttributeError, match="before its stage"):
        _ = method.at("fit").omega


def test_memory_keeps_only_the_latest_results():
    executor = Counting()
    for number in (1, 2, 1, 3, 1, 2):
        executor.compute([Step(abs, number, keep=2)])
    assert executor.calls["abs"] == 4


def test_the_disk_cache_drops_its_oldest_entries(tmp_path):
    cache = DiskCache(tmp_path, "v", max_bytes=40_000)
    for number in range(8):
        cache.save(str(number), Done({"a": np.full(1000, number)}))
        os.utime(tmp_path / f"v-{number}.npz", (number, number))
    assert [number for number in range(8) if cache.load(str(number))] == [4, 5, 6, 7]
    assert DiskCache(tmp_path, "other code").load("7") is None


def test_damaged_cache_entries_are_rebuilt(home):
    study.sweep("small.yaml", INLINE, "search.trials=4")
    entries = {path: path.read_bytes() for path in (home / "fsr-runs/cache").iterdir()}
    for turn, (path, content) in enumerate(entries.items()):
        middle = len(content) // 2
        path.write_bytes(content[:middle] + (b"flipped!" + content[middle + 8 :]) * (turn % 2))
    study.sweep("small.yaml", INLINE, "search.trials=4", "name=again")
    assert history("again") == history()
    assert len(entries) > 3 and all(dict(np.load(path)) for path in entries)
    assert not any(b"flipped!" in path.read_bytes() for path in entries)
