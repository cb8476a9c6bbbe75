"""The variables of a .mat or .npz file. Nothing is unpickled."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from study.data import limits
from study.errors import InputError

SUFFIXES = {".mat", ".npz"}

Variable = np.ndarray | list["Variable"] | None
"""An array, the items of a cell, or None for Python or MATLAB objects."""


def read_variables(path: Path) -> dict[str, Variable]:
    try:
        return _read_mat(path) if path.suffix.lower() == ".mat" else _read_npz(path)
    except Exception as error:  # zipfile and numpy raise many types on damaged input
        raise InputError(
            f"{path} cannot be read as a {path.suffix} file: {str(error).rstrip('.')}."
        ) from None


def _read_mat(path: Path) -> dict[str, Variable]:
    seconds = 30 + path.stat().st_size / 1e6
    with tempfile.TemporaryDirectory(prefix="fsr-") as folder:
        target = Path(folder, "variables.npz")
        command = [sys.executable, "-m", "study.data.matlab", str(path.absolute()), str(target)]
        try:
            done = subprocess.run(
                command, capture_output=True, timeout=seconds, cwd=Path(__file__).parents[2]
            )
        except subprocess.TimeoutExpired:
            raise ValueError(f"reading it did not end in {seconds:.0f} s") from None
        if done.returncode:
            raise ValueError(done.stdout.decode(errors="replace").strip() or "it is damaged")
        return _read_npz(target)


def _read_npz(path: Path) -> dict[str, Variable]:
    tree: dict[str, Any] = {}
    with zipfile.ZipFile(path) as archive:
        limits.ARRAY_BYTES.check(sum(member.file_size for member in archive.infolist()), "its content")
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
