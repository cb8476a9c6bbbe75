"""A cluster that grows and shrinks, through Ray's fake multi-node provider."""

from importlib.metadata import version

import pytest
import requests
from ruamel.yaml import YAML

import study
from study.execution.ray_node import ROOT
from tests.stock_ray import scaling_cluster
from tests.user import COMMAND, INLINE, VEILED, history, running, wait_for


@pytest.mark.slow
def test_a_sweep_gets_nodes_from_none_and_gives_them_back(home):
    with scaling_cluster(home, {"CPU": 1}) as cluster:

        def workers():
            token = {"Authorization": f"Bearer {cluster.environment['RAY_AUTH_TOKEN']}"}
            answer = requests.get(f"{cluster.dashboard}/api/v0/nodes", headers=token, timeout=60).json()
            return [node["state"] for node in answer["data"]["result"]["result"] if not node["is_head_node"]]

        assert workers() == []
        options = ["small.yaml", VEILED, "method.pause=0.1"]
        command = [*COMMAND, "sweep", *options, f"compute.address={cluster.address}"]
        with running(command, env=cluster.environment) as driver:
            wait_for(lambda: workers().count("ALIVE") == 2, 200)
            assert driver.wait(300) == 0, driver.stderr.read()
        wait_for(lambda: "ALIVE" not in workers())
    study.sweep(*options, "method.pause=0", INLINE, "name=alone")
    assert history() == history("alone")


def test_the_kuberay_example_scales_and_names_the_ray_that_fsr_installs():
    _, cluster = YAML(typ="safe").load_all(ROOT / "conf/clusters/kuberay.yaml")
    assert cluster["spec"]["enableInTreeAutoscaling"] is True
    assert cluster["spec"]["rayVersion"].split(".")[:2] == version("ray").split(".")[:2]
