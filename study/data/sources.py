"""Hand each path in `data.path` to the reader for its packaging."""

import glob
import os
from dataclasses import replace
from pathlib import Path

from study.data import limits, table, variables
from study.data.arrays import list_arrays
from study.data.files import Found, find_pictures
from study.data.folders import list_folder
from study.data.images import is_image
from study.data.listing import Listing, natural_key
from study.data.manifest import list_manifest
from study.data.options import DataOptions
from study.data.orl import list_orl
from study.data.video import is_video
from study.errors import InputError


def list_sources(options: DataOptions) -> Listing:
    """Several paths are pooled in their order, and a name means one person in all of them."""
    if options.path is None:
        return list_orl()
    given = options.path if isinstance(options.path, tuple) else (options.path,)
    paths = [match for path in given for match in expand(path)]
    if len(paths) > 1 and all(path.is_file() and (is_image(path) or is_video(path)) for path in paths):
        root = Path(os.path.commonpath([path.absolute() for path in paths]))
        names = [path.absolute().relative_to(root).as_posix() for path in paths]
        return list_folder(root, Found(sorted(names, key=natural_key), {}), options.pattern)
    return _pool(paths, options)


def expand(path: Path) -> list[Path]:
    """The path if it exists, or else what it matches as a glob."""
    if path.exists():
        return [path]
    if matches := sorted(glob.glob(str(path)), key=natural_key):  # noqa: PTH207
        return [Path(match) for match in matches]
    raise InputError(f"{path} does not exist.")


def _pool(paths: list[Path], options: DataOptions) -> Listing:
    pooled = Listing()
    for path in paths:
        listing = _list_path(path, options)
        if len(paths) > 1 and path.is_dir():
            listing.entries = [replace(e, source=f"{path.name}/{e.source}") for e in listing.entries]
        pooled.entries += listing.entries
        pooled.notes += listing.notes
        limits.IMAGES.check(len(pooled.entries), path)
    return pooled


def _list_path(path: Path, options: DataOptions) -> Listing:
    if path.is_dir():
        found = find_pictures(path)
        arrays = sorted(
            (file for file in path.glob("[!.]*") if file.suffix.lower() in variables.SUFFIXES),
            key=lambda file: natural_key(file.name),
        )
        if arrays and len(found.pictures) < 2:  # one is a preview
            return _pool(arrays, options)
        return list_folder(path, found, options.pattern)
    if path.is_file() and path.suffix.lower() in variables.SUFFIXES:
        return list_arrays(path, options)
    if path.is_file() and path.suffix.lower() in table.SUFFIXES:
        return list_manifest(path, options.size)
    raise InputError(f"{path} is not a folder, a .mat or .npz file, or a CSV manifest.")
