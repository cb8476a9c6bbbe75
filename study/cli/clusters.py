"""Commands for jobs on Ray and Slurm: submit, and job follow, status and stop."""

import os
import shlex
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from study.cli import comparing
from study.cli.options import WORKSPACE, Arguments, Json, config_and_overrides, print_json
from study.cli.running import carry_out
from study.errors import InputError, redact
from study.results.phrases import counted
from study.workspace import Workspace, workspace_for

if TYPE_CHECKING:
    from study.execution.ray_jobs import RayJobs
    from study.execution.slurm_jobs import SlurmJobs

app = typer.Typer()
job_app = typer.Typer(help="Follow or stop a submitted job.", no_args_is_help=True)
app.add_typer(job_app, name="job")

DASHBOARD = "http://127.0.0.1:8265"
HEAD_WORKSPACE = "~/fsr-runs"

Address = Annotated[
    str | None,
    typer.Option(metavar="URL", help=f"Ray's dashboard; by default RAY_API_SERVER_ADDRESS or {DASHBOARD}."),
]
Job = Annotated[str, typer.Argument(metavar="JOB", help="Slurm's number for the job, or Ray's id.")]
JobFolder = Annotated[Path, typer.Option("--workspace", "-w", metavar="DIR", help="A Slurm job's workspace.")]


@app.command()
def submit(
    arguments: Arguments = None,
    address: Address = None,
    workspace: Annotated[
        str | None,
        typer.Option(
            "--workspace",
            "-w",
            metavar="DIR",
            help=f"On the cluster: {HEAD_WORKSPACE} on Ray's head, or {WORKSPACE} here for Slurm.",
        ),
    ] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit to Slurm, and start Ray there.")] = False,
    nodes: Annotated[int | None, typer.Option(min=1, metavar="N", help="Slurm: nodes; 1.")] = None,
    cores: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Slurm: cores on each node; 1.")
    ] = None,
    gpus: Annotated[int | None, typer.Option(min=0, metavar="N", help="Slurm: GPUs on each node; 0.")] = None,
    time: Annotated[str | None, typer.Option(metavar="HH:MM:SS", help="Slurm: the time limit.")] = None,
    partition: Annotated[str | None, typer.Option(metavar="NAME", help="Slurm: the partition.")] = None,
    sbatch: Annotated[
        list[str] | None, typer.Option(metavar="OPTION", help="Slurm: any other, as in --sbatch=--mem=64G.")
    ] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Run `fsr compare`, as any compare.* key also does.")
    ] = False,
    wait: Annotated[bool, typer.Option("--follow", help="Print the job's output until it ends.")] = False,
    as_json: Json = False,
) -> None:
    """Send a sweep or a comparison to a Ray cluster, or to Slurm, as a job."""
    from study.workflows import job

    asked = {
        "nodes": nodes,
        "cores": cores,
        "gpus": gpus,
        "time": time,
        "partition": partition,
        "sbatch": sbatch,
    }
    asked = {name: value for name, value in asked.items() if value is not None}
    if asked and not slurm:
        raise InputError(f"--{next(iter(asked))} describes a Slurm job; add --slurm")
    if address and slurm:
        raise InputError("--address names a running Ray cluster, and --slurm starts one; give one of them")
    place = Workspace.at(workspace or WORKSPACE) if slurm else Workspace.at(WORKSPACE)
    folder = str(place.path) if slurm else workspace or HEAD_WORKSPACE
    jobs = _slurm(place.path, **asked) if slurm else _ray(address)
    with redirect_stdout(sys.stderr):  # a user's code may print
        plans, design = job.planned(*config_and_overrides(arguments), compare=compare)
    servers = workspace_for(place, plans[0].config)
    if slurm:
        place.create()
    job_id, names = job.submit(plans, design, servers, jobs, folder), [plan.config.name for plan in plans]
    what = (
        f"the comparison {design.name} of {counted(len(names), 'study', 'studies')}"
        if design
        else ", ".join(names)
    )
    if as_json:
        print_json({"job": job_id, "study": names[0] if len(names) == 1 else names})
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        log = servers.tracking or (folder if slurm else f"{folder} on the head node")
        print(redact(f"Submitted {what} as job {job_id}; it logs to {log}"))
        if wait:
            return _follow(jobs, job_id)
        where = ["--workspace", folder] if slurm else ["--address", _ray(address).address]
        for verb in ("follow", "stop"):
            print(redact(f"  fsr job {verb} {job_id} {shlex.join(where)}"))


@job_app.command()
def follow(job: Job, address: Address = None, workspace: JobFolder = WORKSPACE) -> None:
    """Print the job's output until it ends; exit 1 unless it succeeds. Ctrl-C leaves it running."""
    _follow(_holding(job, address, workspace), job)


@job_app.command()
def status(job: Job, address: Address = None, workspace: JobFolder = WORKSPACE) -> None:
    """Print pending, running, stopped, succeeded or failed."""
    print(_holding(job, address, workspace).status(job))


@job_app.command()
def stop(job: Job, address: Address = None, workspace: JobFolder = WORKSPACE) -> None:
    """Stop the job."""
    _holding(job, address, workspace).stop(job)
    print(f"Job {job} has ended. Submitting the same again resumes it.")


@app.command("run-job", hidden=True)
def run_job(workspace: JobFolder = WORKSPACE, files: Path | None = None) -> None:
    """What a submitted job runs on the cluster."""
    from study.workflows import job

    with job.running(files) as (plans, design):
        if design:
            comparing.carry_out(design, plans, workspace)
        else:
            carry_out(plans, workspace, as_json=False)


def _follow(jobs: "RayJobs | SlurmJobs", job: str) -> None:
    for text in jobs.follow(job):
        print(text, end="", flush=True)
    raise typer.Exit(0 if jobs.status(job) == "succeeded" else 1)


def _holding(job: str, address: str | None, workspace: Path) -> "RayJobs | SlurmJobs":
    return _slurm(Workspace.at(workspace).path) if job.isdecimal() and not address else _ray(address)


def _ray(address: str | None) -> "RayJobs":
    """Without `address`, the variables that Ray's own commands read for a dashboard's URL."""
    from study.execution.ray_jobs import RayJobs

    named = os.environ.get("RAY_ADDRESS", "")
    default = named if named.startswith(("http://", "https://")) else DASHBOARD
    return RayJobs(address if address is not None else os.environ.get("RAY_API_SERVER_ADDRESS") or default)


def _slurm(workspace: Path, **allocation: Any) -> "SlurmJobs":
    from study.execution.slurm_jobs import Allocation, SlurmJobs

    return SlurmJobs(workspace / "jobs", Allocation(**allocation))
