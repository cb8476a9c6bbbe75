"""Idle cores get work, and no number depends on it."""

from pathlib import Path

import numpy as np
import pytest

from study.config.reading import read_config
from study.evaluation.pipeline import Pipeline
from study.execution.head_start import HeadStartExecutor
from study.execution.inline import InlineExecutor
from study.workflows.plan import Plan
from tests.user import INLINE, VEILED, fsr, history, trials_of

CENTRED = """
from trial_methods import Veiled

class Centred(Veiled):
    def reconstruct(self, prior, probes, camera):
        faces = super().reconstruct(prior, probes, camera)
        return faces + 1e-3 * faces.mean()
"""
COUNTED = """
from trial_methods import Veiled

class Counted(Veiled):
    def reconstruct(self, prior, probes, camera):
        print("a batch")
        return super().reconstruct(prior, probes, camera)
"""


def test_a_lone_trial_is_spread_over_idle_workers_and_gives_the_same_numbers(home):
    Path("counted.py").write_text(COUNTED)
    sweep = "sweep", "small.yaml", "method.name=counted:Counted", "search.trials=1"
    fsr(*sweep, INLINE, "name=whole")
    fsr(*sweep, "compute.workers=8", "name=spread")
    whole, spread = (trials_of(name)[0].output.count("a batch") for name in ("whole", "spread"))
    assert history("spread") == history("whole") and whole == 4 and spread >= 7


@pytest.mark.parametrize("name", ["trial_methods:Veiled", "centred:Centred", "kim", "gunturk"])
def test_a_trial_in_pieces_has_the_same_bits_even_if_its_method_looks_at_its_batch(folder, name):
    Path("centred.py").write_text(CENTRED)
    plan = Plan(read_config("small.yaml", [f"method.name={name}"]))
    pipeline = Pipeline(plan.problem, plan.problem.validation)
    whole, spread = InlineExecutor().compute(
        [pipeline.evaluate(plan.candidate({}), pieces=n) for n in (1, 3)]
    )
    np.testing.assert_equal(spread.values, whole.values)
    assert spread.sheet == whole.sheet


class Remote(InlineExecutor):
    """Its handles are not results, as Ray's are not."""

    calls = 0

    def _put(self, value):
        return [value]

    def _call(self, task, inputs):
        self.calls += 1
        return [super()._call(task, [value for [value] in inputs])]

    def _get(self, handle):
        return handle[0]


@pytest.mark.parametrize("options", [[], [VEILED]])
def test_only_built_in_work_is_done_while_ray_starts(folder, options):
    plan, remote, ready = Plan(read_config("small.yaml", options)), Remote(), []
    step = Pipeline(plan.problem, plan.problem.validation).evaluate(plan.candidate({}))
    executor = HeadStartExecutor(None, 0, lambda: bool(ready), lambda: remote)
    (early,) = executor.compute([step])
    assert bool(before := remote.calls) == bool(options)
    ready.append(True)
    assert executor.compute([step])[0].score() == early.score() and remote.calls > before
