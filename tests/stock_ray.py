"""A Ray cluster as its administrator would start it, on loopback."""

import json
import os
import secrets
import site
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from study.execution.ray_internals import NO_REPORTS, PATIENCE
from tests.user import BIN, free_port, running

# Named as an external provider, because the wheel lacks a file that `type: fake_multinode` reads.
PROVIDER = "ray.autoscaler._private.fake_multi_node.node_provider.FakeMultiNodeProvider"
HEAD_ID = "fffffffffffffffffffffffffffffffffffffffffffffffffff00000"


def private_home(folder):
    """For a stock Ray head: only this file in its HOME stops it probing cloud metadata addresses."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return {"HOME": str(folder), "PYTHONUSERBASE": site.getuserbase()}


@contextmanager
def stock_ray(*head_options, port=None, **variables):
    """A cluster from `ray start`. Its head has no CPUs, so that all work crosses to other nodes."""
    if any(link.isup for name, link in psutil.net_if_stats().items() if name != "lo"):
        pytest.skip("a cluster listens on every interface: run this under .ci/loopback-only")
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))
        )
        access = NO_REPORTS | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        environment = os.environ | access | PATIENCE | private_home(folder) | variables
        environment["PATH"] = f"{BIN}:{os.environ['PATH']}"
        hosts = (f"127.0.0.{number}" for number in range(2, 255))

        def start(*options, **variables):
            command = [BIN / "ray", "start", "--block", "--object-store-memory", 1 << 28, *options]
            command += ["--min-worker-port", 0, "--max-worker-port", 0, "--node-ip-address", next(hosts)]
            command += ["--dashboard-agent-listen-port", free_port()]
            node = stack.enter_context(
                running(command, cwd=folder, env=environment | variables, stderr=subprocess.STDOUT)
            )
            said = ""
            while "Ray runtime started" not in said:
                line = node.stdout.readline()
                assert line, said
                said += line
            return node

        port, dashboard = port or free_port(), free_port()
        head = ["--head", "--port", port, "--dashboard-port", dashboard, "--num-cpus", 0]
        address = f"127.0.0.2:{port}"
        start(*head, "--temp-dir", folder / "ray", *head_options)
        yield SimpleNamespace(
            address=address,
            dashboard=f"http://127.0.0.1:{dashboard}",
            folder=folder,
            environment=os.environ | access,
            add_node=lambda **variables: start("--address", address, "--num-cpus", 1, **variables),
        )


def scaling_cluster(folder, resources):
    """One that starts up to two nodes with these resources, through Ray's fake provider."""
    port = free_port()
    provider = {"type": "external", "module": PROVIDER, "launch_multiple": True}
    provider |= {"use_node_id_as_ip": True, "disable_node_updaters": True}
    provider |= {"disable_launch_config_check": True, "gcs_address": f"127.0.0.2:{port}"}
    worker = {"resources": resources | {"object_store_memory": 1 << 28}, "min_workers": 0, "max_workers": 2}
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
    (folder / "scaling.json").write_text(json.dumps(scaling))
    variables = {
        "RAY_FAKE_CLUSTER": "1",
        "AUTOSCALER_UPDATE_INTERVAL_S": "1",
        "RAY_enable_autoscaler_v2": "1",
    }
    variables |= dict.fromkeys(("RAY_CLOUD_INSTANCE_ID", "RAY_OVERRIDE_NODE_ID_FOR_TESTING"), HEAD_ID)
    variables |= {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}  # or new nodes look for a route to the outside
    return stock_ray("--autoscaling-config", folder / "scaling.json", port=port, **variables)
