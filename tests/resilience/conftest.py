"""Real servers on loopback: PostgreSQL, MLflow and a Ray cluster."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from study.tracking.server import LEAN
from study.tracking.settings import PRIVATE
from tests.stock_ray import stock_ray
from tests.user import answers, free_port, running, wait_for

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
    with stock_ray() as started:
        yield started
