"""Where a user's outputs may be written: an output replaces only an earlier output of its own kind.

Make an `OutputFile` or `OutputFolder` before the work, which checks the place, and write through it
afterwards. Outputs hold faces, so new ones are closed to other users.
"""

import hashlib
import io
import json
import os
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from study.errors import InputError
from study.files import replacing, write_whole
from study.formats import check_format

if TYPE_CHECKING:
    from PIL.Image import Image

LISTING, LISTING_FORMAT = ".fsr-output.json", 1
"""In an output folder: its kind, and the SHA-256 of each file that fsr wrote there."""
_SHEET_MARK = "fsr contact sheet"


@dataclass(frozen=True)
class FileKind:
    name: str
    example: str
    recognises: Callable[[Path], bool]
    """Whether a file is of this kind. It may raise on a file of another."""
    suffixes: tuple[str, ...] = ()
    """Those that its name may have, if it has one. Empty allows any."""


@dataclass(frozen=True)
class FolderKind:
    name: str
    exclusive: bool = False
    """Whether the folder may hold nothing else."""


def _is_model(path: Path) -> bool:
    import numpy as np

    with zipfile.ZipFile(path) as archive, archive.open("about.npy") as about:
        return {"format", "people", "camera"} <= json.loads(np.load(about).tobytes()).keys()


def _is_pack(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return {"pack.json", "optuna.log"} <= set(archive.namelist())


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(1 << 16)
    return start.lstrip().startswith(b"<!doctype html>") and " · fsr</title>".encode() in start


def _is_sheet(path: Path) -> bool:
    from PIL import Image

    with Image.open(path, formats=["PNG"]) as image:
        return image.info.get("Software") == _SHEET_MARK


MODEL = FileKind("model", "model.fsr", _is_model)
PACK = FileKind("pack", "study.zip", _is_pack)
REPORT = FileKind("report", "report.html", _is_report, (".html", ".htm"))
SHEET = FileKind("contact sheet", "sheet.png", _is_sheet, (".png",))
PROBES = FolderKind("exported probes", exclusive=True)
REPORT_EXPORTS = FolderKind("report's tables and figures")
PAPER_FIGURES = FolderKind("paper's figures")


def sheet_png(sheet: "Image") -> bytes:
    """A contact sheet with the mark by which `SHEET` knows it."""
    from PIL.PngImagePlugin import PngInfo

    content, mark = io.BytesIO(), PngInfo()
    mark.add_text("Software", _SHEET_MARK)
    sheet.save(content, "PNG", pnginfo=mark)
    return content.getvalue()


class OutputFile:
    """A place that is free, or holds an empty file or an earlier output of this `kind`."""

    def __init__(self, target: object, kind: FileKind) -> None:
        self.path, self._kind = as_path(target, kind.name), kind
        if os.path.isdir(self.path) or str(target).endswith(os.sep):  # noqa: PTH112 (never raises)
            example = self.path / kind.example
            raise InputError(f"{self.path} is a folder; name the {kind.name}'s file, such as {example}")
        self._check()
        if kind.suffixes and self.path.suffix.lower() not in ("", *kind.suffixes):
            suffix = kind.suffixes[0]
            raise InputError(
                f"a {kind.name} is written as {suffix[1:].upper()} only; "
                f"name it {self.path.with_suffix(suffix)}, not {self.path}"
            )

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        self._check()  # again, since the work may have taken hours
        with replacing(self.path, private=True) as draft, draft.open("wb") as file:
            yield file

    def write(self, content: bytes) -> None:
        with self.open() as file:
            file.write(content)

    def _check(self) -> None:
        _check_writable(self.path)
        if self.path.exists() and not self._is_replaceable():
            raise InputError(
                f"{self.path} exists and is not an fsr {self._kind.name}; choose another name, or remove it"
            )

    def _is_replaceable(self) -> bool:
        with suppress(Exception):  # each reader has its own errors for a file of another kind
            return self.path.is_file() and (not self.path.stat().st_size or self._kind.recognises(self.path))
        return False


class OutputFolder:
    """A folder whose earlier output of this `kind` is replaced as a whole, while other files are kept.

    `patterns` are globs for the names that will be written, to refuse a clash before the work.
    """

    def __init__(self, target: object, kind: FolderKind, patterns: Iterable[str] = ()) -> None:
        self.path, self._kind = writable_folder(target, kind.name), kind
        self._earlier(name for pattern in patterns for name in self._names(pattern))

    def write(self, files: Mapping[str, bytes]) -> list[Path]:
        """`files` are by relative path. Nothing is written unless all of them may be."""
        earlier = self._earlier(files)
        digests = {name: [_digest(content)] for name, content in files.items()}
        # List both versions first, so that the next command can replace what an interrupted one leaves.
        self._list({name: earlier.get(name, []) + digests.get(name, []) for name in earlier | digests})
        for name in earlier.keys() - files.keys():
            (self.path / name).unlink()
            for parent in Path(name).parents[:-1]:
                with suppress(OSError):  # it is not empty
                    (self.path / parent).rmdir()
        for name, content in files.items():
            write_whole(self.path / name, content, private=True)
        self._list(digests)
        return [self.path / name for name in files]

    def _earlier(self, names: Iterable[str]) -> dict[str, list[str]]:
        """The earlier output's files that are still there. Raises if `names` may not take their place."""
        earlier = {name: digests for name, digests in self._listed().items() if (self.path / name).exists()}
        for name, digests in earlier.items():
            if not (self.path / name).is_file() or _digest((self.path / name).read_bytes()) not in digests:
                raise self._refusal(f"{name}, which has changed since fsr wrote it")
            _check_writable(self.path / name)
        for name in names:
            if name not in earlier and os.path.lexists(self.path / name):
                raise self._refusal(f"{name}, which fsr does not know as its own")
            _check_writable(self.path / name)
        for name in self._names("**/[!.]*") if self._kind.exclusive else ():
            if name not in earlier and ((self.path / name).is_symlink() or not (self.path / name).is_dir()):
                raise self._refusal(f"{name}, which fsr does not know as its own")
        return earlier

    def _listed(self) -> dict[str, list[str]]:
        path = self.path / LISTING
        if not path.exists():
            return {}
        try:
            listing = json.loads(path.read_bytes())
            version, kind, files = listing["format"], listing["kind"], dict(listing["files"])
        except (ValueError, TypeError, KeyError):
            raise self._refusal(f"a damaged {LISTING}") from None
        check_format(version, path, LISTING_FORMAT)
        if any(Path(name).is_absolute() or ".." in Path(name).parts for name in files):
            raise self._refusal(f"a damaged {LISTING}")
        if kind != self._kind.name and any((self.path / name).exists() for name in files):
            raise self._refusal(f"another kind of output ({kind})")
        return files

    def _list(self, files: dict[str, list[str]]) -> None:
        listing = {"format": LISTING_FORMAT, "kind": self._kind.name, "files": files}
        write_whole(self.path / LISTING, json.dumps(listing).encode(), private=True)

    def _names(self, pattern: str) -> Iterator[str]:
        return (str(path.relative_to(self.path)) for path in self.path.glob(pattern))

    def _refusal(self, what: str) -> InputError:
        return InputError(f"{self.path} holds {what}; choose another folder for the {self._kind.name}")


def writable_folder(target: object, what: str) -> Path:
    """A folder that exists or can be made, for the outputs called `what`."""
    folder = as_path(target, what)
    if os.path.isfile(folder):  # noqa: PTH113 (never raises)
        raise InputError(f"{folder} is a file, and the {what} need a folder")
    _check_writable(folder / LISTING)
    return folder


def as_path(target: object, what: str) -> Path:
    if not isinstance(target, str | os.PathLike) or not str(target) or "\0" in str(target):
        raise InputError(f"the place for the {what} should be a path, not {target!r:.60}")
    return Path(os.path.expanduser(target))  # noqa: PTH111 (pathlib raises for `~x` if x is no user)


def _check_writable(path: Path) -> None:
    real = Path(os.path.realpath(path))
    folder = next(parent for parent in real.parents if os.path.lexists(parent))
    if not folder.is_dir():
        raise InputError(f"cannot write {path}: {folder} is a file, not a folder")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"you have no right to write in {folder}; choose another place")
    if real.exists() and not os.access(real, os.W_OK):
        raise InputError(f"{path} is write-protected; choose another name")


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
