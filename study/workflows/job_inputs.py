"""Plans as files in a folder, for a job on another machine: configs, faces, and users' code and files."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path

import numpy as np

from study.components.loader import Loader
from study.components.snapshot import Snapshot
from study.config.design import Design
from study.config.reading import Draft
from study.data.faces import Faces
from study.evaluation.face_sets import FaceSets
from study.files import write_whole
from study.workflows.plan import Plan

_ARRAYS = ("pixels", "labels", "positions")


def write_inputs(plans: list[Plan], design: Design | None, folder: Path) -> None:
    """Fills `folder`, which it makes, with files of any size and without passwords. Each is written once.

    `design` is given if the plans are the studies of a comparison.
    """
    sets = {id(plan.problem.sets): plan.problem.sets for plan in plans}
    loaders = {id(plan.config.loader): plan.config.loader for plan in plans}.values()
    listed = [
        {
            "config": plan.problem.config.dump(),
            "files": {str(path): file.key for path, file in plan.config.loader.files.items()},
            "faces": list(sets).index(id(plan.problem.sets)),
        }
        for plan in plans
    ]
    write_whole(folder / "plans.json", json.dumps([listed, design and asdict(design)]).encode())
    for number, own in enumerate(sets.values()):
        for role in FaceSets.__dataclass_fields__:
            if faces := getattr(own, role):
                _write_faces(faces, folder / f"{role}.{number}.npz")
    for _, sources in (module for loader in loaders for module in loader.modules.values()):
        sources.write(folder / "code")
    for file in (file for loader in loaders for file in loader.files.values()):
        file.write(folder / "files" / file.key)


def read_inputs(folder: Path) -> tuple[list[Plan], Design | None]:
    """The plans are set to run on the job's own Ray cluster. Their configs keep the user's paths."""
    listed, design = json.loads((folder / "plans.json").read_text())
    common = {"method_folder": str(folder / "code"), "compute": {"address": "auto"}}
    reader = Draft(common, Loader(folder / "code"), lambda _: folder)

    @cache
    def read_file(key: str, name: str) -> Snapshot:
        return Snapshot.of({name: (folder / "files" / key / name).read_bytes()})

    @cache
    def read_sets(number: int) -> FaceSets:
        paths = folder.glob(f"*.{number}.npz")
        return FaceSets(**{path.name.partition(".")[0]: _read_faces(path) for path in paths})

    plans = []
    for one in listed:
        files = {Path(path): read_file(key, Path(path).name) for path, key in one["files"].items()}
        plans.append(Plan(reader.apart(files).checked(one["config"] | common), read_sets(one["faces"])))
    return plans, design and Design(**design)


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
