import numpy as np
import pytest

import study
from fsr_core.adaptation import learn_adaptation
from fsr_core.neighbours import nearest_distances
from study.config.reading import read_config
from study.evaluation.contenders import controls_of
from study.evaluation.pipeline import Pipeline
from study.evaluation.prior_parts import set_aside
from study.evaluation.problem import Problem
from study.evaluation.splits import Samples
from study.execution.inline import InlineExecutor

PARTS = """
import numpy as np
from study import EmbeddingRecognizer, Method

class Pixels(EmbeddingRecognizer):
    def embed(self, faces):
        return faces[:, 1::3, 1::3].reshape(len(faces), -1)

class Stained(Method):
    def reconstruct(self, prior, probes, camera):
        faces = probes["frames"][:, 0].repeat(4, 1).repeat(4, 2)
        return 0.3 * faces + 0.7 * np.linspace(0, 1, 24)

class Memorising(Stained):
    def fit(self, faces, camera, rng):
        return {"low": camera.forward(faces)}
    def reconstruct(self, prior, probes, camera):
        gaps = np.abs(probes["frames"] - prior["low"]).max(axis=(2, 3))
        assert gaps.min() > 0.01, "it is shown a training face"
        return super().reconstruct(prior, probes, camera)
"""


def problem_of(folder, *overrides):
    (folder / "parts.py").write_text(PARTS)
    config = read_config("small.yaml", ["recognizer.name=parts:Pixels", "camera.noise=0", *overrides])
    return Problem(config, tuning=False)


def rate(problem):
    step = Pipeline(problem, problem.test).evaluate(problem.checked())
    return InlineExecutor().compute([step])[0].score()["rate"]


@pytest.mark.parametrize(("pairs", "least"), [(2000, 0.9), (10, 0.2)])
def test_a_planted_effect_is_learnt_and_few_pairs_do_no_harm(pairs, least):
    rng = np.random.default_rng(0)
    effect, noise = np.eye(24) + rng.normal(0, 0.3, (24, 24)), np.where(np.arange(24) < 4, 6, 0.5)
    sharp = rng.standard_normal((pairs + 100, 24))
    degraded = sharp @ effect + 3 + noise * rng.standard_normal(sharp.shape)
    adaptation, people = learn_adaptation(sharp[100:], degraded[100:]), np.arange(100)
    plain, adapted = (
        np.mean(nearest_distances(probes, gallery, people, "l2").argmin(axis=1) == people)
        for probes, gallery in [
            (degraded[:100], sharp[:100]),
            (adaptation.observed(degraded[:100]), adaptation.predicted(sharp[:100])),
        ]
    )
    assert adapted >= max(plain, least) and plain < 0.3


def test_it_undoes_what_a_method_does_and_learns_on_faces_that_the_method_has_not_seen(folder):
    plain = rate(problem_of(folder, "method.name=parts:Stained"))
    assert rate(problem_of(folder, "method.name=parts:Memorising", "recognizer.adapt=true")) > plain + 0.25


def test_it_learns_nothing_from_the_probes(folder):
    problem = problem_of(folder, "method.name=posterior", "recognizer.adapt=true")
    other = Problem(problem.config, tuning=False)
    other.sets.main.pixels[other.splits.test[0].probes.numbers] = 0
    steps = [Pipeline(one, one.test).enrolled(one.checked(), one.test.splits[0]) for one in (problem, other)]
    assert steps[0].key == steps[1].key


def test_only_the_control_with_a_camera_between_gallery_and_probes_adapts(folder):
    problem = problem_of(folder, "recognizer.adapt=true")
    controls = controls_of(problem, problem.checked())
    assert [name for name, one in controls.items() if one.candidate.recognizer.adapt] == ["bicubic"]
    with pytest.raises(study.InputError, match="train_on=high_res"):
        problem_of(folder, "recognizer.adapt=true", "recognizer.train_on=method").checked()


@pytest.mark.parametrize(("faces", "count"), [(70, 2), (70, 15), (70, 1000), (20, 4), (2, 5)])
def test_faces_are_set_aside_by_person_unless_people_are_too_few(folder, faces, count):
    problem = problem_of(folder)
    rest, aside = set_aside(Samples(problem.sets.main, np.arange(faces)), count, problem.sharder)
    assert len(aside.samples) == min(count, 30, faces // 2) and len(rest.samples) >= faces / 2
    assert not np.isin(aside.samples.numbers, rest.samples.numbers).any()
    assert faces < 40 or not np.isin(aside.people, rest.people).any()
