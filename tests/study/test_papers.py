import csv
from pathlib import Path

import pytest

import study
from study.papers import gunturk, kim
from study.papers.regenerate import regenerate
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.user import INLINE

SMALL = ("data.path=faces.npz", "data.size=16", INLINE)


def rows(result, name):
    with Path(result["folder"], name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def claim(result, words):
    return next(row for row in result["claims"] if words in row["claim"])


def test_gunturks_figures_claims_and_logged_runs_agree(home, monkeypatch):
    monkeypatch.setattr(gunturk, "DIMENSIONS", (5, 100))
    monkeypatch.setattr(gunturk, "NOISE_VARIANCES", (0, 2500))
    monkeypatch.setattr(gunturk, "MOTION_ERRORS", (0, 2))
    result = regenerate("gunturk", *SMALL, "camera.frames=3", "protocol.probes=2", out="figures")
    assert {f"fig{number}.{kind}" for number in range(3, 8) for kind in ("png", "pdf")} <= set(
        result["files"]
    )
    assert sorted(path.name for path in Path("figures").glob("[!.]*")) == result["files"]
    assert rows(result, "claims.csv") == result["claims"]
    assert {row["Face-space dimension"] for row in rows(result, "fig5.csv")} == {"5", "30"}
    assert [row["published_rate"] for row in rows(result, "recognition.csv")] == ["0.44", "0.74", "0.79"]

    errors = {row["curve"]: float(row["feature_error"]) for row in rows(result, "fig6.csv")}
    own, pocs = errors[gunturk.GUNTURK], errors[gunturk.POCS]
    assert own < pocs
    assert f"{own:.3f} against {pocs:.3f}" in claim(result, "As noise grows")["measured"]

    tracker = Tracker(Workspace.at())
    assert tracker.fetch(result["run_id"], "fig6.png") == Path("figures/fig6.png").read_bytes()
    logged = {run.info.run_name: run for run in tracker.runs("paper-gunturk")}
    assert logged["fig6: POCS at 2500"].data.metrics["feature_error"] == pocs
    for name in ("fig6: POCS at 2500", "recognition: High resolution at 1"):
        assert "metrics" not in study.reproduce(logged[name].info.run_id).differences


def test_kims_curves_are_what_single_runs_measure(home, monkeypatch):
    monkeypatch.setattr(kim, "DIMENSIONS", (3,))
    settings = (*SMALL, "method.atoms=16", "recognizer.dimension=10")
    result = regenerate("kim", *settings)
    assert Path(result["folder"]) == home / "fsr-runs/papers/kim"
    single = study.run(kim.KimPaper.settings, "recognizer.name=fisherfaces", *settings).summary["scores"]
    margins = {row["curve"]: float(row["margin"]) for row in rows(result, "fig3.csv")}
    assert list(margins.values()) == [single[name]["margin"] for name in ("high_res", "method", "bicubic")]
    assert claim(result, "restores faces")["verdict"] == "holds"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gunturc"], "gunturk"),
        (["kim", "method.name=tv"], "claims are about kim"),
        (["kim", *SMALL, "protocol.gallery=1"], "two or more gallery images"),
        (["gunturk", *SMALL, "data.probes=faces.npz"], "true faces"),
        (["gunturk", *SMALL, "method.dimension=31"], "the most is 30"),
    ],
)
def test_what_cannot_be_regenerated_is_refused_before_any_work(home, arguments, words):
    with pytest.raises(study.InputError, match=words):
        regenerate(*arguments, out="figures")
    assert not Path("figures").exists()


@pytest.mark.parametrize("motion", ["known", "estimated"])
def test_on_pie_gunturk_closes_the_gap_as_in_the_paper(home, face_data, motion):
    result = study.run(
        "pie-gunturk", f"data.path={face_data}/pie-c27-32x32.mat", f"camera.motion={motion}", INLINE
    )
    own, one, sharp = (result.summary["scores"][name]["rate"] for name in ("method", "bicubic", "high_res"))
    assert sharp - one > 0.1
    assert own - one >= gunturk.GAP_CLOSED * (sharp - one)


def test_on_real_video_gunturk_beats_one_frame(home, face_data):
    scores = study.run("video", f"data.path={face_data}/grid/landmarks.csv", INLINE).summary["scores"]
    assert scores["method"]["feature_error"] < 0.6 * scores["bicubic"]["feature_error"]
