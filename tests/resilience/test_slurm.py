"""`fsr submit --slurm` against a real Slurm of two nodes."""

import json
import os
import subprocess

import psutil
import pytest

import study
from study.errors import InputError
from study.execution.slurm_jobs import SlurmJobs
from tests.slurm_cluster import HOSTS, slurm_cluster
from tests.user import (
    COMMAND,
    INLINE,
    VEILED,
    assert_logged_once,
    files_holding,
    fsr,
    history,
    survivors,
    trials_of,
    wait_for,
)

pytestmark = pytest.mark.slow
PASSWORD = "Pa55-not-for-slurm"
SUBMIT = ["submit", "small.yaml", VEILED, "--slurm"]


@pytest.fixture(scope="module")
def slurm():
    with slurm_cluster() as cluster:
        yield cluster


@pytest.fixture
def on_login_node(slurm, home):
    def run(*arguments, code=0):
        environment = (
            os.environ | slurm.variables | {"PGPASSWORD": PASSWORD, "OTHER": f"x://me:{PASSWORD}@host"}
        )
        command = [*slurm.enter, *COMMAND, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=300)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done.stdout or done.stderr

    return run


def workers_that_ran(home):
    return {int(mark.name.split("-")[1]) for mark in (home / "witness").iterdir()}


def raylets(home):
    """Those whose workers have run a trial and are alive, by their node's address."""
    found = {}
    for worker in filter(psutil.pid_exists, workers_that_ran(home)):
        raylet = psutil.Process(worker).parent()
        address = next(word for word in raylet.cmdline() if word.startswith("--node_ip_address="))
        found[address.partition("=")[2]] = raylet
    return found


def test_a_sweep_on_two_nodes_survives_scancel_and_a_requeue(home, slurm, on_login_node):
    (home / "witness").mkdir()
    options = ["method.pause=0.3", f"method.witness={home / 'witness'}"]
    submit = [
        *SUBMIT,
        *options,
        "--nodes=2",
        "--cores=2",
        "--gpus=1",
        "--time=9",
        "--partition=work",
        "--json",
    ]
    job = json.loads(on_login_node(*submit, "search.trials=9999"))["job"]
    asked = slurm.ask("squeue", "--noheader", f"--jobs={job}", "--format=%D %c %b %l %P")
    assert asked.replace("gres/", "gres:") == "2 2 gres:gpu:1 9:00 work"
    wait_for(lambda: trials_of() and set(raylets(home)) == set(HOSTS.values()), 200)
    family = [each for raylet in raylets(home).values() for each in raylet.parent().children(recursive=True)]
    folders = [
        raylet.cmdline()[1].partition("=")[2].partition("/session_")[0] for raylet in raylets(home).values()
    ]
    for raylet in raylets(home).values():
        resources = next(word for word in raylet.cmdline() if word.startswith("--static_resource_list"))
        assert "CPU,2" in resources and "GPU,1" in resources
        variables = raylet.environ()
        assert variables["RAY_AUTH_MODE"] == "token" and variables["PGPASSWORD"] == PASSWORD
    assert files_holding("run-job", slurm.folder / "state")  # Slurm's copy of the script
    assert not files_holding(PASSWORD, slurm.folder) + files_holding(
        variables["RAY_AUTH_TOKEN"], slurm.folder, home
    )
    assert on_login_node("job", "status", job) == "running\n"

    slurm.ask("scancel", job)
    assert "the same command resumes" in on_login_node("job", "follow", job, code=1)
    assert on_login_node("job", "status", job) == "stopped\n"
    assert not survivors(family) and not any(map(os.path.exists, folders))

    kept = len(trials_of())
    trials = f"search.trials={kept + 16}"
    job = json.loads(on_login_node(*submit, trials))["job"]
    (home / "faces.npz").rename("away.npz")  # the job has its own copy
    wait_for(lambda: len(trials_of()) > kept, 200)
    slurm.ask("scontrol", "requeue", job)
    output = on_login_node("job", "follow", job)
    assert output.count("Resuming small") == 2 and "winner" in output
    assert "8.8.8.8" not in output  # Ray says so when it finds no route to that public server
    assert not files_holding(PASSWORD, home, slurm.folder) and not list(home.glob("fsr-runs/jobs/files-*"))
    assert_logged_once()
    (home / "away.npz").rename("faces.npz")
    study.sweep("small.yaml", VEILED, *options, trials, "method.pause=0", INLINE, "name=unbroken")
    assert history() == history("unbroken")


def test_a_job_whose_head_dies_fails(home, on_login_node):
    (home / "witness").mkdir()
    options = ["method.pause=0.3", f"method.witness={home / 'witness'}", "search.trials=9999"]
    job = json.loads(on_login_node(*SUBMIT, *options, "--partition=work", "--json"))["job"]
    wait_for(lambda: raylets(home), 200)["127.0.0.1"].kill()
    assert "its raylet ended with code -9" in on_login_node("job", "follow", job, code=1)
    assert on_login_node("job", "status", job) == "failed\n"


def test_a_waiting_job_is_stopped_and_leaves_no_password(home, slurm, on_login_node):
    job = json.loads(on_login_node(*SUBMIT, "--sbatch=--comment=it's mine", "-w", "100% mine", "--json"))[
        "job"
    ]
    record = slurm.ask("scontrol", "show", "job", job)
    assert "Comment=it's mine" in record
    assert "has no Slurm job" in on_login_node("job", "stop", job, code=2)
    assert on_login_node("job", "status", job) == "pending\n"
    assert (home / "100% mine/jobs").stat().st_mode & 0o077 == 0
    on_login_node("job", "stop", job, "-w", "100% mine")
    assert not files_holding(PASSWORD, home)


def test_a_request_that_slurm_refuses_leaves_nothing(home, on_login_node):
    assert "invalid partition" in on_login_node(*SUBMIT, "--partition=none", code=1)
    assert not list(home.glob("fsr-runs/jobs/*"))


def test_a_job_that_slurm_has_forgotten_keeps_its_outcome(home, on_login_node):
    (home / "fsr-runs/jobs").mkdir()
    (home / "fsr-runs/jobs/900.log").write_text("its output\n")
    assert on_login_node("job", "status", 900) == "stopped\n"
    (home / "fsr-runs/jobs/900.status").write_text("succeeded")
    assert on_login_node("job", "follow", 900) == "its output\n"


def test_slurm_options_need_slurm(home, monkeypatch):
    assert "add --slurm" in fsr("submit", "small.yaml", "--nodes=2", code=2).stderr
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="login node"):
        SlurmJobs(home).status("1")
