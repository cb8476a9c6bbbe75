"""A node of fsr's own Ray, for a sweep on one machine or on Slurm.

The node is a process that reads its settings from its input, starts Ray's daemons, and ends them when that
input closes. So it goes with the program that started it, however that ends, and its token is never in a
command line.
"""

import json
import os
import secrets
import select
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import NoReturn

import psutil

from study.errors import Stopped
from study.execution import ray_internals

ROOT = Path(__file__).resolve().parents[2]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
END_SECONDS = 60
"""After this a node that has not ended is killed, as when srun still waits for another machine."""
LOCALHOST = "127.0.0.1"
READY, FAILED = "A Ray node has started, with its head at ", "a Ray node has failed: "


@dataclass(frozen=True)
class NodeSettings:
    token: str = field(default_factory=secrets.token_hex, repr=False)
    head: str | None = None
    """The address to join; None for the head itself."""
    peer: str = LOCALHOST
    """Another node's host. The node's own address is the one by which it reaches that."""
    cores: int | None = None
    gpus: int | None = None
    store_bytes: int | None = None
    """The size of the object store. Like cores and GPUs, it follows from the machine by default."""


def token_variables(token: str) -> dict[str, str]:
    return {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token}


@contextmanager
def node_process(settings: NodeSettings, launcher: Sequence[str] = ()) -> Iterator[subprocess.Popen[str]]:
    """Starts the node without waiting for it.

    `launcher` is a command that runs it elsewhere, such as srun. Then it reports to this process's output.
    """
    environment = ray_internals.DAEMON_SETTINGS | os.environ | ONE_THREAD | _import_path()
    with subprocess.Popen(
        [*launcher, sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=None if launcher else subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment,
        start_new_session=True,  # a signal to the caller's process group must leave Ray for the caller to end
    ) as process:
        print(json.dumps(asdict(settings)), file=process.stdin, flush=True)
        try:
            yield process
        finally:
            assert process.stdin
            process.stdin.close()
            try:
                process.wait(END_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def has_reported(node: subprocess.Popen[str]) -> bool:
    """Whether the node has said anything, as it does once it has started or failed."""
    assert node.stdout
    return bool(select.select([node.stdout], [], [], 0)[0])


def address_of(node: subprocess.Popen[str]) -> str:
    """Waits until the node has started, and returns its cluster's address."""
    said = ""
    for line in node.stdout or ():
        if line.startswith(READY):
            return line.removeprefix(READY).strip()
        said = line.removeprefix(FAILED).strip() or said
        if line.startswith(FAILED):
            break
    raise Stopped(f"Ray could not start: {said or 'its process was killed'}")


def report_failure(node: subprocess.Popen[str]) -> None:
    """Reports a daemon's death on stderr, since Ray may then end this process without a message."""

    def listen() -> None:
        with suppress(ValueError):  # the node has ended, and its output is closed
            for line in node.stdout or ():
                if line.startswith(FAILED):
                    return print(f"fsr: {line.strip()}. Finished trials are kept.", file=sys.stderr)

    threading.Thread(target=listen, daemon=True).start()


def _import_path() -> dict[str, str]:
    """A copy of fsr that comes before the standard library was not installed, so the node is told of it."""
    folders = [Path(entry).resolve() for entry in sys.path]
    if ROOT not in folders[: folders.index(Path(os.__file__).resolve().parent)]:
        return {}
    return {"PYTHONPATH": os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))}


def _own_address(peer: str) -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((peer, 9))  # which looks up the route, and sends nothing
        return probe.getsockname()[0]


def _short_temporary_folder() -> Path:
    """Ray's socket paths hold 107 bytes, which leaves about 40 for the folder."""
    parent = tempfile.gettempdir() if len(os.fsencode(tempfile.gettempdir())) <= 26 else "/tmp"
    return Path(tempfile.mkdtemp(prefix="fsr-", dir=parent))


def _end_when_input_closes(folder: Path) -> NoReturn:
    """Nothing in a node is worth saving, so its processes are killed."""
    sys.stdin.read()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # the deaths that follow are no failures to report
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            process.kill()
    for _ in range(2):  # a process may have made one more file as it died
        shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def _report_exit(name: str, daemon: subprocess.Popen) -> None:
    threading.Thread(
        target=lambda: print(f"{FAILED}its {name} ended with code {daemon.wait()}", flush=True)
    ).start()


def main() -> None:
    # Schedulers send SIGTERM to every process of a job. The daemons inherit this mask, and so outlast the
    # driver, which would otherwise wait a minute for them.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    settings, folder = NodeSettings(**json.loads(sys.stdin.readline())), _short_temporary_folder()
    ending = threading.Thread(target=_end_when_input_closes, args=[folder])
    ending.start()
    try:
        ip = LOCALHOST if settings.peer == LOCALHOST else _own_address(settings.peer)
        os.environ.update(
            token_variables(settings.token) | (ray_internals.LOOPBACK if ip == LOCALHOST else {})
        )
        address = ray_internals.start_daemons(
            settings.head,
            _report_exit,
            node_ip_address=ip,
            temp_dir=str(folder),
            num_cpus=settings.cores or ray_internals.usable_cores(),
            num_gpus=settings.gpus,
            object_store_memory=settings.store_bytes,
        )
        print(READY + address, flush=True)
    except Exception as error:
        print(FAILED + " ".join(str(error).split()), flush=True)
    ending.join()


if __name__ == "__main__":
    main()
