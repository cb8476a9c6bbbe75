"""Importing a user's module afresh for each command, on the driver and on every worker."""

import importlib
import importlib.util
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.machinery import NamespaceLoader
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


@dataclass
class _Imports:
    """What users' code has added to this process, for the next command to take away."""

    command: str = ""
    modules: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)


_imports, _lock = _Imports(), threading.RLock()
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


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
    with _lock:
        if _imports.command != code.command:
            _forget_imports()
            _imports.command = code.command
        for name, path in code.paths:
            if name not in _imports.modules:
                _make_way(name, root / path)
        _imports.modules |= {name for name, _ in code.paths}
        if str(root) not in sys.path:  # last, for imports inside functions: there it can hide nothing
            sys.path.append(str(root))
            _imports.folders.add(str(root))
        importlib.invalidate_caches()
        sys.path.insert(0, str(root))
        try:
            with running_user_code():
                return importlib.import_module(code.module)
        finally:
            sys.path.remove(str(root))


def _make_way(name: str, file: Path) -> None:
    if _place_of(name) not in (None, file) and _is_installed(name):
        raise ImportError(f"{file.name} has the name of the installed module {name}; rename it")
    _drop(name, file)


def _forget_imports() -> None:
    for name in _imports.modules:
        _drop(name, _place_of(name))
    sys.path[:] = [folder for folder in sys.path if folder not in _imports.folders]
    _imports.modules, _imports.folders = set(), set()


def _drop(name: str, file: Path | None) -> None:
    """Forget a module and its bytecode, which Python would keep after an edit within the same second."""
    package, _, attribute = name.rpartition(".")
    if (module := sys.modules.pop(name, None)) and getattr(
        sys.modules.get(package), attribute, None
    ) is module:
        delattr(sys.modules[package], attribute)
    if file:
        with suppress(OSError):
            Path(importlib.util.cache_from_source(str(file))).unlink()


@contextmanager
def running_user_code() -> Iterator[None]:
    """Notes the user's modules that the block imports, wherever they lie. One thread runs it at a time."""
    with _lock:
        before = set(sys.modules)
        try:
            yield
        finally:
            new = {name: place for name in set(sys.modules) - before if (place := _place_of(name))}
            # A package with native modules cannot be imported twice, so it stays.
            native = {
                name.partition(".")[0] for name, place in new.items() if place.suffix in (".so", ".pyd")
            }
            _imports.modules |= {
                name for name in new if name.partition(".")[0] not in native and not _is_installed(name)
            }


def _place_of(name: str) -> Path | None:
    """The file of an imported module, or the folder of a package that has no `__init__.py`."""
    attributes = getattr(sys.modules.get(name), "__dict__", {})
    place = attributes.get("__file__")
    if place is None and isinstance(attributes.get("__loader__"), NamespaceLoader):
        with suppress(KeyError):  # its parent has been dropped
            place = next(iter(attributes["__path__"]), None)
    return Path(place) if isinstance(place, str) and Path(place).is_absolute() else None


def _is_installed(name: str) -> bool:
    return name.partition(".")[0] in OWN_PACKAGES or is_library(_place_of(name) or Path())


def is_library(file: Path) -> bool:
    """Whether the file belongs to Python or to an installed package."""
    return file.is_relative_to(_STANDARD_LIBRARY) or bool({"site-packages", "dist-packages"} & {*file.parts})
