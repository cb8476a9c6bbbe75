"""Every private name and undocumented setting of Ray that fsr uses.

pyproject.toml caps Ray at the minor version that these were tried with. Before raising the cap, run
tests/resilience, where test_private_ray.py checks the effect of each.
"""

import importlib
import json
import math
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from unittest.mock import patch

START_SECONDS = 600
"""How long a daemon or worker may take to start. Ray's own 30 s is too short for a busy machine."""
OOM_RETRIES = 2
"""How often a task is redone after Ray's memory monitor killed it. By default there is no limit."""

NO_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9"}
PATIENCE = dict.fromkeys(
    (
        "RAY_gcs_server_port_wait_time_s",
        "RAY_raylet_start_wait_time_s",
        "RAY_worker_register_timeout_seconds",
    ),
    str(START_SECONDS),
)
DAEMON_SETTINGS = NO_REPORTS | PATIENCE | {"RAY_enable_metrics_collection": "0"}
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
"""Despite its name, this keeps Ray on 127.0.0.1 on Linux too."""
DRIVER_SETTINGS = NO_REPORTS | {"RAY_task_oom_retries": str(OOM_RETRIES)}
"""A task's owner counts its retries, so the limit also holds on a cluster that someone else started."""

JOB_CONFIG = "RAY_JOB_CONFIG_JSON_ENV_VAR"
"""Ray Jobs puts the job's runtime environment in this variable, and `ray.init` hands it on to workers."""


def usable_cores() -> int:
    """The lesser of the container's CPU quota, which Ray's own count honours, and the process's affinity."""
    import_ray()
    from ray._private import utils

    with patch.object(utils.logger, "disabled", True):
        quota = math.ceil(utils.get_num_cpus(truncate=False))
    return min(quota, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else quota


def gpu_count() -> int:
    """Those that a Ray node on this machine would offer."""
    import_ray()
    from ray._private.accelerators import get_accelerator_manager_for_resource

    manager: Any = get_accelerator_manager_for_resource("GPU")
    count, visible = (
        manager.get_current_node_num_accelerators(),
        manager.get_current_process_visible_accelerator_ids(),
    )
    return count if visible is None else min(count, len(visible))


def has_autoscaler() -> bool:
    """Whether the connected cluster's nodes came from a provider, which may give other kinds too."""
    import ray
    from ray.autoscaler.v2.sdk import get_cluster_resource_state

    worker: Any = ray._private.worker.global_worker
    state = get_cluster_resource_state(worker.gcs_client)
    return any(node.instance_id or node.ray_node_type_name for node in state.node_states)


def infeasible_demands() -> list[dict[str, float]]:
    """Those of waiting tasks for which the autoscaler has found that it can get no node."""
    from ray._private import worker
    from ray.core.generated.autoscaler_pb2 import GetClusterStatusReply  # type: ignore[attr-defined]

    client: Any = worker.global_worker.gcs_client  # type: ignore[attr-defined]
    state = GetClusterStatusReply.FromString(client.get_cluster_status()).autoscaling_state
    return [dict(request.resources_bundle) for request in state.infeasible_resource_requests]


def import_ray() -> None:
    """The first import sets RAY_CLIENT_MODE, which the calling program should not be left with."""
    was_set = "RAY_CLIENT_MODE" in os.environ
    importlib.import_module("ray")
    if not was_set:
        os.environ.pop("RAY_CLIENT_MODE", None)


def start_daemons(head: str | None, watch: Callable[[str, subprocess.Popen], None], **settings: Any) -> str:
    """Starts a node that joins `head`, or is one, and returns the cluster's address.

    `watch` gets each daemon's name and process. `settings` are named as the options of `ray start` are.
    The node runs a raylet, and a head also Ray's control store. It has no dashboard (which probes cloud
    metadata addresses), autoscaler, log monitor or agents, so tasks cannot have runtime environments.
    """
    from ray._private import node, services
    from ray._private.parameter import RayParams
    from ray._raylet import persist_port  # type: ignore[attr-defined]

    start_process, read_port = services.start_ray_process, node.wait_for_persisted_port

    def without_agents(command: list[str], name: str, **options: Any) -> Any:
        # A raylet ends when an agent does. Their stand-in lasts until the raylet closes its input.
        flags = ("--dashboard_agent_command=", "--runtime_env_agent_command=")
        command = [
            word.split("=")[0] + '=sh -c "exec cat"' if word.startswith(flags) else word for word in command
        ]
        started = start_process(command, name, **options)
        watch(name, started.process)
        return started

    def wait_for_port(*arguments: Any, timeout_ms: int) -> int:
        # Ray's own wait holds the interpreter's lock, so that no thread could end the node meanwhile.
        deadline = time.monotonic() + timeout_ms / 1000
        while time.monotonic() < deadline:
            with suppress(RuntimeError):
                return read_port(*arguments, timeout_ms=0)
            time.sleep(0.01)
        return read_port(*arguments, timeout_ms=0)

    class LeanNode(node.Node):
        def start_api_server(self, *_: Any, **__: Any) -> None:
            pass

        def start_raylet(self, *arguments: Any, **options: Any) -> None:
            for port in ("metrics_agent", "metrics_export", "dashboard_agent_listen", "runtime_env_agent"):
                persist_port(
                    self.get_session_dir_path(), self.node_id, f"{port}_port", -1
                )  # -1: there is none
            super().start_raylet(*arguments, **options)

    settings |= {"gcs_address": head, "no_monitor": True, "include_log_monitor": False}
    parameters = RayParams(**settings)

    def own_address(*_: Any) -> str:  # Ray's own function opens a socket towards a public DNS server
        return settings["node_ip_address"]

    with (
        patch.multiple(services, start_ray_process=without_agents, get_node_ip_address=own_address),
        patch.object(node, "wait_for_persisted_port", wait_for_port),
    ):
        return LeanNode(parameters, head=not head, shutdown_at_exit=False, spawn_reaper=True).gcs_address


@contextmanager
def quiet_driver(*, loopback: bool) -> Iterator[None]:
    """Keeps Ray from printing a report of each dead worker, and from sending the current folder under uv."""
    from ray._private import ray_constants, worker

    on_network = ray_constants.ENABLE_RAY_CLUSTER and not loopback
    with (
        patch.object(worker, "print_to_stdstream", lambda *_, **__: None),
        patch.multiple(ray_constants, ENABLE_RAY_CLUSTER=on_network, RAY_ENABLE_UV_RUN_RUNTIME_ENV=False),
    ):
        yield


class _StaysEmpty(list):
    def extend(self, _: Any) -> None:
        pass


def job_config() -> Any:
    """One that keeps the current folder and the calling script's off the workers' import path."""
    from ray.job_config import JobConfig

    config = JobConfig()
    config._py_driver_sys_path = _StaysEmpty()
    return config


def reread_token() -> None:
    """Ray reads its token and settings from the environment once in a process, unless told to forget them."""
    from ray._raylet import AuthenticationTokenLoader, Config  # type: ignore[attr-defined]

    Config.initialize("")
    AuthenticationTokenLoader.instance().reset_cache()


def job_code_only(count: int) -> dict[str, str]:
    """In a Ray job: the environment under which workers get only the first `count` of its `py_modules`."""
    settings = json.loads(os.environ[JOB_CONFIG])
    del settings["runtime_env"]["working_dir"]
    del settings["runtime_env"]["py_modules"][count:]
    return {JOB_CONFIG: json.dumps(settings)}
