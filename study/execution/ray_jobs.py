"""Ray Jobs: sending a folder and a command to a cluster, and following or stopping it."""

import json
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from study.errors import InputError, Stopped, redact
from study.execution.ray_session import ONE_THREAD, PACKAGES, QUIET

MAX_BYTES = 480 << 20
"""Ray refuses a working folder above 500 MiB."""


@contextmanager
def _client(address: str) -> Iterator[Any]:
    if not address.startswith(("http://", "https://")):
        raise InputError(
            redact(f"--address should be Ray's dashboard, such as http://127.0.0.1:8265, not {address}")
        )
    os.environ.update(QUIET)
    from ray.job_submission import JobSubmissionClient

    logging.disable(logging.WARNING)
    try:
        yield JobSubmissionClient(address)
    except Exception as error:
        raise Stopped(redact(f"Ray Jobs at {address}: {str(error).strip():.600}")) from None
    finally:
        logging.disable(logging.NOTSET)


def submit(address: str, folder: Path, command: str) -> str:
    if sum(path.stat().st_size for path in folder.rglob("*")) > MAX_BYTES:
        raise InputError(
            "the faces are too large to travel with a job; run `fsr sweep` on the head node instead"
        )
    environment = {"working_dir": str(folder), "py_modules": PACKAGES, "env_vars": ONE_THREAD}
    with _client(address) as client:
        return client.submit_job(entrypoint=command, runtime_env=environment | {"excludes": ["__pycache__"]})


def keep_folder_from_workers() -> None:
    """Called in the job: its folder has the data and the passwords, and only the driver needs them."""
    name = "RAY_JOB_CONFIG_JSON_ENV_VAR"
    settings = json.loads(os.environ[name])
    del settings["runtime_env"]["working_dir"]
    os.environ[name] = json.dumps(settings)


def status(address: str, job: str) -> str:
    with _client(address) as client:
        return client.get_job_status(job).value.lower()


def follow(address: str, job: str) -> Iterator[str]:
    """The job's output, piece by piece, until it ends."""
    with _client(address) as client:
        shown, ended = 0, False
        while not ended:
            ended = client.get_job_status(job).is_terminal()
            text = client.get_job_logs(job)
            yield text[shown:]
            shown = len(text)
            time.sleep(0 if ended else 1)


def stop(address: str, job: str) -> None:
    with _client(address) as client:
        client.stop_job(job)
        while not client.get_job_status(job).is_terminal():
            time.sleep(0.2)
