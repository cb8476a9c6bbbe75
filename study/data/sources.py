"""Hand each path in `data.path` to the reader for its packaging."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from study.data import limits
from study.data.arrays import variables
from study.data.arrays.entries import list_arrays
from study.data.arrays.pixel_table import is_pixel_table
from study.data.listing import Listing, natural_key
from study.data.options import DataOptions
from study.data.orl import list_orl
from study.data.paths import File, expand
from study.data.pictures.files import Found, find_pictures, is_picture
from study.data.pictures.folders import list_folder
from study.data.pictures.reader import PictureReader
from study.data.tables import rows
from study.data.tables.manifest import list_manifest
from study.errors import InputError


def list_sources(options: DataOptions, reader: PictureReader) -> Listing:
    """Several paths are pooled in their order, and a name means one person in all of them."""
    if options.path is None:
        return list_orl()
    given = options.path if isinstance(options.path, tuple) else (options.path,)
    paths = [match for path in given for match in expand(path)]
    if len(paths) > 1 and all(path.is_file() and is_picture(path) for path in paths):
        places = [Path(str(path)).absolute() for path in paths]
        top = Path(os.path.commonpath(places))
        names = sorted((place.relative_to(top).as_posix() for place in places), key=natural_key)
        return list_folder(expand(top)[0], Found(names, {}), options, reader)
    return _pool(paths, options, reader)


def _pool(paths: list[File], options: DataOptions, reader: PictureReader) -> Listing:
    if all(path.suffix.lower() == ".npy" for path in paths):  # each holds one variable
        return list_arrays(paths, options)
    pooled = Listing()
    for path in paths:
        listing = (
            _list_directory(path, options, reader) if path.is_dir() else _list_file(path, options, reader)
        )
        if len(paths) > 1 and path.is_dir():
            listing.entries = [replace(e, source=f"{path.name}/{e.source}") for e in listing.entries]
        pooled.entries += listing.entries
        pooled.notes += listing.notes
        limits.IMAGES.check(len(pooled.entries), path)
    return pooled


def _list_file(path: File, options: DataOptions, reader: PictureReader) -> Listing:
    suffix = path.suffix.lower() if path.is_file() else ""
    if suffix in variables.SUFFIXES or (suffix in rows.TEXT_SUFFIXES and is_pixel_table(path)):
        return list_arrays([path], options)
    if suffix in rows.SUFFIXES:
        return list_manifest(path, options, reader)
    raise InputError(
        f"{path} is not a folder, a zip file, an array file ({', '.join(variables.SUFFIXES)}) "
        f"or a manifest ({', '.join(rows.SUFFIXES)})."
    )


def _list_directory(folder: File, options: DataOptions, reader: PictureReader) -> Listing:
    found = find_pictures(folder)
    others = [folder / name for name in found.others]
    if len(found.pictures) < 2 and (arrays := _array_files(folder, found.others)):  # one is a preview
        return _pool(arrays, options, reader)
    tables = [] if options.pattern else [file for file in others if file.suffix.lower() in rows.SUFFIXES]
    try:
        listing = list_folder(folder, found, options, reader)
    except InputError:
        if manifest := _only_manifest(tables, options, reader):
            return manifest
        raise
    if len({entry.person for entry in listing.entries}) == 1:  # such as a folder `images`
        return _only_manifest(tables, options, reader) or listing
    return listing


def _array_files(folder: File, names: list[str]) -> list[File]:
    """Those of the first kind that there is, from the highest level that has any."""
    for suffixes in variables.KINDS:
        if files := [name for name in names if Path(name).suffix.lower() in suffixes]:
            depth = min(name.count("/") for name in files)
            return [folder / name for name in files if name.count("/") == depth]
    return []


def _only_manifest(tables: list[File], options: DataOptions, reader: PictureReader) -> Listing | None:
    """Where paths do not tell the people, a folder stands for the one manifest or table of pixels in it."""
    usable = []
    for table in tables:
        with suppress(InputError):
            if (table.suffix.lower() in rows.TEXT_SUFFIXES and is_pixel_table(table)) or rows.read_rows(
                table
            ):
                usable.append(table)
    if len(usable) != 1:
        return None
    listing = _list_file(usable[0], options, reader)
    listing.notes.append(f"People come from {usable[0].name}.")
    return listing
