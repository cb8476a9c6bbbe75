"""Jobs on a running Ray cluster: sending a command with its files, and following or stopping it."""

import logging
import shlex
import shutil
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from study.errors import InputError, Stopped, redact
from study.execution import ray_internals
from study.execution.ray_session import OWN_CODE, PACKAGES, connection, environment

PIECE_BYTES = 64 << 20
"""Ray Jobs takes at most 100 MiB in a request, so a job's inputs travel as a zip file in pieces."""
PIECE = "fsr-input"
STOP_SECONDS = {"RAY_JOB_STOP_WAIT_TIME_S": "30"}
"""By default Ray kills a job 3 s after asking it to stop, which may be before it has removed its files."""


@dataclass(frozen=True)
class RayJobs:
    address: str
    """The URL of the cluster's dashboard."""

    def __post_init__(self) -> None:
        if not self.address.startswith(("http://", "https://")):
            example = "such as http://127.0.0.1:8265"
            raise InputError(redact(f"--address should be Ray's dashboard, {example}, not {self.address}"))

    def submit(self, arguments: list[str], inputs: Path, access: Path) -> str:
        """Runs `fsr ARGUMENTS` on the head, where `received` gives it both folders. Returns the job's id."""
        command = shlex.join(["python", "-P", "-m", "study", *arguments])
        with self._client() as client, tempfile.TemporaryDirectory() as pieces:
            files = {"working_dir": str(access), "py_modules": PACKAGES + _split(inputs, Path(pieces))}
            settings = OWN_CODE | files | {"env_vars": OWN_CODE["env_vars"] | STOP_SECONDS}
            return client.submit_job(entrypoint=command, runtime_env=settings)

    def status(self, job: str) -> str:
        with self._client() as client:
            return client.get_job_status(job).value.lower()

    def follow(self, job: str) -> Iterator[str]:
        """The job's output, piece by piece, until it ends."""
        with self._client() as client:
            shown, ended = 0, False
            while not ended:
                ended = client.get_job_status(job).is_terminal()
                text = client.get_job_logs(job)
                yield text[shown:]
                shown = len(text)
                time.sleep(0 if ended else 1)

    def stop(self, job: str) -> None:
        with self._client() as client:
            client.stop_job(job)
            while not client.get_job_status(job).is_terminal():
                time.sleep(0.2)

    @contextmanager
    def _client(self) -> Iterator[Any]:
        ray_internals.import_ray()
        from ray.job_submission import JobSubmissionClient

        level = logging.root.manager.disable
        logging.disable(logging.WARNING)
        try:
            # Ray's client prefers either variable to the address that it is given.
            with environment({"RAY_ADDRESS": None, "RAY_API_SERVER_ADDRESS": None}):
                client = JobSubmissionClient(self.address)
            yield client
        except Exception as error:
            raise Stopped(redact(f"Ray Jobs at {self.address}: {str(error).strip():.600}")) from None
        finally:
            logging.disable(level)


@contextmanager
def received() -> Iterator[tuple[Path, Path]]:
    """In a job: connects to its cluster, and gives its inputs and access in folders closed to other users."""
    with tempfile.TemporaryDirectory(prefix="fsr-job-") as temporary:
        inputs, access = Path(temporary, "inputs"), Path(temporary, "access")
        access.mkdir()
        for path in Path.cwd().iterdir():
            shutil.move(path, access)
        _join(inputs)
        with environment(ray_internals.job_code_only(len(PACKAGES))), connection("auto"):
            yield inputs, access


def _split(folder: Path, out: Path) -> list[str]:
    """Writes `folder` as pieces under `out`, each in a folder of its own, since Ray sends folders."""
    pieces: list[str] = []
    with tempfile.TemporaryFile() as whole:
        with zipfile.ZipFile(whole, "w", strict_timestamps=False) as archive:
            for path in folder.rglob("*"):
                archive.write(path, path.relative_to(folder))
        whole.seek(0)
        while content := whole.read(PIECE_BYTES):
            piece = out / f"{len(pieces):06}" / PIECE
            piece.mkdir(parents=True)
            (piece / f"{len(pieces):06}").write_bytes(content)
            pieces.append(str(piece))
    return pieces


def _join(out: Path) -> None:
    """Ray has put the folder of each piece on the import path."""
    pieces = {path.name: path for entry in sys.path for path in Path(entry).glob(f"{PIECE}/*")}
    with tempfile.TemporaryFile() as whole:
        for name in sorted(pieces):
            whole.write(pieces[name].read_bytes())
        with zipfile.ZipFile(whole) as archive:
            archive.extractall(out)
