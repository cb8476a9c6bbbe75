"""Killed drivers and workers, signals and a full disk, against a real local Ray."""

import os
import random
import shutil
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

import study
from tests.user import (
    COMMAND,
    INLINE,
    VEILED,
    assert_logged_once,
    fsr,
    history,
    running,
    survivors,
    trials_of,
    wait_for,
)

pytestmark = pytest.mark.slow
KILLS = int(os.environ.get("FSR_TEST_KILLS", "3"))


def unbroken(*options):
    study.sweep("small.yaml", *options, "method.pause=0", INLINE, "name=unbroken")
    return history("unbroken")


def test_a_driver_killed_at_random_moments_ends_with_the_unbroken_study(home):
    options = [VEILED, "method.pause=0.05", f"search.trials={15 * KILLS}"]
    shutil.rmtree("fsr-runs")  # making the workspace can be cut short too
    moments, kept, family = random.Random(KILLS), [], []
    for kill in range(KILLS):
        with running([*COMMAND, "sweep", "small.yaml", *options]) as driver:
            if kill % 3:
                wait_for(lambda kept=kept: len(trials_of()) > len(kept))
            time.sleep(moments.uniform(0, 1 if kill % 3 else 5))
            family += driver.children(recursive=True)
            assert driver.poll() is None
            driver.kill()
        now = [(trial.number, trial.finished) for trial in trials_of()]
        assert now[: len(kept)] == kept
        kept = now
    fsr("sweep", "small.yaml", *options)
    assert history() == unbroken(*options)
    assert_logged_once()
    assert not survivors(family, 90)


def test_a_torn_journal_line_is_repaired(home):
    study.sweep("small.yaml", VEILED, INLINE, "search.trials=5")
    with (home / "fsr-runs/studies/small/optuna.log").open("ab") as journal:
        journal.write(b'{"op_code":4,"worker_id":"')
    assert len(trials_of()) == 5
    study.sweep("small.yaml", VEILED, INLINE)
    assert history() == unbroken(VEILED)


@pytest.mark.parametrize(
    ("number", "target"),
    [
        (signal.SIGINT, "group"),
        (signal.SIGTERM, "driver"),
        (signal.SIGTERM, "group"),
        (signal.SIGTERM, "all"),
    ],
)
def test_a_signal_stops_the_sweep_and_all_its_processes(home, number, target):
    """A terminal and `timeout` signal the process group, and Slurm and systemd every process."""
    with running(
        [*COMMAND, "sweep", "small.yaml", VEILED, "method.pause=0.1", "search.trials=9999"]
    ) as driver:
        wait_for(trials_of)
        family = driver.children(recursive=True)
        for process in family if target == "all" else ():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        os.killpg(driver.pid, number) if target == "group" else driver.send_signal(number)
        _, said = driver.communicate(timeout=45)  # a driver that has lost its Ray takes 60 s
    assert driver.returncode == 128 + number
    assert said.splitlines()[-1] == "fsr: stopped. Finished trials are kept: the same command resumes."
    assert "Traceback" not in said and ".cc:" not in said
    assert family and not survivors(family)


def test_sigterm_while_ray_starts_says_how_to_resume(home):
    with running([*COMMAND, "sweep", "small.yaml", "search.trials=9999"]) as driver:
        wait_for(lambda: "raylet" in (child.name() for child in driver.children(recursive=True)))
        family = driver.children(recursive=True)
        driver.terminate()
        _, said = driver.communicate(timeout=60)
    assert driver.returncode == 128 + signal.SIGTERM and "the same command resumes" in said
    assert not survivors(family)


def test_the_work_of_killed_workers_is_redone(home):
    (home / "witness").mkdir()
    options = [VEILED, "method.pause=0.1", f"method.witness={home / 'witness'}"]
    with running([*COMMAND, "sweep", "small.yaml", *options]) as driver:
        wait_for(lambda: len(trials_of()) > 1)
        for mark in list((home / "witness").iterdir()):
            psutil.Process(int(mark.name.split("-")[1])).kill()
        assert driver.wait(200) == 0
    assert history() == unbroken(*options)


def test_a_second_driver_is_refused_and_another_study_is_not(home):
    shutil.rmtree("fsr-runs")
    options = ["sweep", "small.yaml", VEILED, "method.pause=0.1"]
    with (
        running([*COMMAND, *options, "search.trials=30"]) as first,
        running([*COMMAND, *options, INLINE, "name=other"]) as other,
    ):
        wait_for(trials_of)
        assert f"process {first.pid} on" in fsr(*options, code=2).stderr
        assert first.wait(200) == other.wait(200) == 0
    assert_logged_once()
    assert_logged_once("other")


def test_a_time_budget_ends_the_search_with_a_winner(home):
    options = [VEILED, "method.pause=0.05", "search.trials=9999", "search.budget=0.5"]
    assert "winner" in fsr("sweep", "small.yaml", *options).stdout
    assert 0 < len(trials_of()) < 20
    assert_logged_once()


@pytest.fixture
def small_disk(home):
    """Sets the size of a file system of its own at `disk`."""
    (home / "disk").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "tmpfs", home / "disk"], capture_output=True).returncode:
        pytest.skip("filling a disk needs the right to mount a small one")
    yield lambda size: subprocess.run(["mount", "-o", f"remount,size={size}", home / "disk"], check=True)
    subprocess.run(["umount", "--lazy", home / "disk"], check=True)


def test_a_full_disk_gives_a_clear_stop_and_a_good_resume(home, small_disk):
    command = ["sweep", "small.yaml", VEILED, INLINE, "--workspace", "disk"]
    fsr(*command, "search.trials=3")
    small_disk(shutil.disk_usage("disk").used + 200_000)
    assert "disk is full" in fsr(*command, "search.trials=30", code=1).stderr
    assert 3 < len(trials_of(folder="disk")) < 30
    small_disk("64m")
    fsr(*command, "search.trials=30")
    assert history(folder="disk") == unbroken(VEILED, "search.trials=30")
    assert_logged_once(folder="disk")
