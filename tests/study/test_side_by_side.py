"""Several studies in one command."""

import numpy as np
import pytest

import study
from study.evaluation import face_sets
from study.execution.inline import InlineExecutor
from study.execution.steps import FOREVER, SharedArrays, Step
from study.execution.turns import give_way, take_turns
from tests.user import INLINE, assert_logged_once, history


def test_a_job_that_waits_lets_the_next_ones_run_up_to_the_limit():
    events = []

    def job(name, after):
        def run():
            events.append(f"{name} starts")
            give_way(until=lambda: after in events)
            events.append(name)

        return run

    take_turns([job("a", "c"), job("b", "b starts"), job("c", "c starts"), job("d", "a")], 2)
    assert events[:5] == ["a starts", "b starts", "b", "c starts", "c"]
    assert events[-1] == "d"


def test_an_error_unwinds_the_waiting_jobs_and_starts_no_more():
    events = []

    def waiting():
        try:
            give_way(until=lambda: False)
        finally:
            events.append("unwound")

    with pytest.raises(ZeroDivisionError):
        take_turns([waiting, lambda: 1 / 0, lambda: events.append("started")], 2)
    assert events == ["unwound"]


CALLS = []


def noted(arrays):
    CALLS.append(int(arrays["number"][0]))


def test_the_next_job_finds_what_the_last_one_computed_and_older_results_are_freed():
    executor = InlineExecutor()

    def job(number):
        executor.compute([Step(noted, SharedArrays(number=np.array([number])), keep=FOREVER)])
        executor.release()

    take_turns([lambda number=number: job(number) for number in (1, 1, 2, 2, 1)], 1)
    assert CALLS == [1, 2, 1]


def test_listed_cameras_share_one_ray_and_their_faces_and_equal_sweeps_run_alone(home, monkeypatch):
    loads, load = [], face_sets.load
    monkeypatch.setattr(face_sets, "load", lambda *given: loads.append(given) or load(*given))
    results = study.sweep("small.yaml", "camera.scale=[2, 4]", "search.trials=4", "compute.workers=1")
    assert [result.summary["study"] for result in results] == ["small-scale2", "small-scale4"]
    assert len(loads) == 1
    alone = study.sweep("small.yaml", "search.trials=4", INLINE)
    assert history("small-scale4") == history()
    assert results[1].distances.equals(alone.distances)
    assert_logged_once("small-scale2")
