"""What a user has and does: a folder with faces and a config, and the `fsr` command."""

import json
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import psutil
import requests

from study.data.load import load
from study.data.options import DataOptions
from study.search.store import find_study
from study.tracking.records import SHEET_FILE
from study.tracking.tracker import Tracker
from study.workspace import workspace_for

BIN = Path(sys.executable).parent
COMMAND = [sys.executable, "-P", "-m", "study"]
INLINE = "compute.address=inline"
VEILED = "method.name=trial_methods:Veiled"
SMALL = """\
data: {path: faces.npz}
protocol: {gallery: 4}
camera: {scale: 4, psf_sigma: 2, noise: 12}
method: {name: kim, atoms: 32}
recognizer: {name: eigenfaces}
search: {trials: 14, concurrency: 3}
"""


@cache
def small_faces():
    """The first seven people of ORL, who all have ten images, at 24×24."""
    return replace(load(DataOptions(size=24, subjects=7)), originals="")


def save_faces(path, pixels):
    np.savez(path, faces=pixels.reshape(-1, *pixels.shape[-2:]), labels=small_faces().labels)


def furnish(folder):
    save_faces(folder / "faces.npz", small_faces().pixels)
    (folder / "small.yaml").write_text(SMALL)
    shutil.copy(Path(__file__).with_name("trial_methods.py"), folder)


def fsr(*arguments, code=0, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == code, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done


def fsr_json(*arguments, **options):
    return json.loads(fsr(*arguments, "--json", **options).stdout)


@contextmanager
def running(command, **options):
    """A process in the background, which ends with the block, its descendants too."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    with psutil.Popen(list(map(str, command)), start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            kill_tree(process)


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in [process, *process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                member.kill()


def survivors(processes, seconds=15):
    """Those that are still alive after a while; a zombie is only waiting for init to notice it."""

    def alive():
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                    yield process

    with suppress(TimeoutError):
        wait_for(lambda: not list(alive()), seconds)
    return list(alive())


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {condition}")
        time.sleep(0.05)
    return value


def free_port():
    """Below those that the system hands out, which another test may be given before a server binds it."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def answers(url):
    with suppress(requests.ConnectionError):
        return requests.get(url, timeout=60).ok
    return False


def files_holding(secret, *folders):
    files = (path for folder in folders for path in Path(folder).rglob("*") if path.is_file())
    return [path for path in files if secret.encode() in path.read_bytes()]


def trials_of(name="small", folder="fsr-runs"):
    record = find_study(workspace_for(folder), name)
    return record.trials if record else []


def history(name="small", folder="fsr-runs"):
    """All of a study's trials that must repeat, to the last bit."""
    return [
        (t.number, t.state, t.params, {k: v for k, v in t.metrics.items() if not k.endswith("seconds")})
        for t in trials_of(name, folder)
    ]


def assert_logged_once(name="small", folder="fsr-runs"):
    """Every trial has exactly one ended run, with its picture, and the study has one winner."""
    tracker, trials = Tracker(workspace_for(folder).of(name)), trials_of(name, folder)
    runs = tracker.runs(name)
    assert "RUNNING" not in {run.info.status for run in runs}
    assert max(Counter(run.data.tags["fsr.key"] for run in runs).values()) == 1
    logged = {run.info.run_id: run for run in runs if run.data.tags["fsr.role"] != "control"}
    assert sorted(logged) == sorted(trial.run_id for trial in trials)
    assert [run.data.tags["fsr.role"] for run in logged.values()].count("winner") == 1
    for trial in trials:
        assert logged[trial.run_id].data.metrics.get("validation_rate") == trial.value
        if trial.state != "failed":
            assert tracker.fetch(trial.run_id, SHEET_FILE).startswith(b"\x89PNG")
    return logged
