"""What releases have stored still opens. Each archive has a study of four ORL people, and its model."""

import shutil
from pathlib import Path

import pytest

import study
from tests.user import INLINE, assert_logged_once, fsr_json, trials_of

pytestmark = pytest.mark.slow


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.zip")), ids=lambda path: path.stem)
def stored(request, tmp_path, monkeypatch):
    shutil.unpack_archive(request.param, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_a_stored_study_opens_reproduces_and_extends(stored):
    assert_logged_once("stored")
    assert study.reproduce("stored").match
    before, record = trials_of("stored"), study.best("stored")
    assert record["method"]["atoms"] == 16 and study.report("stored").answer
    options = ["name=stored", "method.name=kim", "method.atoms=16", "data={size: 16, subjects: 4}"]
    study.sweep("orl", *options, "camera={scale: 2, psf_sigma: 1}", "search.trials=5", INLINE)
    assert trials_of("stored")[:3] == before and len(trials_of("stored")) == 5
    assert_logged_once("stored")


def test_a_stored_model_names_its_people(stored):
    answers = fsr_json("identify", "model.fsr", "probes")
    assert len(answers) == 12
    assert all(Path(one["source"]).parent.name == one["candidates"][0]["person"] for one in answers)
