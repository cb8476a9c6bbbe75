"""A sweep as a parcel for a cluster: its config, faces, methods and passwords."""

import json
import os
import secrets
import shlex
import tempfile
from pathlib import Path

from study.config.schema import Config
from study.execution import ray_jobs
from study.workflows.job_inputs import read_inputs, write_inputs
from study.workflows.plan import Plan
from study.workspace import Workspace

CREDENTIALS = ("PGPASSWORD", "MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")


def submit(config: Config, workspace: Workspace, address: str, head_workspace: str) -> str:
    """Checks the sweep here, and returns the id of the job that runs it."""
    plan = Plan(config)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_inputs(plan, folder / "inputs")
        # A file, because Ray logs a job's command and environment. The salt gets each job its own copy.
        access = {"FSR_STORAGE": workspace.storage, "MLFLOW_TRACKING_URI": workspace.tracking}
        access |= {name: os.environ.get(name) for name in CREDENTIALS} | {"FSR_SALT": secrets.token_hex()}
        (folder / "access.json").write_text(
            json.dumps({name: value for name, value in access.items() if value})
        )
        return ray_jobs.submit(
            address, folder, shlex.join(["python", "-m", "study", "run-job", head_workspace])
        )


def unpack() -> Plan:
    """In the job's folder: its plan. The passwords move into this process, and leave the disk."""
    os.environ.update(json.loads(Path("access.json").read_text()))
    Path("access.json").unlink()
    ray_jobs.keep_folder_from_workers()
    return read_inputs(Path("inputs").resolve())
