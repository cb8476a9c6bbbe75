"""The Ray that a local sweep starts. These tests hold the effect of all that `ray_internals` relies on."""

import ast
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from study.config.schema import ComputeOptions
from study.errors import Stopped
from study.execution.ray_internals import LOOPBACK, NO_REPORTS
from study.execution.ray_node import ROOT, NodeSettings, address_of, node_process
from study.execution.ray_session import ray_session
from tests.stock_ray import private_home
from tests.user import VEILED, fsr, running, survivors

pytestmark = pytest.mark.slow
SESSION = """
import os, signal, sys
from study.config.schema import ComputeOptions
from study.execution.ray_session import ray_session
session = lambda: ray_session(ComputeOptions(workers=1))
"""


def python(*arguments, prefix=(), **variables):
    """What a fresh interpreter prints, which must be nothing on stderr."""
    command = [*prefix, sys.executable, "-P", *arguments]
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=300)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def daemon(name):
    return next((child for child in psutil.Process().children(recursive=True) if child.name() == name), None)


def test_only_one_module_uses_private_names_of_ray():
    def is_private(node):
        names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
        return names[not names[0]].split(".")[0] == "ray" and "._" in ".".join(names)

    users = {
        path.name
        for path in (ROOT / "study").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Import | ast.ImportFrom) and is_private(node)
    }
    assert users == {"ray_internals.py"}


def test_it_runs_two_daemons_on_loopback_and_leaves_nothing():
    with ray_session(ComputeOptions(workers=1)):
        import ray

        assert ray.get(ray.remote(lambda: 7).remote()) == 7
        family = daemon("raylet").parent().children(recursive=True)
        assert {each.name() for each in family if "ray::" not in each.name()} == {
            "gcs_server",
            "raylet",
            "cat",
        }
        assert not [each for each in family if "Agent" in each.name()]
        hosts = {link.laddr.ip for each in [*family, psutil.Process()] for link in each.net_connections()}
        assert hosts <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
        assert daemon("raylet").environ()["RAY_AUTH_MODE"] == "token"
        folder = next(word for word in daemon("raylet").cmdline() if word.startswith("--temp_dir="))
    assert not survivors(family) and not Path(folder.partition("=")[2]).exists()


def test_workers_import_nothing_from_the_current_folder_or_the_scripts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "scripts").mkdir()
    for folder in (tmp_path, tmp_path / "scripts"):
        for name in ("study", "random", "numpy", "colorsys"):
            (folder / f"{name}.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w'); raise SystemExit")
    script = """
import ray, numpy
sys.path.append(os.path.dirname(os.path.abspath(__file__)))
def task():
    import colorsys, numpy, random, study.model
    return os.getcwd()
with session():
    print(ray.get(ray.remote(task).remote()))
"""
    Path("scripts/main.py").write_text(SESSION + script)
    assert python("scripts/main.py") == f"{tmp_path}\n"
    assert not (tmp_path / "ran").exists()


def test_a_crash_prints_nothing_and_the_program_is_left_as_it_was(tmp_path):
    script = """
before = dict(os.environ), signal.getsignal(signal.SIGTERM), os.getcwd()
with session():
    import ray, time
    try:
        ray.get(ray.remote(max_retries=1)(lambda: os.abort()).remote())
    except ray.exceptions.WorkerCrashedError:
        time.sleep(1)  # Ray reports from a thread
        print("crashed")
assert before == (dict(os.environ), signal.getsignal(signal.SIGTERM), os.getcwd())
assert os.listdir(os.environ["HOME"]) == ["ray_bootstrap_config.yaml"]
ray.init("local", num_cpus=1, include_dashboard=False, logging_level="CRITICAL")
print(ray.get(ray.remote(lambda: "its own Ray works").remote()))
"""
    variables = private_home(tmp_path) | NO_REPORTS | LOOPBACK | {"PYTHONBREAKPOINT": "0"}
    assert python("-W", "ignore", "-c", SESSION + script, **variables) == "crashed\nits own Ray works\n"


def test_a_trial_killed_for_memory_fails_and_says_what_to_lower(home):
    short = os.environ | {"RAY_memory_usage_threshold": "0.001"}
    options = [VEILED, "method.pause=600", "search.trials=1", "compute.workers=1", "protocol.probes=2"]
    said = fsr("sweep", "small.yaml", *options, env=short, code=1)
    assert "ran out of memory; lower compute.workers" in said.stderr
    assert "raylet" not in said.stdout + said.stderr


def just_started(name):
    """Looks without a pause, to find the daemon before it is ready."""
    deadline = time.monotonic() + 120
    while not (found := daemon(name)):
        assert time.monotonic() < deadline
    return found


def test_a_start_may_take_longer_than_rays_30_seconds():
    with node_process(NodeSettings(cores=1)) as node:
        raylet = just_started("raylet")
        raylet.suspend()
        time.sleep(32)
        raylet.resume()
        assert address_of(node).startswith("127.0.0.1:")


@pytest.mark.parametrize("name", ["gcs_server", "raylet"])
def test_a_daemon_that_dies_at_the_start_is_named(name):
    with node_process(NodeSettings(cores=1)) as node:
        just_started(name).kill()
        with pytest.raises(Stopped, match=f"Ray could not start: its {name} ended with code -9"):
            address_of(node)


def test_it_ends_with_a_driver_that_is_killed():
    script = "with session():\n    print(flush=True)\n    sys.stdin.read()"
    with running([sys.executable, "-P", "-c", SESSION + script], stdin=subprocess.PIPE) as driver:
        driver.stdout.readline()
        family = driver.children(recursive=True)
        folder = next(word for word in daemon("raylet").cmdline() if word.startswith("--temp_dir="))
        driver.send_signal(signal.SIGKILL)
        assert not survivors(family) and not Path(folder.partition("=")[2]).exists()


@pytest.mark.parametrize(
    ("quota", "pinned", "cores"), [("50000", False, 1), ("max", True, 1), ("max", False, None)]
)
def test_the_automatic_worker_count_honours_quota_and_affinity(quota, pinned, cores):
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("showing another CPU quota needs the right to mount")
    limit = (
        f'mount -t tmpfs none /sys/fs/cgroup && echo {quota} 100000 >/sys/fs/cgroup/cpu.max && exec "$0" "$@"'
    )
    prefix = ["unshare", "--mount", "sh", "-c", limit]
    prefix += ["taskset", "-c", str(min(os.sched_getaffinity(0)))] if pinned else []
    script = "from study.execution.ray_session import worker_count\nprint(worker_count(ComputeOptions()))"
    assert int(python("-c", SESSION + script, prefix=prefix)) == (cores or len(os.sched_getaffinity(0)))


NVML = """
int nvmlInitWithFlags(unsigned flags) { return 0; }
int nvmlShutdown(void) { return 0; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 2; return 0; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **handle) { return 0; }
int nvmlDeviceGetName(void *handle, char *name, unsigned size) { *name = 0; return 0; }
"""


def test_the_machines_gpus_go_to_tasks_that_ask(tmp_path):
    """NVIDIA's management library is replaced by one that reports two cards."""
    if not shutil.which("cc"):
        pytest.skip("the stand-in for NVIDIA's library needs a C compiler")
    library = tmp_path / "libnvidia-ml.so.1"
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=NVML.encode(), check=True)
    script = """
with session():
    import ray
    seen = lambda share: ray.remote(num_gpus=share)(lambda: os.environ["CUDA_VISIBLE_DEVICES"]).remote()
    print(ray.cluster_resources()["GPU"], ray.get(seen(0)), ray.get(seen(0.5)) in ("0", "1"))
"""
    variables = {"LD_LIBRARY_PATH": str(tmp_path), "CUDA_VISIBLE_DEVICES": "0,1"}
    assert python("-c", SESSION + script, **variables) == "2.0 0,1 True\n"
