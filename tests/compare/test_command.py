"""A comparison from end to end."""

import csv
import shutil
from pathlib import Path
from statistics import fmean

import pytest

import study
from dashboards.compared.logging import SUFFIX
from study.search.store import read_study
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.user import (
    COMMAND,
    INLINE,
    assert_logged_once,
    fsr,
    fsr_json,
    furnish,
    history,
    running,
    trials_of,
    wait_for,
)

SMALL = ["small.yaml", "search.trials=3", "compare.methods=[kim, bicubic]", "compare.seeds=2"]
CAMERAS = "camera.scale=[2, 4]"
KIM = "small-kim-scale4-psf_sigma2-noise12-seed1"
BROKEN = """
from study import Method

class Broken(Method):
    def reconstruct(self, prior, probes, camera):
        raise ValueError("no faces today")
"""


@pytest.fixture(scope="module")
def finished(tmp_path_factory, empty_database):
    """A folder in which a comparison on Ray was killed and then resumed, and what that printed."""
    folder = tmp_path_factory.mktemp("compare")
    furnish(folder)
    (folder / "fsr-runs").mkdir()
    shutil.copy(empty_database, folder / "fsr-runs")
    arguments = ["compare", *SMALL, CAMERAS, "compute.workers=1"]
    with running([*COMMAND, *arguments], cwd=folder):
        wait_for(lambda: trials_of("small-kim-scale4-psf_sigma2-noise12-seed0", folder / "fsr-runs"))
    return folder, fsr_json(*arguments, "--export", "paper", cwd=folder)


@pytest.fixture
def copied(finished, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(finished[0], tmp_path / "copy"))
    return finished[1]


def test_cells_are_the_means_of_ordinary_paired_studies(copied):
    cells = {(cell["method"], cell["camera"]["scale"]): cell for cell in copied["cells"]}
    assert list(cells) == [
        (name, scale) for scale in (2, 4) for name in ("kim", "bicubic", "low_res", "high_res")
    ]
    cards = {row["study"]: read_study(Workspace.at(), row["study"]).result for row in copied["studies"]}
    kim = cells["kim", 4]
    assert (kim["trials"], cells["low_res", 4]["trials"]) == (3, 0)
    for name in ("rate", "psnr", "eer"):
        assert kim[name] == pytest.approx(fmean(cards[own].score[name] for own in kim["studies"]))
    untuned = (cards[own].scores[cards[own].untuned]["rate"] for own in kim["studies"])
    assert kim["untuned"]["rate"] == pytest.approx(fmean(untuned))
    assert kim["milliseconds"] > 0 and kim["rate_low"] < kim["rate"] <= kim["rate_high"]
    probes = {(card.config["seed"], tuple(card.probes["source"])) for card in cards.values()}
    assert len(probes) == len({sources for _, sources in probes}) == 2
    assert any("no mark is possible" in warning for warning in copied["warnings"])
    for name in cards:
        assert_logged_once(name)
    assert study.reproduce(KIM, INLINE).match
    study.sweep("small.yaml", "search.trials=3", "seed=1", INLINE)
    assert history(KIM) == history()


def test_the_export_has_the_cells_in_full(finished):
    folder, printed = finished
    with (folder / "paper" / "cells.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["rate"]) for row in rows] == [cell["rate"] for cell in printed["cells"]]
    assert (folder / "paper" / "rate-by-scale.pdf").read_bytes().startswith(b"%PDF")
    assert {"table.tex", "metric-eer.tex", "comparison.html"} <= {
        path.name for path in (folder / "paper").iterdir()
    }


def test_a_further_method_redoes_nothing_and_one_that_fails_leaves_the_rest(copied):
    before = trials_of(KIM)
    Path("broken.py").write_text(BROKEN)
    methods = "compare.methods=[kim, nearest, broken:Broken]"
    done = fsr("compare", *SMALL, methods, INLINE, "--export", "paper", code=1)
    assert trials_of(KIM) == before
    assert "broken:Broken has empty cells" in done.stdout and "| nearest " in done.stdout
    runs = Tracker(Workspace.at()).find_runs(f"small{SUFFIX}", {"role": "row"})
    controls = {f"control: {name}" for name in ("bicubic", "low_res", "high_res")}
    assert sorted(run.tags["mlflow.runName"] for run in runs) == sorted(
        {"kim", "nearest", "broken:Broken"} | controls
    )


def test_a_changed_question_or_a_smaller_budget_is_refused_before_a_new_study_starts(copied):
    more = [*SMALL, "compare.methods=[tv, kim]", INLINE]
    with pytest.raises(study.InputError, match="other settings"):
        study.compare(*more, "protocol.gallery=3")
    with pytest.raises(study.InputError, match="budgets would differ"):
        study.compare(*more, "search.trials=2")
    assert len(study.studies()) == 8
