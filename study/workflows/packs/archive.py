"""A pack as a zip file. A stranger may have made it, so its names and sizes are checked before any use."""

import json
import stat
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, BinaryIO

from pydantic import BaseModel, StringConstraints

from study.errors import InputError
from study.formats import PACK_FORMAT, check_format

ABOUT, CODE, FILES, RUNS = "pack.json", "code/", "files/", "runs/"
FILES_MARK = "<files>"
"""In a pack's configs: the folder of the `File` parameters' files."""
MAX_BYTES = 1 << 33
MAX_GROWTH = 100
"""How many times its own size a pack may unfold to, beyond SMALL."""
SMALL = 1 << 26

_Package = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]([a-z0-9-]*[a-z0-9])?$")]
_Version = Annotated[str, StringConstraints(pattern=r"^[0-9A-Za-z][0-9A-Za-z.!+_-]*$")]


class Pins(BaseModel):
    """Only names and versions, so that no pack can give pip an option or an address."""

    python: _Version
    fsr: _Version
    packages: dict[_Package, _Version]
    unpublished: dict[_Package, _Version]
    """Installed from a folder or an address. On an index, their names may be strangers'."""


class About(BaseModel):
    format: int = PACK_FORMAT
    study: str
    with_faces: bool
    files: dict[str, str]
    """The SHA-256 of each `File` parameter's file, by its name, whether it is packed or not."""
    pins: Pins


def write_archive(file: BinaryIO, members: Iterable[tuple[str, bytes]]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members:
            method = zipfile.ZIP_STORED if name.startswith(FILES) else zipfile.ZIP_DEFLATED
            archive.writestr(name, content, method)


class Archive:
    def __init__(self, archive: zipfile.ZipFile, path: Path) -> None:
        self._archive, entries = archive, archive.infolist()
        for entry in entries:
            _check_entry(entry)
        self._sizes = {entry.filename: entry.file_size for entry in entries if not entry.is_dir()}
        if len(set(archive.namelist())) < len(entries):
            raise ValueError("it holds two files of one name")
        size, limit = sum(self._sizes.values()), min(MAX_BYTES, SMALL + MAX_GROWTH * path.stat().st_size)
        if size > limit:
            raise ValueError(f"it would unfold to {size >> 20:,} MiB, and its limit is {limit >> 20:,}")
        if ABOUT not in self._sizes:
            raise InputError(f"{path} is not an fsr pack; `fsr pack` writes those")
        about = json.loads(self.read(ABOUT))
        check_format(about.get("format"), f"the pack {path}", PACK_FORMAT)
        self.about = About.model_validate(about)

    def names(self, folder: str) -> list[str]:
        """From that folder."""
        return [name.removeprefix(folder) for name in self._sizes if name.startswith(folder)]

    def read(self, name: str) -> bytes:
        with self._archive.open(name) as member:
            return member.read(self._sizes[name] + 1)  # never unfolds more than it declares


def is_plain_path(name: str) -> bool:
    """Whether it stays inside the folder that it is joined to."""
    return name.isprintable() and "\\" not in name and not {"", ".", ".."} & set(name.split("/"))


def _check_entry(entry: zipfile.ZipInfo) -> None:
    if not is_plain_path(entry.filename.removesuffix("/")):
        raise ValueError(f"the path {entry.filename!r:.100} could leave the workspace")
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise ValueError(f"{entry.filename:.100} is a link or a device")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{entry.filename:.100} is compressed in a way that packs never are")
