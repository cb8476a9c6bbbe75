"""A real cluster of several nodes, with token auth on."""

import os
import shutil
from urllib.parse import urlsplit

import psutil

import study
from study.workspace import Workspace
from tests.user import (
    COMMAND,
    INLINE,
    VEILED,
    assert_logged_once,
    files_holding,
    fsr,
    fsr_json,
    history,
    kill_tree,
    running,
    trials_of,
    wait_for,
)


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


def test_the_cluster_refuses_a_job_without_its_token(home, cluster):
    stranger = cluster.environment | {"RAY_AUTH_TOKEN": "0" * 64}
    assert (
        "Ray Jobs" in fsr("submit", "small.yaml", "--address", cluster.dashboard, env=stranger, code=1).stderr
    )
