"""A plan as files in a folder, for a job on another machine: its config, faces and users' code."""

import json
from pathlib import Path

import numpy as np

from study.components.user_code import sources_of
from study.config.reading import read_config
from study.data.faces import Faces
from study.files import write_whole
from study.workflows.plan import Plan

_ARRAYS = ("pixels", "labels", "positions")


def write_inputs(plan: Plan, folder: Path) -> None:
    """Fills `folder`, which it makes, with files of any size and without passwords."""
    write_whole(folder / "config.json", json.dumps(plan.problem.config.dump()).encode())
    _write_faces(plan.problem.faces, folder / "faces.npz")
    if not plan.problem.has_truth:
        _write_faces(plan.problem.probe_faces, folder / "probes.npz")
    for kind in plan.user_methods().values():
        for _, path, text in sources_of[kind].modules:
            write_whole(folder / "methods" / path, text)


def read_inputs(folder: Path) -> Plan:
    """The plan in `folder`, set to run on the job's own Ray cluster."""
    written = json.loads((folder / "config.json").read_text())
    config = read_config(written | {"method_folder": str(folder / "methods")}, ["compute.address=auto"])
    probes = _read_faces(folder / "probes.npz") if config.data.probes else None
    return Plan(config, (_read_faces(folder / "faces.npz"), probes))


def _write_faces(faces: Faces, path: Path) -> None:
    words = {name: getattr(faces, name) for name in Faces.__dataclass_fields__ if name not in _ARRAYS}
    np.savez(path, words=json.dumps(words), **{name: getattr(faces, name) for name in _ARRAYS})


def _read_faces(path: Path) -> Faces:
    with np.load(path, allow_pickle=False) as file:
        words = {
            name: tuple(value) if isinstance(value, list) else value
            for name, value in json.loads(file["words"].item()).items()
        }
        return Faces(**{name: file[name] for name in _ARRAYS}, **words)  # type: ignore[arg-type]
