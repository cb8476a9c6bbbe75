"""A user's mistakes get a message that leads to their own code."""

from pathlib import Path

import numpy as np
import pytest

import study
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.user import INLINE, VEILED, fsr, fsr_json, trials_of

MINE = """\
import os
import numpy as np
from fsr_core.interpolation import resize
from study import Method, Range, parameter

def invert(matrix):
    return np.linalg.inv(matrix)

class Mine(Method):
    size: int = parameter({declaration})

    def fit(self, faces, camera, rng):
        print("fitted on", len(faces))
        return {{}}

    def reconstruct(self, prior, probes, camera):
        faces = resize(probes["frames"][:, 0], camera.shape)
        return {result}
"""


def write(result="faces", declaration='1, stage="reconstruct"'):
    Path("mine.py").write_text(MINE.format(result=result, declaration=declaration))
    return ["small.yaml", "method.name=mine:Mine"]


def test_a_failure_keeps_the_users_own_calls_and_prints_with_its_trial(home):
    options = write("faces * invert(np.eye(1) * self.size)")
    fsr("sweep", *options, "search.space={method.size: [1, 0]}", "search.sampler=grid")
    good, bad = fsr_json("trials", "small")
    assert (
        good["output"] == "fitted on 28\n"
        and bad["reason"] == "LinAlgError: Singular matrix (mine.py, line 7)"
    )
    assert bad["output"].startswith("fitted on 28\n") and "line 18, in reconstruct" in bad["output"]
    assert Tracker(Workspace.at()).fetch(bad["run_id"], "output.txt").decode() == bad["output"]
    told = fsr("run", *options, "method.size=0", code=1).stderr
    assert "return np.linalg.inv(matrix)" in told and "study/" not in told


def test_a_crash_gets_one_message(home):
    options = write("faces if self.size else os._exit(1)")
    done = fsr(
        "sweep", *options, "search.space={method.size: [1, 0]}", "search.sampler=grid", "data.subjects=2"
    )
    assert "its worker died" in trials_of()[1].reason and len(done.stderr.splitlines()) < 8


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ("255 * faces", "from 0 to 1, not to 255"),
        ("(255 * faces.clip(0, 1)).astype('uint8')", "from 0 to 1, not to 255"),
        ("np.fft.ifft2(np.fft.fft2(faces))", "complex numbers"),
        ("None", "should return an array of numbers"),
        ("np.add(probes['frames'], 1, out=probes['frames'])", "read-only"),
    ],
)
def test_output_that_cannot_be_a_picture_is_refused(folder, result, message):
    first, *_ = study.check(*write(result))
    assert message in first.problem


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("1, serch=Range(low=1, high=2)", r"(?s)'serch'.*mine.py\", line 10"),
        ('1, stage="reconstuct"', "stage='reconstuct', and the stages are load, fit, prepare, reconstruct"),
        ("1, search=(1, 2)", "search should be Range"),
    ],
)
def test_a_misspelt_declaration_is_refused(folder, declaration, message):
    with pytest.raises(study.InputError, match=message):
        study.check(*write(declaration=declaration))


@pytest.mark.parametrize(
    "call",
    [
        lambda: study.sweep(["small.yaml"]),
        lambda: study.run("small.yaml", ["seed=1"]),
        lambda: study.run("small.yaml", {"seed": 1}),
        lambda: study.run(None),
        lambda: study.report(["small"]),
        lambda: study.trials(3),
        lambda: study.best(None),
        lambda: study.reproduce("small", 5),
        lambda: study.export(Path("small")),
        lambda: study.Model.load(None),
        lambda: study.check(7),
    ],
)
def test_a_wrong_type_gets_an_input_error(folder, call):
    with pytest.raises(study.InputError):
        call()


def test_a_model_refuses_frames_and_motion_of_the_wrong_kind(home):
    model = study.export(study.run("small.yaml", INLINE, VEILED).summary["run_id"])
    frames = np.zeros((2, 6, 6), np.uint8)
    for arguments in (
        [frames / 255],
        [frames[0]],
        ["face.png"],
        [[[1], [1, 2]]],
        [frames, np.zeros((3, 1, 2))],
    ):
        with pytest.raises(study.InputError):
            model.distances(*arguments)
    assert repr(model) == "Model(trial_methods:Veiled and eigenfaces, for 7 people and 6×6 frames)"
