"""A plan as files in a folder, for a job on another machine: its config, faces, and users' code and files."""

import json
from pathlib import Path

import numpy as np

from study.components.snapshot import Snapshot
from study.config.reading import read_config
from study.data.faces import Faces
from study.evaluation.face_sets import FaceSets
from study.files import write_whole
from study.workflows.plan import Plan

_ARRAYS = ("pixels", "labels", "positions")


def write_inputs(plan: Plan, folder: Path) -> None:
    """Fills `folder`, which it makes, with files of any size and without passwords."""
    config, loader = plan.problem.config, plan.config.loader
    write_whole(folder / "config.json", json.dumps([config.dump(), list(map(str, loader.files))]).encode())
    for role in FaceSets.__dataclass_fields__:
        if faces := getattr(plan.problem.sets, role):
            _write_faces(faces, folder / f"{role}.npz")
    for _, sources in loader.modules.values():
        sources.write(folder / "code")
    for number, file in enumerate(loader.files.values()):
        file.write(folder / "files" / str(number))


def read_inputs(folder: Path) -> Plan:
    """The plan in `folder`, set to run on the job's own Ray cluster. Its config keeps the user's paths."""
    tree, paths = json.loads((folder / "config.json").read_text())
    files = {
        path: Snapshot.of({path.name: (folder / "files" / str(number) / path.name).read_bytes()})
        for number, path in enumerate(map(Path, paths))
    }
    config = read_config(tree | {"method_folder": str(folder / "code")}, ["compute.address=auto"], files)
    sets = {path.stem: _read_faces(path) for path in folder.glob("*.npz")}
    return Plan(config, FaceSets(**sets))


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
