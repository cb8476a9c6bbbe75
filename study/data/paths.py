"""Paths on disk and inside zip files, which are read in place."""

import glob
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import IO, Literal

from study.data import limits
from study.data.listing import natural_key
from study.errors import InputError


class _Zip:
    def __init__(self, path: Path) -> None:
        with naming_damage(path):
            self.archive = zipfile.ZipFile(path)
        members = [member for member in self.archive.infolist() if not member.is_dir()]
        limits.IMAGES.check(len(members), path)
        limits.UNPACKED_BYTES.check(sum(member.file_size for member in members), path)
        self.files = {PurePosixPath(m.filename.replace("\\", "/").lstrip("/")): m for m in members}
        self.children: dict[PurePosixPath, set[str]] = {PurePosixPath(): set()}
        for file in self.files:
            for folder, name in zip(file.parents, reversed(file.parts), strict=True):
                self.children.setdefault(folder, set()).add(name)


@dataclass(frozen=True)
class Zipped:
    """A file or folder inside a zip file, with those methods of `Path` that the readers use."""

    zip_path: Path
    inner: PurePosixPath
    content: _Zip = field(compare=False, repr=False)

    def __str__(self) -> str:
        return str(self.zip_path / self.inner)

    def __truediv__(self, name: str) -> "Zipped":
        return replace(self, inner=PurePosixPath(os.path.normpath(self.inner / name).replace(os.sep, "/")))

    @property
    def name(self) -> str:
        return self.inner.name or self.zip_path.name

    @property
    def suffix(self) -> str:
        return self.inner.suffix

    @property
    def parent(self) -> "Zipped":
        return replace(self, inner=self.inner.parent)

    def is_file(self) -> bool:
        return self.inner in self.content.files

    def is_dir(self) -> bool:
        return self.inner in self.content.children

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def resolve(self) -> "Zipped":
        return self

    def iterdir(self) -> Iterator["Zipped"]:
        return (replace(self, inner=self.inner / name) for name in self.content.children[self.inner])

    @contextmanager
    def open(self, mode: Literal["rb"]) -> Iterator[IO[bytes]]:
        with naming_damage(self):
            file = self.content.archive.open(self.content.files[self.inner])
        with file, naming_damage(self, (zipfile.BadZipFile, zlib.error, EOFError)):
            yield file


File = Path | Zipped


def expand(path: Path) -> list[File]:
    """The path if it exists, or else what it matches as a glob. A zip file counts as a folder."""
    archive = next((part for part in (path, *path.parents) if is_zip(part)), None)
    matches: list[File]
    if archive:
        root, inner = unzipped(archive), path.relative_to(archive).as_posix()
        if (root / inner).exists():
            return [root / inner]
        matches = [root]
        for part in inner.split("/"):
            children = (child for match in matches if match.is_dir() for child in match.iterdir())
            matches = [child for child in children if child.name[0] != "." and fnmatchcase(child.name, part)]
    elif path.exists():
        return [path]
    else:
        found = map(Path, glob.glob(str(path)))  # noqa: PTH207
        matches = [unzipped(match) if is_zip(match) else match for match in found]
    if not matches:
        raise InputError(f"{path} does not exist.")
    return sorted(matches, key=lambda match: natural_key(str(match)))


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def unzipped(path: Path) -> Zipped:
    """The top folder of a zip file."""
    return Zipped(path, PurePosixPath(), _Zip(path))


def size_of(file: File) -> int:
    return file.content.files[file.inner].file_size if isinstance(file, Zipped) else file.stat().st_size


def head(file: File, length: int) -> bytes:
    """The first bytes of a file."""
    with file.open("rb") as stream:
        return stream.read(length)


@contextmanager
def naming_damage(file: File, kinds: tuple[type[Exception], ...] = (Exception,)) -> Iterator[None]:
    """Turn a library's errors on a damaged file, by default of any type, into a message."""
    try:
        yield
    except InputError:
        raise
    except kinds as error:
        cause = getattr(error, "strerror", None) or str(error).rstrip(".") or "it is damaged"
        raise InputError(f"{file} cannot be read: {cause}.") from None


@contextmanager
def naming_unreadable_files() -> Iterator[None]:
    """Turn the system's refusals, such as a denied permission, into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or 'The data'} cannot be read: {error.strerror}.") from None
