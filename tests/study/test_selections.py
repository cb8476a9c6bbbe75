"""Gallery and probes chosen by ranges and conditions, and the presets that do so."""

from dataclasses import replace

import pytest

import study
from study.config.reading import read_config
from study.evaluation.face_sets import FaceSets
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.execution.inline import InlineExecutor
from tests.user import small_faces

LIGHTS = ("front", "front", "front", "left", "left", "left", "right", "right", "top", "top")


def splits(*overrides, conditions=LIGHTS * 7):
    faces = replace(small_faces(), conditions=conditions)
    return Problem(read_config("small.yaml", overrides), tuning=True, sets=FaceSets(faces)).splits


@pytest.mark.parametrize(
    ("gallery", "probes"),
    [("1-3", "7--1"), ("front", "right,top"), ("[1, 2-3]", "[right, -2, -1]"), ("[front, 1-2]", "-4--1")],
)
def test_ranges_and_conditions_split_as_their_positions_do(folder, gallery, probes):
    listed = splits("protocol.gallery=[1, 2, 3]", "protocol.probes=[7, 8, 9, 10]")
    assert splits(f"protocol.gallery={gallery}", f"protocol.probes={probes}").digest == listed.digest


def test_a_person_who_lacks_a_gallery_condition_is_left_out(folder):
    found = splits("protocol.gallery=front,top", conditions=LIGHTS * 6 + ("front", "left") * 5)
    assert len(found.people) == 6 and "too few images: 1 (" in found.notes[0]


@pytest.mark.parametrize(
    ("override", "words"),
    [
        ("protocol.gallery=frnt", "protocol.gallery has 'frnt', which matches no image.*front"),
        ("protocol.probes=11-24", "protocol.probes has '11-24'.*from 1 to 10"),
        ("protocol.gallery=0", "protocol.gallery: should be a count from 1"),
    ],
)
def test_a_selection_of_nothing_is_refused_in_plain_words(folder, override, words):
    with pytest.raises(study.InputError, match=words):
        splits(override)


def test_the_seed_of_the_search_moves_no_image(folder):
    assert splits("search.seed=5").digest == splits().digest != splits("seed=5").digest
    assert [read_config("small.yaml", [one]).search_seed for one in ("search.seed=5", "seed=3")] == [5, 3]


def test_pie_lights_tells_methods_apart(face_data):
    for method, rate in {"bicubic": 0.478, "posterior": 0.905}.items():
        config = read_config(
            "pie-lights", [f"data.path={face_data / 'pie-frontal'}", f"method.name={method}"]
        )
        problem = Problem(config, tuning=False)
        (found,) = InlineExecutor().compute([Pipeline(problem, problem.test).evaluate(problem.candidate())])
        assert found.score()["rate"] == pytest.approx(rate, abs=0.005)
