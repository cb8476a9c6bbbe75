"""Work as a job on a cluster: its plans, and what it needs to reach the user's servers."""

import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from study.config.comparison import read_comparison
from study.config.design import Design
from study.config.reading import Source, drafted, read_configs
from study.errors import InputError
from study.execution import ray_jobs, slurm_jobs
from study.execution.ray_jobs import RayJobs
from study.execution.ray_session import environment
from study.execution.slurm_jobs import SlurmJobs
from study.execution.slurm_ray import ray_on_allocation
from study.workflows.compare import plan_studies
from study.workflows.job_inputs import read_inputs, write_inputs
from study.workflows.plan import Plan
from study.workflows.side_by_side import plans_for
from study.workspace import Workspace

SERVER_VARIABLES = (
    "MLFLOW_TRACKING_USERNAME",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_TOKEN",
    "MLFLOW_TRACKING_AUTH",
    "MLFLOW_TRACKING_AWS_SIGV4",
    "MLFLOW_TRACKING_INSECURE_TLS",
    "MLFLOW_WORKSPACE",
    "MLFLOW_ENABLE_WORKSPACES",
    "PGPASSWORD",
    "PGSSLMODE",
)
CERTIFICATES = (
    "MLFLOW_TRACKING_SERVER_CERT_PATH",
    "MLFLOW_TRACKING_CLIENT_CERT_PATH",
    "PGSSLROOTCERT",
    "PGSSLCERT",
    "PGSSLKEY",
)
"""Variables that name a file or folder, which travels with the job."""


def planned(source: Source, overrides: list[str], *, compare: bool) -> tuple[list[Plan], Design | None]:
    """A config with a `compare` section is a comparison."""
    with drafted(source, overrides) as draft:
        compare = compare or bool(draft.tree.get("compare"))
    if not compare:
        return plans_for(read_configs(source, overrides)), None
    design, configs = read_comparison(source, overrides)
    return plan_studies(configs), design


def submit(
    plans: list[Plan], design: Design | None, servers: Workspace, jobs: RayJobs | SlurmJobs, workspace: str
) -> str:
    """Sends sweeps, or a comparison, to run in the cluster's folder `workspace`. Gives the job's id."""
    variables = slurm_jobs.secret_variables() if isinstance(jobs, SlurmJobs) else {}
    given = {name: os.environ.get(name) for name in SERVER_VARIABLES}
    given |= {"FSR_STORAGE": servers.storage, "MLFLOW_TRACKING_URI": servers.tracking}
    variables |= {name: value for name, value in given.items() if value}
    with tempfile.TemporaryDirectory() as temporary:
        inputs, access = Path(temporary, "inputs"), Path(temporary, "access")
        _write_access(variables, access)
        write_inputs(plans, design, inputs)
        return jobs.submit(["run-job", f"--workspace={workspace}"], inputs, access)


@contextmanager
def running(files: Path | None) -> Iterator[tuple[list[Plan], Design | None]]:
    """In a job: gives its plans, with Ray connected and the servers set. `files` is a Slurm job's folder."""
    with ExitStack() as stack:
        inputs, access = stack.enter_context(slurm_jobs.received(files) if files else ray_jobs.received())
        stack.enter_context(environment(_read_access(access)))
        if files:
            stack.enter_context(ray_on_allocation())
        else:
            (access / "variables.json").unlink()  # only a requeued Slurm job would read it again
        yield read_inputs(inputs)


def _write_access(variables: dict[str, str], folder: Path) -> None:
    """Passwords go in a file, because Ray and Slurm both record a job's command and environment."""
    folder.mkdir(0o700)
    (folder / "variables.json").write_text(json.dumps(variables))
    # Ray shares one copy among jobs with the same files, and a job removes these.
    (folder / "unique").write_text(secrets.token_hex())
    for name in CERTIFICATES:
        if (path := os.environ.get(name)) and path != "system":  # PostgreSQL's word for the machine's own
            if not Path(path).exists():
                raise InputError(f"{name} names {path}, which does not exist")
            (shutil.copytree if Path(path).is_dir() else shutil.copyfile)(path, folder / name)


def _read_access(folder: Path) -> dict[str, str]:
    certificates = [path for name in CERTIFICATES if (path := folder / name).exists()]
    for path in certificates:
        path.chmod(0o700 if path.is_dir() else 0o600)  # PostgreSQL refuses a key that others can read
    return json.loads((folder / "variables.json").read_text()) | {
        path.name: str(path) for path in certificates
    }
