"""A lean MLflow server on loopback, which cannot outlive the process that started it."""

import os
import socket
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from study.errors import Stopped
from study.tracking.sqlite_file import sqlite_uri
from study.tracking.tracker import PRIVATE

HOST, PORT = "127.0.0.1", 5000
LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_ENABLE_AI_GATEWAY": "false", "PATH": ""}
"""If MLflow finds `docker` on the path, it calls Docker's daemon as it starts."""
_TETHER = 'exec 3<&0; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 & exec "$@" </dev/null'
"""Runs a command, and kills its process group once the input closes: when we end, however we end."""


class Server:
    """Serves `database` and the artifacts beside it, on `port` or, if that is taken, on a free one.

    It starts in the background on entry, and `ready` waits for it.
    """

    def __init__(self, database: Path, port: int = PORT) -> None:
        self._database, self._port = database, port
        self._last_words: deque[str] = deque(maxlen=5)

    def __enter__(self) -> Self:
        self._start(self._port)
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.communicate()  # closes the tether, and reads until the last process has gone

    def ready(self) -> str:
        """The server's address. Its own output is asked, since another server may answer on the port."""
        while not any("Uvicorn running on" in line for line in self._output()):
            if not any("address already in use" in line.lower() for line in self._last_words):
                raise self._failure("did not start")
            self.__exit__()
            self._start(0)
        self._launcher.kill()  # it would only wait for its worker, in 0.2 GB
        self._launcher.wait()
        return f"http://{HOST}:{self._port}"

    def wait(self) -> None:
        """Serve until interrupted."""
        deque(self._output(), maxlen=0)
        raise self._failure("ended")

    def _start(self, port: int) -> None:
        self._port = _free_port(port)
        self._last_words.clear()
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
        self._launcher = subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, "fsr-ui", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            cwd="/",  # the server imports from its folder, which must hold nobody's scripts
            env=inherited | PRIVATE | LEAN,
            start_new_session=True,
        )

    def _output(self) -> Iterator[str]:
        for line in self._launcher.stdout or ():
            self._last_words.append(line.rstrip())
            yield line

    def _failure(self, what: str) -> Stopped:
        return Stopped("\n  ".join([f"MLflow's server {what}; its last words:", *self._last_words]))


def _free_port(wanted: int) -> int:
    try:
        probe = socket.create_server((HOST, wanted))
    except OSError:
        probe = socket.create_server((HOST, 0))
    with probe:
        return probe.getsockname()[1]
