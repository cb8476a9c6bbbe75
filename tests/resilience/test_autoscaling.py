"""A cluster that grows and shrinks, through Ray's fake multi-node provider."""

import json
from importlib.metadata import version

import pytest
import requests
from ruamel.yaml import YAML

import study
from study.execution.ray_node import ROOT
from tests.stock_ray import stock_ray
from tests.user import COMMAND, INLINE, VEILED, free_port, history, running, wait_for

# Named as an external provider, because the wheel lacks a file that `type: fake_multinode` reads.
PROVIDER = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
HEAD_ID = "fffffffffffffffffffffffffffffffffffffffffffffffffff00000"


@pytest.mark.slow
def test_a_sweep_gets_nodes_from_none_and_gives_them_back(home):
    port = free_port()
    provider = {"type": "external", "module": PROVIDER, "launch_multiple": True}
    provider |= {"use_node_id_as_ip": True, "disable_node_updaters": True}
    provider |= {"disable_launch_config_check": True, "gcs_address": f"127.0.0.2:{port}"}
    worker = {"resources": {"CPU": 1, "object_store_memory": 1 << 28}, "min_workers": 0, "max_workers": 2}
    kinds = {"ray.head.default": {"resources": {}, "max_workers": 0}, "worker": worker}
    scaling = {
        "cluster_name": "scaling",
        "max_workers": 2,
        "idle_timeout_minutes": 0.05,
        "upscaling_speed": 1.0,
        "provider": provider,
        "available_node_types": {name: kind | {"node_config": {}} for name, kind in kinds.items()},
        "head_node_type": "ray.head.default",
        **{name: {} for name in ("auth", "docker", "file_mounts")},
        **{name: [] for name in ("cluster_synced_files", "initialization_commands", "setup_commands")},
        **{f"{node}_{what}_commands": [] for node in ("head", "worker") for what in ("setup", "start_ray")},
    }
    (home / "scaling.json").write_text(json.dumps(scaling))
    variables = {
        "RAY_FAKE_CLUSTER": "1",
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "RAY_enable_autoscaler_v2": "1",
    }
    variables |= dict.fromkeys(("RAY_CLOUD_INSTANCE_ID", "RAY_OVERRIDE_NODE_ID_FOR_TESTING"), HEAD_ID)
    variables |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # or new nodes look for a route to the outside
    with stock_ray("--autoscaling-config", home / "scaling.json", port=port, **variables) as cluster:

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
