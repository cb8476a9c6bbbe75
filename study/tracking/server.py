"""A lean MLflow server on loopback, which cannot outlive the process that started it."""

import os
import socket
import subprocess
import sys
import threading
import time
from collections import deque
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Self

import psutil

from study.errors import Stopped
from study.tracking.artifacts import artifacts_folder
from study.tracking.settings import PRIVATE
from study.tracking.sqlite_file import sqlite_uri

HOST, PORT = "127.0.0.1", 5000
LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false", "PATH": ""}
"""If MLflow finds `docker` on the path, it calls Docker's daemon as it starts."""
_KILL_AT_END_OF_INPUT = 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null'
"""Runs a command, and kills its process group once its input closes, as it does however the parent ends."""


class Server:
    """Serves `database` on `port` or, if that is taken, on a free one. Artifacts are by default beside it.

    It starts in the background on entry, and `ready` waits for it.
    """

    def __init__(self, database: Path, port: int = PORT, artifacts: Path | None = None) -> None:
        self._database, self._port = database, port
        self._artifacts = artifacts or artifacts_folder(database)

    def __enter__(self) -> Self:
        self._start(self._port)
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.stdin.close()
        self._reader.join()  # the output ends with the last process
        self._launcher.stdout.close()
        self._launcher.wait()

    def ready(self) -> str:
        """Waits until the server answers, and returns its address."""
        while not (self._is_listening() and self._is_healthy()):
            if self._launcher.poll() is not None:
                self.__exit__()
                if _free_port(self._port) == self._port:
                    raise self._failure("did not start")
                self._start(0)  # another program took the port in the meantime
            time.sleep(0.1)
        self._launcher.kill()  # it would only wait for its worker, in 0.2 GB
        self._launcher.wait()
        return f"http://{HOST}:{self._port}"

    def wait(self) -> None:
        """Serve until interrupted."""
        while self._reader.is_alive():  # an interrupted `join` would make later ones return at once
            time.sleep(0.2)
        raise self._failure("ended")

    def _start(self, port: int) -> None:
        self._port = _free_port(port)
        options = {
            "backend-store-uri": sqlite_uri(self._database),
            "artifacts-destination": self._artifacts.as_uri(),
            "host": HOST,
            "port": self._port,
            "workers": 1,
            "uvicorn-opts": "--no-access-log",
        }
        command = [sys.executable, "-m", "mlflow", "server", *(f"--{k}={v}" for k, v in options.items())]
        inherited = {name: value for name, value in os.environ.items() if "MLFLOW_" not in name}
        self._launcher: Any = subprocess.Popen(
            ["/bin/sh", "-c", _KILL_AT_END_OF_INPUT, "fsr-ui", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            cwd="/",  # the server imports from its folder, which must hold nobody's scripts
            env=inherited | PRIVATE | LEAN,
            start_new_session=True,
        )
        self._last_lines: deque[str] = deque(maxlen=5)
        self._reader = threading.Thread(
            target=self._last_lines.extend, args=[self._launcher.stdout], daemon=True
        )
        self._reader.start()

    def _is_listening(self) -> bool:
        """Whether the port is this server's: another server could answer on it too."""
        with suppress(psutil.Error):
            return any(
                one.status == psutil.CONN_LISTEN and one.laddr.port == self._port
                for process in psutil.Process(self._launcher.pid).children(recursive=True)
                for one in process.net_connections("tcp4")
            )
        return False

    def _is_healthy(self) -> bool:
        with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, self._port, 5)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        return False

    def _failure(self, what: str) -> Stopped:
        lines = [line.rstrip() for line in self._last_lines]
        return Stopped("\n  ".join([f"MLflow's server {what}; its output ends:", *lines]))


def listening(wanted: int) -> socket.socket:
    """On loopback, at this port or, if it is taken, a free one."""
    try:
        return socket.create_server((HOST, wanted))
    except OSError:
        return socket.create_server((HOST, 0))


def _free_port(wanted: int) -> int:
    with listening(wanted) as probe:
        return probe.getsockname()[1]
