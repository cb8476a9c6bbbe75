"""`pie-tiny` and `yaleb-tiny` on Jiang et al.'s files."""

import pytest

from study.config.reading import read_config
from study.evaluation.pipeline import Pipeline, View
from study.evaluation.problem import Problem
from study.execution.inline import InlineExecutor

FILES = {"pie-tiny": "CMUPIE_Originalfaces.mat", "yaleb-tiny": "ExtYaleB_Originalfaces.mat"}


def rate(face_data, preset, *overrides):
    config = read_config(preset, [f"data.path={face_data / 'jiang' / FILES[preset]}", *overrides])
    problem = Problem(config, tuning=False)
    step = Pipeline(problem, problem.test).evaluate(problem.checked(), View.FILMED)
    return InlineExecutor().compute([step])[0].score()["rate"]


@pytest.mark.parametrize(("preset", "published"), [("pie-tiny", 0.857), ("yaleb-tiny", 0.415)])
def test_the_protocol_gives_the_published_baseline(face_data, preset, published):
    settings = "recognizer={name: eigenfaces, normalization: unit, train_on: camera}"
    baseline = rate(face_data, preset, settings)
    assert baseline == pytest.approx(published, abs=0.007)


@pytest.mark.parametrize(("preset", "published"), [("pie-tiny", 0.982), ("yaleb-tiny", 0.902)])
def test_the_preset_halves_the_best_published_errors(face_data, preset, published):
    assert 1 - rate(face_data, preset, "protocol.repeats=1") <= (1 - published) / 2
