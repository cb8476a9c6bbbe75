"""Jobs on Slurm: submitting a command with its files, and following or stopping it.

The job's nodes must see the workspace and fsr's environment under the same paths as the submitting machine.
"""

import codecs
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from study.errors import InputError, Stopped, redact
from study.files import make_folder, write_whole

POLL_SECONDS = 3
ENDED = {
    "COMPLETED": "succeeded",
    **dict.fromkeys(("CANCELLED", "DEADLINE", "PREEMPTED", "TIMEOUT"), "stopped"),
    **dict.fromkeys(("BOOT_FAIL", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY"), "failed"),
}


@dataclass(frozen=True)
class Allocation:
    """What a job asks for. Cores and GPUs are for each node; what is None is left to Slurm's defaults."""

    nodes: int = 1
    cores: int = 1
    gpus: int = 0
    time: str | None = None
    partition: str | None = None
    sbatch: Sequence[str] = ()
    """Further options for sbatch."""

    def options(self) -> list[str]:
        values = {"nodes": self.nodes, "ntasks-per-node": 1, "cpus-per-task": self.cores}
        extras = {"gres": self.gpus and f"gpu:{self.gpus}", "time": self.time, "partition": self.partition}
        return [*(f"--{name}={value}" for name, value in {**values, **extras}.items() if value), *self.sbatch]


def secret_variables() -> dict[str, str]:
    """Those that must stay out of a job's environment, which Slurm stores and may keep in its accounts."""
    return {
        name: value
        for name, value in os.environ.items()
        if re.search("PASS|TOKEN|SECRET|KEY|CREDENTIAL", name.upper()) or redact(value) != value
    }


def ask(*command: str, environment: dict[str, str] | None = None) -> str:
    """The output of one of Slurm's commands."""
    if not shutil.which(command[0]):
        raise InputError(f"Slurm's {command[0]} is not on the PATH; run this on the cluster's login node")
    done = subprocess.run(command, capture_output=True, text=True, env=environment, stdin=subprocess.DEVNULL)
    if done.returncode:
        raise Stopped(redact(f"Slurm: {done.stderr.strip():.600}"))
    return done.stdout.strip()


def _state(job: str) -> str:
    """Empty once Slurm has forgotten the job, which is minutes after its end."""
    try:
        return ask("squeue", "--noheader", "--states=all", f"--jobs={job}", "--format=%T")
    except Stopped as error:
        if "Invalid job id" not in str(error):
            raise
        return ""


def _has_ended(job: str) -> bool:
    return _state(job) in ("", *ENDED)


@dataclass(frozen=True)
class SlurmJobs:
    folder: Path
    """Holds each job's output as ID.log and its outcome as ID.status, and its files in a folder."""
    allocation: Allocation = Allocation()

    def submit(self, arguments: list[str], inputs: Path, access: Path) -> str:
        """Runs `fsr ARGUMENTS --files FOLDER` as the batch script. Returns the job's id."""
        self._remove_files_of_ended_jobs()
        make_folder(self.folder, private=True)
        files = Path(tempfile.mkdtemp(prefix="files-", dir=self.folder))
        command = shlex.join([sys.executable, "-P", "-u", "-m", "study", *arguments, "--files", str(files)])
        options = ["--parsable", "--job-name=fsr", "--requeue", "--export=ALL", "--open-mode=append"]
        options += [f"--output={str(self.folder).replace('%', '%%')}/%j.log", *self.allocation.options()]
        secrets = secret_variables()
        public = {name: value for name, value in os.environ.items() if name not in secrets}
        try:
            shutil.move(inputs, files / "inputs")
            shutil.move(access, files / "access")
            job = ask("sbatch", *options, f"--wrap=exec {command}", environment=public).partition(";")[0]
        except BaseException:
            shutil.rmtree(files)
            raise
        (files / "job").write_text(job)
        self._log(job).touch()
        return job

    def status(self, job: str) -> str:
        if state := _state(job):
            return ENDED.get(state, "pending" if state.startswith(("PENDING", "REQUEUE")) else "running")
        outcome = self._known_log(job).with_suffix(".status")
        return outcome.read_text() if outcome.exists() else "stopped"

    def follow(self, job: str) -> Iterator[str]:
        """The job's output, piece by piece, until it ends."""
        log, shown, ended = self._known_log(job), 0, False
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while not ended:
            ended = _has_ended(job)
            with log.open("rb") as file:  # NFS shows another machine's writes once a file is opened again
                file.seek(shown)
                text, shown = decoder.decode(file.read()), file.tell()
            yield text
            time.sleep(0 if ended else POLL_SECONDS)

    def stop(self, job: str) -> None:
        self._known_log(job)
        if not _has_ended(job):
            ask("scancel", job)
        while not _has_ended(job):
            time.sleep(1)
        self._remove_files_of_ended_jobs()

    def _log(self, job: str) -> Path:
        return self.folder / f"{job}.log"

    def _known_log(self, job: str) -> Path:
        if not self._log(job).exists():
            raise InputError(f"{self.folder.parent} has no Slurm job {job}; give the job's --workspace")
        return self._log(job)

    def _remove_files_of_ended_jobs(self) -> None:
        for note in self.folder.glob("files-*/job"):
            if _has_ended(note.read_text()):
                shutil.rmtree(note.parent, ignore_errors=True)


@contextmanager
def received(files: Path) -> Iterator[tuple[Path, Path]]:
    """In a job: gives its inputs and access. They are kept for a requeue unless the block succeeds."""
    if not files.is_dir():
        raise InputError(
            f"the job's files in {files} are gone, or not visible from this node; submit it again"
        )
    outcome = files.with_name(f"{os.environ['SLURM_JOB_ID']}.status")
    outcome.unlink(missing_ok=True)
    try:
        yield files / "inputs", files / "access"
    except Exception:
        write_whole(outcome, b"failed")
        raise
    write_whole(outcome, b"succeeded")
    shutil.rmtree(files, ignore_errors=True)
