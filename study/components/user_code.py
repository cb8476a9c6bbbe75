"""Importing a user's module afresh for each command, on the driver and on every worker."""

import importlib
import importlib.util
import site
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from study.components.snapshot import Snapshot
from study.components.sources import OWN_PACKAGES


@dataclass(frozen=True)
class UserCode:
    """A user's module with the files beside it that it imports."""

    module: str
    root: Path
    """The folder that it was read from."""
    digest: str
    paths: tuple[tuple[str, str], ...]
    """Each module's name, and its path from `root`."""
    packages: tuple[tuple[str, str], ...]
    """The name and version of each installed package that it imports."""
    command: str
    """Differs between commands, so that no module, and nothing that one has read, outlives its command."""


class _Imported:
    """What users' code has added to this process."""

    lock = threading.RLock()
    command = ""
    modules: set[str] = set()  # noqa: RUF012
    folders: set[str] = set()  # noqa: RUF012


def import_user_module(code: UserCode, sources: Snapshot, scratch: Path | None = None) -> ModuleType:
    """From the user's folder if this machine has it unchanged, and else from a copy under `scratch`."""
    slot = _module_slot(code)
    if not slot:
        root = code.root
        if scratch and not sources.lies_in(root):
            sources.write(root := scratch / code.command)
        slot.append(_import(code, root))
    return slot[0]


@lru_cache(maxsize=32)
def _module_slot(code: UserCode) -> list[ModuleType]:
    return []


def _import(code: UserCode, root: Path) -> ModuleType:
    with running_user_code():
        if _Imported.command != code.command:
            _forget_imports()
            _Imported.command = code.command
        for name, path in code.paths:
            if name not in _Imported.modules:
                _make_way(name, root / path)
        _Imported.modules |= {name for name, _ in code.paths}
        if str(root) not in sys.path:  # last, for imports inside functions: there it can hide nothing
            sys.path.append(str(root))
            _Imported.folders.add(str(root))
        importlib.invalidate_caches()
        sys.path.insert(0, str(root))
        try:
            return importlib.import_module(code.module)
        finally:
            sys.path.remove(str(root))


def _make_way(name: str, file: Path) -> None:
    """Drop an earlier import of the module, and its bytecode, which can miss a quick edit."""
    if name in sys.modules and _file_of(name) != file and _is_installed(name):
        raise ImportError(f"{file.name} has the name of the installed module {name}; rename it")
    sys.modules.pop(name, None)
    with suppress(OSError):
        Path(importlib.util.cache_from_source(str(file))).unlink()


def _forget_imports() -> None:
    for name in _Imported.modules:
        sys.modules.pop(name, None)
    sys.path[:] = [folder for folder in sys.path if folder not in _Imported.folders]
    _Imported.modules, _Imported.folders = set(), set()


@contextmanager
def running_user_code() -> Iterator[None]:
    """Notes the user's modules that the block imports, wherever they lie, for the next command to drop."""
    with _Imported.lock:
        before = set(sys.modules)
        try:
            yield
        finally:
            _Imported.modules |= {name for name in set(sys.modules) - before if _is_users(name)}


def _file_of(name: str) -> Path | None:
    file = getattr(sys.modules.get(name), "__dict__", {}).get("__file__")
    return Path(file) if isinstance(file, str) else None


def _is_users(name: str) -> bool:
    """Native modules cannot be imported twice, so they stay."""
    file = _file_of(name)
    return bool(file and file.is_absolute() and file.suffix == ".py" and not _is_installed(name))


def _is_installed(name: str) -> bool:
    return name.partition(".")[0] in OWN_PACKAGES or is_library(_file_of(name) or Path())


_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def is_library(file: Path) -> bool:
    """Whether the file belongs to Python or to an installed package."""
    return any(file.is_relative_to(folder) for folder in _LIBRARIES)
