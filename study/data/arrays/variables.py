"""The variables of array files. Nothing is unpickled."""

import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from study.data import limits
from study.data.arrays.pixel_table import read_pixel_table
from study.data.paths import File, naming_damage, size_of

KINDS = ((".mat", ".npz"), (".h5", ".hdf5"), (".npy",))
"""A folder stands for its files of the first kind that it has."""
SUFFIXES = tuple(suffix for kind in KINDS for suffix in kind)

Variable = np.ndarray | list["Variable"] | None
"""An array, the items of a cell, or None for Python or MATLAB objects."""


def read_variables(path: File, has_labels: bool) -> dict[str, Variable]:
    suffix = path.suffix.lower()
    with naming_damage(path):
        if suffix == ".npy":
            limits.UNPACKED_BYTES.check(size_of(path), path)
            with path.open("rb") as file:
                return {Path(path.name).stem: _read_array(file)}
        if suffix == ".npz":
            return _read_npz(path)
        return _read_in_child(path) if suffix in SUFFIXES else {**read_pixel_table(path, has_labels)}


def _read_in_child(path: File) -> dict[str, Variable]:
    seconds = 30 + size_of(path) / 1e6
    with tempfile.TemporaryDirectory(prefix="fsr-") as folder:
        target = Path(folder, "variables.npz")
        source = path.absolute() if isinstance(path, Path) else Path(folder, f"source{path.suffix}")
        if not isinstance(path, Path):
            with path.open("rb") as zipped, source.open("wb") as copy:
                shutil.copyfileobj(zipped, copy)
        command = [sys.executable, "-m", "study.data.arrays.convert", str(source), str(target)]
        try:
            # Started beside this package, so that `study` is never a file in the user's folder.
            done = subprocess.run(
                command, capture_output=True, timeout=seconds, cwd=Path(__file__).parents[3]
            )
        except subprocess.TimeoutExpired:
            raise ValueError(f"reading it did not end in {seconds:.0f} s") from None
        if done.returncode:
            raise ValueError(done.stdout.decode(errors="replace").strip())
        return _read_npz(target)


def _read_npz(path: File) -> dict[str, Variable]:
    tree: dict[str, Any] = {}
    with path.open("rb") as stream, zipfile.ZipFile(stream) as archive:
        limits.UNPACKED_BYTES.check(sum(member.file_size for member in archive.infolist()), path)
        for member in archive.infolist():
            *cells, name = member.filename.removesuffix(".npy").strip("/").split("/")
            branch = tree
            for cell in cells:
                branch = branch.setdefault(cell, {})
            with archive.open(member) as file:
                branch[name] = _read_array(file)
    return {name: _as_cells(value) for name, value in tree.items()}


def _read_array(file: Any) -> np.ndarray | None:
    try:
        return np.lib.format.read_array(file, allow_pickle=False)
    except ValueError as error:
        if "Object arrays" in str(error):
            return None
        raise


def _as_cells(value: Any) -> Variable:
    return [_as_cells(item) for item in value.values()] if isinstance(value, dict) else value
