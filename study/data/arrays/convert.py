"""Convert a MATLAB or HDF5 file to .npz, as a program: `python -m study.data.arrays.convert SOURCE TARGET`.

The native readers can crash, hang or ask for any amount of memory on a damaged file, so they get a process
of their own. A struct's field is saved as `name.field`, and a cell's item as `name/index`.
"""

import math
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from study.data import limits

Variables = Iterator[tuple[str, np.ndarray]]
_OBJECT = np.array(None)
"""Stands for a string, categorical or table, so that its loss can be told."""
_EMPTY = np.empty(0)
"""Holds the place of an empty item, so that later items stay in step with their names."""


def _read_v5(path: str) -> Variables:
    from scipy.io import loadmat, whosmat

    widths = {"uint8": 1, "logical": 1, "uint16": 2, "single": 4, "sparse": 0}
    with suppress(TypeError):  # whosmat fails on a string or table; the cap on memory still holds
        size = sum(math.prod(shape) * widths.get(kind, 8) for _, shape, kind in whosmat(path))
        limits.UNPACKED_BYTES.check(size, "its content")
    for name, value in loadmat(path).items():
        yield from _unpack_v5(name, value)


def _unpack_v5(name: str, value: Any) -> Variables:
    from scipy.io.matlab import MatlabOpaque

    if isinstance(value, MatlabOpaque):
        yield value["s0"][0].decode() if name == "None" else name, _OBJECT  # scipy loses its name
    elif name.startswith("__"):
        return
    elif type(value) is not np.ndarray:  # such as a sparse matrix
        if "/" in name:
            yield name, _OBJECT
    elif not value.size:
        yield name, _EMPTY
    elif value.dtype.names:
        for field in value.dtype.names:  # in an array of structs, each is a cell
            yield from _unpack_v5(f"{name}.{field}", value[field].item() if value.size == 1 else value[field])
    elif value.dtype.kind == "O":
        for key, item in _cell_items(name, value):
            yield from _unpack_v5(key, item)
    else:
        yield name, value


def _read_hdf5(path: str) -> Variables:
    import h5py

    is_matlab = path.lower().endswith(".mat")
    size = 0

    def unpack(name: str, node: Any) -> Variables:
        nonlocal size
        if "MATLAB_object_decode" in node.attrs:
            yield name, _OBJECT
        elif isinstance(node, h5py.Group):
            for key in node:
                if not key.startswith("#") and isinstance(node.get(key, getlink=True), h5py.HardLink):
                    yield from unpack(f"{name}.{key}" if name else key, node[key])
        elif node.attrs.get("MATLAB_empty"):
            yield name, _EMPTY
        elif isinstance(node, h5py.Dataset) and not (node.external or node.is_virtual):
            size += node.nbytes
            limits.UNPACKED_BYTES.check(size, "its content")
            value = (
                np.asarray(node).T if is_matlab else np.asarray(node)
            )  # HDF5 lists MATLAB's axes backwards
            if h5py.check_ref_dtype(node.dtype):
                for key, item in _cell_items(name, value):
                    yield from unpack(key, node.file[item]) if item else [(key, _EMPTY)]
            elif node.attrs.get("MATLAB_class") in (b"char", "char"):
                yield name, np.array(["".join(map(chr, row)) for row in np.atleast_2d(value)])
            elif h5py.check_string_dtype(node.dtype):
                yield name, value.astype("S")
            elif value.dtype.kind in "biuf":
                yield name, value

    with h5py.File(path, "r", locking=False) as file:
        yield from unpack("", file)


def _cell_items(name: str, cell: np.ndarray) -> Iterator[tuple[str, Any]]:
    """A table of cells is a cell of rows."""
    limits.IMAGES.check(cell.size, f"the cell {name}")
    for index, item in np.ndenumerate(np.atleast_1d(cell.squeeze())):
        yield "/".join([name, *map(str, index)]), item


def _convert(source: str, target: str) -> None:
    with suppress(ImportError, ValueError, OSError):  # not every system can cap memory
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (2 * limits.UNPACKED_BYTES.most,) * 2)
    with open(source, "rb") as file:  # noqa: PTH123
        head = file.read(516)
    is_v5 = source.lower().endswith(".mat") and b"\x89HDF" not in (head[:4], head[512:])
    read = _read_v5 if is_v5 else _read_hdf5
    # With a slash, because savez has a keyword `file`.
    variables: dict[str, Any] = {f"/{name}": value for name, value in read(source)}
    np.savez(target, **variables)


if __name__ == "__main__":
    try:
        _convert(*sys.argv[1:])
    except Exception as error:  # the readers raise many types on damaged input
        print(str(error).rstrip(".") or type(error).__name__)
        sys.exit(1)
