"""A real cluster of several nodes, with token auth on."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest

import study
from study.workspace import Workspace
from tests.parts.pages import save_examples
from tests.user import (
    COMMAND,
    INLINE,
    VEILED,
    assert_logged_once,
    files_holding,
    free_port,
    fsr,
    fsr_json,
    history,
    kill_tree,
    running,
    trials_of,
    wait_for,
)

pytestmark = pytest.mark.slow


def test_a_node_that_joins_gets_work_and_one_that_dies_loses_none(home, cluster):
    (home / "witness").mkdir()
    options = [VEILED, "search.trials=30", f"method.witness={home / 'witness'}"]
    command = [
        *COMMAND,
        "sweep",
        "small.yaml",
        *options,
        "method.pause=0.2",
        f"compute.address={cluster.address}",
    ]
    for name in ("study", "random"):
        (home / f"{name}.py").write_text("raise SystemExit('a worker imported this')")
    first = cluster.add_node()
    with running(command, env=cluster.environment) as driver:
        wait_for(trials_of)
        (home / "trial_methods.py").rename("away.py")  # the new node must get the method from the driver
        second = cluster.add_node()
        own = {str(process.pid) for process in psutil.Process(second.pid).children(recursive=True)}
        wait_for(lambda: any(mark.name.split("-")[0] in own for mark in (home / "witness").iterdir()))
        kill_tree(first)
        assert len(trials_of()) < 30
        assert driver.wait(300) == 0, driver.stderr.read()
    (home / "away.py").rename("trial_methods.py")
    for name in ("study", "random"):
        (home / f"{name}.py").unlink()
    study.sweep("small.yaml", *options, INLINE, "name=alone")
    assert history() == history("alone")


def test_a_job_logs_to_servers_is_stopped_resumed_and_reproduced_elsewhere(
    home, cluster, postgres, mlflow_server
):
    cluster.add_node()
    servers = {"FSR_STORAGE": postgres, "MLFLOW_TRACKING_URI": mlflow_server.url}
    laptop = {"env": cluster.environment | servers | {"RAY_API_SERVER_ADDRESS": cluster.dashboard}}
    submit = [
        "submit",
        "small.yaml",
        VEILED,
        "method.pause=0.1",
        "name=job",
        "--workspace",
        cluster.folder / "runs",
    ]
    job = fsr_json(*submit, "search.trials=9999", **laptop)["job"]
    (home / "faces.npz").rename("moved.npz")
    wait_for(
        lambda: any(row["study"] == "job" and row["complete"] for row in fsr_json("studies", **laptop)), 200
    )
    assert fsr("job", "status", job, **laptop).stdout == "running\n"
    fsr("job", "stop", job, **laptop)
    count = len(fsr_json("trials", "job", **laptop)) + 3
    output = fsr(*submit, "data.path=moved.npz", f"search.trials={count}", "--follow", **laptop).stdout
    assert "Resuming job" in output and f"{count} complete" in output
    assert_logged_once("job", Workspace(home / "nowhere", postgres, mlflow_server.url))
    (home / "elsewhere").mkdir()
    shutil.copy("trial_methods.py", "elsewhere")
    fsr("reproduce", "job", cwd="elsewhere", env=os.environ | {"MLFLOW_TRACKING_URI": mlflow_server.url})
    assert not files_holding(urlsplit(postgres).password, cluster.folder, mlflow_server.folder, home)


def test_a_job_uses_all_four_kinds_of_part_and_a_file_and_reproduces(home, cluster, mlflow_server):
    save_examples(home)
    cluster.add_node()
    server = {"MLFLOW_TRACKING_URI": mlflow_server.url}
    laptop = {"env": cluster.environment | server}
    options = ["four.yaml", "recognizer.name=projected:Projected", "search.trials=3"]
    place = ["--address", cluster.dashboard, "--workspace", cluster.folder / "parts"]
    job = fsr_json("submit", *options, *place, **laptop)["job"]
    (home / "small.npy").rename("moved.npy")
    assert "worst" in fsr("job", "follow", job, "--address", cluster.dashboard, **laptop).stdout
    outcome = fsr_json("reproduce", "four", "recognizer.weights=moved.npy", env=os.environ | server)
    assert "test_worst" in outcome["metrics"] and not outcome["notes"]
    study.sweep(*options, "recognizer.weights=moved.npy", INLINE)
    assert history("four") == history("four", cluster.folder / "parts")


def test_a_config_with_compare_keys_is_submitted_as_a_comparison(home, cluster):
    cluster.add_node()
    arguments = [
        "small.yaml",
        "compare.methods=[tv, trial_methods:Veiled]",
        "compare.seeds=1",
        "search.trials=2",
    ]
    place = ["--address", cluster.dashboard, "-w", cluster.folder / "compared"]
    output = fsr("submit", *arguments, *place, "--follow", env=cluster.environment).stdout
    assert "the comparison small of 2 studies" in output and "| trial_methods:Veiled " in output
    assert (cluster.folder / "compared" / "comparisons" / "small.html").exists()


def test_the_cluster_refuses_a_job_without_its_token(home, cluster):
    stranger = cluster.environment | {"RAY_AUTH_TOKEN": "0" * 64}
    assert (
        "Ray Jobs" in fsr("submit", "small.yaml", "--address", cluster.dashboard, env=stranger, code=1).stderr
    )


LARGE_JOB = """
import os, sys
from pathlib import Path
from study.cli import main
from study.workflows import job

def with_ballast(plans, design, folder, write=job.write_inputs):
    write(plans, design, folder)
    Path("ballast").rename(folder / "ballast")

job.write_inputs = with_ballast
main()
"""
REPORTER = """
import hashlib, os, sys
from pathlib import Path
from trial_methods import Veiled

if certificate := os.environ.get("MLFLOW_TRACKING_SERVER_CERT_PATH"):
    for ballast in Path(certificate).parent.parent.glob("inputs/ballast"):
        print("arrived:", hashlib.sha1(ballast.read_bytes()).hexdigest(), Path(certificate).read_text(),
              os.environ["MLFLOW_TRACKING_INSECURE_TLS"])

class Reporter(Veiled):
    pass
"""


def test_a_job_of_over_100_mib_reaches_the_given_address_with_its_certificate(home, cluster):
    cluster.add_node()
    ballast = np.random.default_rng(0).bytes(130 << 20)
    (home / "ballast").write_bytes(ballast)
    (home / "reporter.py").write_text(REPORTER)
    (home / "ca.pem").write_text("my-certificate")
    wrong = dict.fromkeys(("RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"), f"http://127.0.0.1:{free_port()}")
    tls = {"MLFLOW_TRACKING_SERVER_CERT_PATH": "./ca.pem", "MLFLOW_TRACKING_INSECURE_TLS": "false"}
    laptop = {"env": cluster.environment | wrong | tls}
    command = [sys.executable, "-P", "-c", LARGE_JOB, "submit", "small.yaml", "method.name=reporter:Reporter"]
    command += ["search.trials=2", "--address", cluster.dashboard, "-w", cluster.folder / "large", "--json"]
    job = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, **laptop).stdout)["job"]
    output = fsr("job", "follow", job, "--address", cluster.dashboard, **laptop).stdout
    assert f"arrived: {hashlib.sha1(ballast).hexdigest()} my-certificate false" in output
    assert "2 complete" in output


def test_a_task_killed_for_memory_on_a_joined_cluster_is_not_retried_for_ever(cluster):
    script = """
import time
from study.config.schema import ComputeOptions
from study.execution.ray_session import ray_session
with ray_session(ComputeOptions(address=%r)):
    import ray
    task = ray.remote(max_retries=99, resources={"tight": 1})(lambda: time.sleep(600))
    try:
        ray.get(task.remote())
    except ray.exceptions.OutOfMemoryError:
        print("out of memory")
"""
    node = cluster.add_node(RAY_memory_usage_threshold="0.001", RAY_OVERRIDE_RESOURCES='{"tight": 1}')
    command = [sys.executable, "-P", "-c", script % cluster.address]
    done = subprocess.run(command, env=cluster.environment, capture_output=True, text=True, timeout=200)
    kill_tree(node)
    assert done.stdout == "out of memory\n", done.stderr
