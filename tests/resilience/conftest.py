"""Real servers on loopback: PostgreSQL, MLflow and a Ray cluster."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from study.execution.ray_session import QUIET, private_home
from study.tracking.server import LEAN
from study.tracking.tracker import PRIVATE
from tests.user import BIN, answers, free_port, running, wait_for

PASSWORD = "Pa55-never-logged"
SILENT = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@pytest.fixture(scope="session")
def postgres():
    """The URL of a server that asks for its password."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("PostgreSQL is not installed")
    found = Path(found).resolve()
    user = {"user": "postgres"} if os.geteuid() == 0 else {}
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, "postgres")
        options = ["-U", "fsr", "-A", "scram-sha-256", "--pwfile", "password", "--no-sync", "data"]
        subprocess.run([found, *options], cwd=folder, check=True, **user, **SILENT)
        command = [
            found.with_name("postgres"),
            "-D",
            "data",
            "-p",
            port,
            "-h",
            "127.0.0.1",
            "-k",
            folder,
        ]
        with running(command, cwd=folder, **user, **SILENT) as server:
            ready = [found.with_name("pg_isready"), "-h", "127.0.0.1", "-p", str(port)]
            wait_for(lambda: subprocess.run(ready, **SILENT).returncode == 0)
            yield f"postgresql://fsr:{PASSWORD}@127.0.0.1:{port}/postgres"
            server.send_signal(2)
            server.wait(30)


@pytest.fixture(scope="session")
def mlflow_server(tmp_path_factory, empty_database):
    folder, port = tmp_path_factory.mktemp("mlflow"), free_port()
    shutil.copy(empty_database, folder)
    command = [sys.executable, "-m", "mlflow", "server", "--workers", 1, "--port", port]
    environment = os.environ | PRIVATE | LEAN
    with running(
        [*command, "--backend-store-uri", "sqlite:///mlflow.db"], cwd=folder, env=environment, **SILENT
    ):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"))
        yield SimpleNamespace(url=f"http://127.0.0.1:{port}", folder=folder)


@pytest.fixture(scope="module")
def cluster():
    """A head without CPUs, so that all work crosses to nodes that `add_node` starts."""
    if any(link.isup for name, link in psutil.net_if_stats().items() if name != "lo"):
        pytest.skip("a cluster listens on every interface: run this under .ci/loopback-only")
    with ExitStack() as stack:
        folder = Path(
            stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True))
        )
        access = QUIET | {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}
        environment = os.environ | access | private_home(folder) | {"PATH": f"{BIN}:{os.environ['PATH']}"}
        address, dashboard = f"127.0.0.2:{free_port()}", free_port()
        hosts = (f"127.0.0.{number}" for number in range(2, 255))

        def start(*options):
            ports = [
                "--dashboard-agent-listen-port",
                free_port(),
                "--min-worker-port",
                0,
                "--max-worker-port",
                0,
            ]
            command = [BIN / "ray", "start", "--block", "--object-store-memory", 1 << 28, *ports, *options]
            command += ["--node-ip-address", next(hosts)]
            node = stack.enter_context(
                running(command, cwd=folder, env=environment, stderr=subprocess.STDOUT)
            )
            said = ""
            while "Ray runtime started" not in said:
                line = node.stdout.readline()
                assert line, said
                said += line
            return node

        port = address.split(":")[1]
        start(
            "--head",
            "--port",
            port,
            "--dashboard-port",
            dashboard,
            "--num-cpus",
            0,
            "--temp-dir",
            folder / "ray",
        )
        yield SimpleNamespace(
            address=address,
            dashboard=f"http://127.0.0.1:{dashboard}",
            folder=folder,
            environment=os.environ | access,
            add_node=lambda: start("--address", address, "--num-cpus", 1),
        )
