"""Commands for Ray Jobs: submit, and job follow, status and stop."""

import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from study.cli.options import WORKSPACE, Arguments, Json, config_and_overrides, print_json
from study.cli.running import carry_out
from study.errors import redact
from study.workspace import workspace_for

app = typer.Typer()
job_app = typer.Typer(help="Follow or stop a submitted sweep.", no_args_is_help=True)
app.add_typer(job_app, name="job")

Address = Annotated[
    str, typer.Option(envvar="RAY_API_SERVER_ADDRESS", metavar="URL", help="Ray's dashboard.")
]
Job = Annotated[str, typer.Argument(metavar="JOB")]
DASHBOARD = "http://127.0.0.1:8265"


@app.command()
def submit(
    arguments: Arguments = None,
    address: Address = DASHBOARD,
    workspace: Annotated[
        str, typer.Option(metavar="DIR", help="The workspace on the head node.")
    ] = "~/fsr-runs",
    wait: Annotated[bool, typer.Option("--follow", help="Print the job's output until it ends.")] = False,
    as_json: Json = False,
) -> None:
    """Send a sweep to a cluster as a Ray job."""
    from study.config.reading import read_config
    from study.workflows import job

    config = read_config(*config_and_overrides(arguments))
    place = workspace_for(WORKSPACE, config)
    job_id = job.submit(config, place, address, workspace)
    if as_json:
        print_json({"job": job_id, "study": config.name})
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        log = place.tracking or f"{workspace} on the head node"
        print(redact(f"Submitted {config.name} as job {job_id}; it logs to {log}"))
        if wait:
            return follow(job_id, address)
        for verb in ("follow", "stop"):
            print(redact(f"  fsr job {verb} {job_id} --address {shlex.quote(address)}"))


@job_app.command()
def follow(job: Job, address: Address = DASHBOARD) -> None:
    """Print the job's output until it ends; exit 1 unless it succeeds. Ctrl-C leaves it running."""
    from study.execution import ray_jobs

    for text in ray_jobs.follow(address, job):
        print(text, end="", flush=True)
    raise typer.Exit(0 if ray_jobs.status(address, job) == "succeeded" else 1)


@job_app.command()
def status(job: Job, address: Address = DASHBOARD) -> None:
    """Print pending, running, stopped, succeeded or failed."""
    from study.execution import ray_jobs

    print(ray_jobs.status(address, job))


@job_app.command()
def stop(job: Job, address: Address = DASHBOARD) -> None:
    """Stop the job."""
    from study.execution import ray_jobs

    ray_jobs.stop(address, job)
    print(f"Job {job} has ended. Submitting the same sweep resumes it.")


@app.command("run-job", hidden=True)
def run_job(workspace: Path) -> None:
    """What a submitted job runs on the head node."""
    from study.workflows import job

    carry_out([job.unpack()], workspace, as_json=False)
