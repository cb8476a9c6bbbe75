"""The command line from end to end, on a real local Ray."""

import csv
import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.io import savemat

import study
from study.tracking.records import CONFIG_FILE
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.user import COMMAND, INLINE, assert_logged_once, fsr, fsr_json, history, save_faces, small_faces

SCORE = {"rate", "rate_low", "rate_high", "psnr", "ssim", "feature_error"}


def test_one_worker_two_workers_and_none_give_identical_trials(home):
    summary = fsr_json("sweep", "small.yaml", "compute.workers=2")
    printed = fsr("sweep", "small.yaml", "compute.workers=1", "name=one").stdout
    study.sweep("small.yaml", INLINE, "name=none")
    assert history() == history("one") == history("none")
    assert all(word in printed for word in ("winner", "defaults", "high_res", "Tuning", "fsr reproduce one"))

    assert summary["trials"] == {"complete": 14, "failed": 0, "pruned": 0, "running": 0}
    assert all(
        set(summary["scores"][name]) >= SCORE
        for name in ("method", "defaults", "bicubic", "low_res", "high_res")
    )
    trials = fsr_json("trials", "small")
    assert summary["best"]["validation_rate"] == max(trial["value"] for trial in trials)
    runs, tracker = assert_logged_once(), Tracker(Workspace.at())
    for trial in trials:
        run = runs[trial["run_id"]].data
        assert {key: str(value) for key, value in trial["params"].items()}.items() <= run.params.items()
        assert {f"validation_{name}" for name in (*SCORE, "rank5")} | {"seconds"} <= set(run.metrics)
        assert ("test_rate" in run.metrics) == (trial["run_id"] == summary["best"]["run_id"])
        assert run.tags["fsr.data"] == small_faces().checksum
        logged = json.loads(tracker.fetch(trial["run_id"], CONFIG_FILE))
        assert logged["method"]["omega"] == trial["params"]["method.omega"]
    assert len(tracker.fetch(summary["best"]["run_id"], "probes.csv").splitlines()) == 1 + summary["probes"]


def test_reproduce_matches_and_names_what_differs(home):
    study.sweep("small.yaml", INLINE, "search.trials=4")
    assert "matches" in fsr("reproduce", "small").stdout
    tracker = Tracker(Workspace.at())
    assert all(study.reproduce(run.info.run_id).match for run in tracker.runs("small"))
    run_id = study.run("small.yaml").summary["run_id"]
    assert study.reproduce(run_id).match
    tracker.client.set_tag(run_id, "fsr.versions", '{"numpy": "1.0"}')
    tracker.client.log_metric(run_id, "rate", 0.01, step=1)
    outcome = study.reproduce(run_id)
    assert set(outcome.differences) == {"metrics"} and outcome.causes[0].startswith("numpy: 1.0 → ")
    pixels = small_faces().pixels.copy()
    pixels[5, 0, 3, 3] ^= 1
    save_faces("faces.npz", pixels)
    assert "Different data" in fsr("reproduce", "small", code=1).stdout


def test_a_moved_workspace_opens_resumes_and_reproduces(home):
    fsr("sweep", "small.yaml", INLINE, "search.trials=3")
    moved = home / "on another machine ?%20#é"
    Path("fsr-runs").rename(moved)
    Path("faces.npz").rename("copy.npz")
    assert "faces.npz" in fsr("reproduce", "small", "--workspace", moved, code=2).stderr
    fsr("reproduce", "small", "data.path=copy.npz", "--workspace", moved)
    fsr("sweep", "small.yaml", INLINE, "data.path=copy.npz", "--workspace", moved)
    assert_logged_once(folder=moved)
    assert [path.name for path in home.iterdir() if path.is_dir()] == [moved.name]


def test_a_workspace_made_anew_within_one_program_gets_its_runs(home):
    for _ in range(2):
        shutil.rmtree("fsr-runs")
        run_id = study.run("small.yaml").summary["run_id"]
    fsr("reproduce", run_id)


def test_a_lost_database_is_filled_again(home):
    name = "-dashed"
    printed = fsr("sweep", "small.yaml", INLINE, "search.trials=3", f"name={name}").stdout
    for path in Path("fsr-runs").glob("mlflow.db*"):
        path.unlink()
    assert "fsr sweep" in fsr("reproduce", "--", name, code=2).stderr
    assert fsr("sweep", "small.yaml", INLINE, "search.trials=3", f"name={name}").stdout == printed
    assert_logged_once(name)
    fsr(*re.search(r"fsr (reproduce .*)", printed)[1].split())


def test_sweeps_in_two_threads_both_finish_and_leave_the_environment_alone(home):
    before = os.environ["HOME"], os.environ.get("RAY_AUTH_TOKEN")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda name: study.sweep("small.yaml", f"name={name}"), "ab"))
    assert len(history("a")) == 14 and history("a") == history("b")
    assert (os.environ["HOME"], os.environ.get("RAY_AUTH_TOKEN")) == before


def test_a_workspace_of_a_later_format_is_refused(home):
    (home / "fsr-runs/fsr.json").write_text('{"format": 2}')
    assert "format 2" in fsr("studies", code=2).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sweep", "pie-kim"], "add data.path"),
        (["sweep", "pie-kin"], "did you mean pie-kim"),
        (["sweep", "data.path=nowhere"], "nowhere"),
        (["sweep", "search.trails=3"], "did you mean trials"),
        (["run", "small.yaml", "method.beta=9"], "diverges"),
        (["sweep", "name= "], "is blank"),
        (["trials", "nothing"], "no study nothing"),
        (["reproduce", "nothing"], "nothing"),
        (["identify", "small.yaml", "faces.npz"], "cannot be read as an fsr model"),
    ],
)
def test_bad_input_exits_2_with_one_line_and_leaves_nothing(home, arguments, message):
    shutil.rmtree("fsr-runs")
    done = fsr(*arguments, "--json", code=2)
    assert message in done.stderr and done.stderr.count("\n") == 1 and not done.stdout
    assert not Path("fsr-runs").exists()


def test_users_text_stays_text(home):
    name = '../it\'s a [red]"study"; 100% é'
    shutil.copy("small.yaml", "odd.yaml")
    np.savez("faces.npz", faces=small_faces().pixels[:, 0], labels=[f"={n}+1" for n in small_faces().labels])
    run_id = fsr_json("sweep", "odd.yaml", INLINE, "search.trials=2", f"name={name}")["best"]["run_id"]
    assert name in fsr("studies").stdout and study.reproduce(name).match
    assert [path.parent.name for path in Path("fsr-runs").rglob("optuna.log")] == [
        path.name for path in Path("fsr-runs/studies").iterdir()
    ]
    rows = csv.DictReader(Tracker(Workspace.at()).fetch(run_id, "probes.csv").decode().splitlines())
    assert next(rows)["person"] == "'=0+1"
    assert len(list(csv.DictReader(fsr("trials", name, "--csv").stdout.splitlines()))) == 2


def test_the_same_faces_in_another_packaging_give_the_same_result(home):
    faces = small_faces()
    savemat("faces.mat", {"fea": faces.pixels[:, 0].mT.reshape(70, -1) / 255, "gnd": faces.labels + 1})
    for number, (label, face) in enumerate(zip(faces.labels, faces.pixels[:, 0], strict=True)):
        Path("folders", f"s{label + 8}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(face).save(f"folders/s{label + 8}/{number}.png")
    scores = [
        study.run("small.yaml", f"data.path={path}").summary["scores"]
        for path in ("faces.npz", "faces.mat", "folders")
    ]
    assert scores[0] == scores[1] == scores[2]


def test_data_says_what_a_set_holds(home):
    facts = fsr_json("data", "faces.npz", "data.subjects=3", "--sheet", "sheet.png")
    assert [facts[key] for key in ("images", "subjects", "height", "width")] == [30, 3, 24, 24]
    assert Path("sheet.png").exists() and "398 images of 40 people" in fsr("data").stdout


def test_a_local_sweep_stays_on_loopback_and_in_its_workspace(home):
    isolate = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    if (
        not shutil.which("strace")
        or subprocess.run([*isolate, "strace", "true"], capture_output=True).returncode
    ):
        pytest.skip("needs strace, and the right to make a network namespace")
    shutil.rmtree("fsr-runs")
    (home / "me").mkdir()
    before = {path.name for path in home.iterdir()}
    trace = [
        "strace",
        "-f",
        "--seccomp-bpf",
        "-e",
        "trace=connect,bind,sendto,sendmsg,sendmmsg",
        "-o",
        "trace",
    ]
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("MLFLOW", "RAY"))}
    subprocess.run(
        [*isolate, *trace, *COMMAND, "sweep", "small.yaml"],
        env=clean | {"HOME": str(home / "me")},
        check=True,
    )
    addresses = set(re.findall(r'(?:inet_addr\(|inet_pton\(AF_INET6, )"([^"]+)"', Path("trace").read_text()))
    assert "127.0.0.1" in {address.removeprefix("::ffff:") for address in addresses}
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    assert {path.name for path in home.iterdir()} == before | {"fsr-runs", "trace"}
    assert not list((home / "me").iterdir())


def test_kims_method_regains_what_the_paper_says_on_pie(home, face_data):
    for recognizer, points in (("eigenfaces", 3), ("fisherfaces", 13)):
        rates = study.run(
            "pie-kim", f"data.path={face_data / 'pie-frontal'}", f"recognizer.name={recognizer}"
        ).scores.rate
        assert rates["method"] - rates["bicubic"] >= points / 100
