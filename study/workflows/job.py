"""A sweep as a parcel for a cluster: its config, faces, methods and passwords."""

import json
import os
import secrets
import shlex
import tempfile
from pathlib import Path

import numpy as np

from study.components.user_code import sources_of
from study.config.reading import read_config
from study.config.schema import Config
from study.data.faces import Faces
from study.execution import ray_jobs
from study.files import write_whole
from study.workflows.plan import Plan
from study.workspace import Workspace

CREDENTIALS = ("PGPASSWORD", "MLFLOW_TRACKING_USERNAME", "MLFLOW_TRACKING_PASSWORD", "MLFLOW_TRACKING_TOKEN")
_ARRAYS = ("pixels", "labels", "positions")


def submit(config: Config, workspace: Workspace, address: str, head_workspace: str) -> str:
    """Checks the sweep here, and returns the id of the job that runs it."""
    plan = Plan(config)
    problem = plan.problem
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "config.json").write_text(json.dumps(config.dump()))
        _pack(problem.faces, folder / "faces.npz")
        if not problem.has_truth:
            _pack(problem.probe_faces, folder / "probes.npz")
        for kind in plan.user_methods().values():
            for _, path, text in sources_of[kind].modules:
                write_whole(folder / "methods" / path, text)
        # A file, because Ray logs a job's command and environment. The salt gets each job its own copy.
        access = {"FSR_STORAGE": workspace.storage, "MLFLOW_TRACKING_URI": workspace.tracking}
        access |= {name: os.environ.get(name) for name in CREDENTIALS} | {"FSR_SALT": secrets.token_hex()}
        (folder / "access.json").write_text(
            json.dumps({name: value for name, value in access.items() if value})
        )
        return ray_jobs.submit(
            address, folder, shlex.join(["python", "-m", "study", "unpack", head_workspace])
        )


def unpack() -> Plan:
    """In the job's folder: its plan. The passwords move into this process, and leave the disk."""
    os.environ.update(json.loads(Path("access.json").read_text()))
    Path("access.json").unlink()
    ray_jobs.keep_folder_from_workers()
    config = read_config(
        json.loads(Path("config.json").read_text()), ["method_folder=methods", "compute.address=auto"]
    )
    probes = _unpack(Path("probes.npz")) if config.data.probes else None
    return Plan(config, (_unpack(Path("faces.npz")), probes))


def _pack(faces: Faces, path: Path) -> None:
    words = {name: getattr(faces, name) for name in Faces.__dataclass_fields__ if name not in _ARRAYS}
    np.savez(path, words=json.dumps(words), **{name: getattr(faces, name) for name in _ARRAYS})


def _unpack(path: Path) -> Faces:
    with np.load(path, allow_pickle=False) as file:
        words = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in json.loads(file["words"].item()).items()
        }
        return Faces(**{name: file[name] for name in _ARRAYS}, **words)  # type: ignore[arg-type]
