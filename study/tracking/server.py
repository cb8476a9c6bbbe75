"""A lean MLflow server on loopback, which cannot outlive the process that started it."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Self

from study.errors import Stopped
from study.tracking.tracker import PRIVATE, sqlite_uri

HOST, PORT = "127.0.0.1", 5000
PATIENCE = 300.0
"""Seconds that the server may take to start."""
_LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
_TETHER = 'exec 3<&0; (read _ <&3; kill -KILL 0) & exec "$@" </dev/null'
"""Runs a command, and kills its process group once the input closes: when we end, however we end."""


class Server:
    """Serves `database` and the artifacts beside it, on `port` or, if that is taken, on a free one.

    It starts in the background on entry, and `ready` waits for it.
    """

    def __init__(self, database: Path, port: int = PORT) -> None:
        self._database, self._port = database, port

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="fsr-ui-")
        self._log = Path(self._folder.name, "server.log")
        self._start(self._port)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()
        self._folder.cleanup()

    def ready(self) -> str:
        """The server's address. Its own log is asked, since another server may answer on the port."""
        deadline = time.monotonic() + PATIENCE
        while "Uvicorn running on" not in self._said():
            if self._process.poll() is not None and "address already in use" in self._said().lower():
                self._stop()
                self._start(0)
            elif self._process.returncode is not None or time.monotonic() > deadline:
                raise self._failure("did not start")
            time.sleep(0.05)
        return f"http://{HOST}:{self._port}"

    def wait(self) -> None:
        """Serve until interrupted."""
        self._process.wait()
        raise self._failure("ended")

    def _start(self, port: int) -> None:
        self._port = _free_port(port)
        options = {
            "backend-store-uri": sqlite_uri(self._database),
            "artifacts-destination": (self._database.parent / "artifacts").as_uri(),
            "host": HOST,
            "port": self._port,
            "workers": 1,
            "uvicorn-opts": "--no-access-log",
        }
        command = [sys.executable, "-m", "mlflow", "server", *(f"--{k}={v}" for k, v in options.items())]
        inherited = {name: value for name, value in os.environ.items() if "MLFLOW_" not in name}
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, "fsr-ui", *command],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self._folder.name,
                env=inherited | PRIVATE | _LEAN,
                start_new_session=True,
            )

    def _stop(self) -> None:
        if self._process.poll() is None:
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()

    def _said(self) -> str:
        return self._log.read_text(errors="replace")

    def _failure(self, what: str) -> Stopped:
        return Stopped(
            "\n  ".join([f"MLflow's server {what}; its last words:", *self._said().splitlines()[-3:]])
        )


def _free_port(wanted: int) -> int:
    try:
        probe = socket.create_server((HOST, wanted))
    except OSError:
        probe = socket.create_server((HOST, 0))
    with probe:
        return probe.getsockname()[1]
