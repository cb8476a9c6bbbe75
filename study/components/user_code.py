"""A user's own method: its source is read once, and imported from that copy here and on every worker."""

import copyreg
import hashlib
import importlib
import importlib.abc
import importlib.util
import pkgutil
import sys
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib.machinery import ModuleSpec
from modulefinder import ModuleFinder
from pathlib import Path
from typing import Any

from study.methods.base import Method

_FSR = ("fsr_core", "study", "dashboards")


@dataclass(frozen=True)
class Sources:
    """A module and those beside it that it imports: name, path relative to `folder`, and text."""

    folder: str
    modules: tuple[tuple[str, str, bytes], ...]

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(repr([(name, text) for name, _, text in self.modules]).encode()).hexdigest()[
            :16
        ]


def read_sources(module: str, folder: Path, *, siblings: bool) -> Sources:
    """The module's package and, with `siblings`, what else it imports from `folder`, unless that is fsr."""
    beside = {found.name for found in pkgutil.iter_modules([str(folder)])} - {module.partition(".")[0]}
    finder = ModuleFinder([str(folder)], excludes=[*_FSR, *(() if siblings else beside)])
    finder.import_hook(module)
    files = {name: Path(file) for name, found in finder.modules.items() if (file := vars(found)["__file__"])}
    own = [(name, str(path.relative_to(folder)), path.read_bytes()) for name, path in sorted(files.items())]
    return Sources(str(folder), tuple(entry for entry in own if entry[1].endswith(".py")))


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.SourceLoader):  # type: ignore[misc]
    """Serves the copies under their original paths, so that tracebacks name the user's files."""

    def __init__(self) -> None:
        self.paths: dict[str, str] = {}
        self.texts: dict[str, bytes] = {}

    def install(self, sources: Sources) -> None:
        for name, relative, text in sources.modules:
            if name in sys.modules and name not in self.paths and not _lies_in(name, sources.folder):
                raise ImportError(f"{relative} has the name of the installed module {name}; rename it")
            self.paths[name] = str(Path(sources.folder, relative))
            self.texts[self.paths[name]] = text
            sys.modules.pop(name, None)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, fullname: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return importlib.util.spec_from_loader(fullname, self) if fullname in self.paths else None

    def get_filename(self, fullname: str) -> str:
        return self.paths[fullname]

    def get_data(self, path: str) -> bytes:
        return self.texts[path]


def _lies_in(module: str, folder: str) -> bool:
    return Path(getattr(sys.modules[module], "__file__", None) or "/").resolve().is_relative_to(folder)


_importer = _Importer()
sources_of: dict[type, Sources] = {}


def source_digest(component: object) -> str:
    """Of a user's own method; empty for anything built in."""
    return sources.digest if (sources := sources_of.get(type(component))) else ""


@lru_cache(maxsize=32)
def import_method(name: str, sources: Sources) -> type[Method]:
    """The class `module:Class`, whose instances carry `sources` with them when sent to a worker."""
    module, _, attribute = name.partition(":")
    _importer.install(sources)
    kind = getattr(importlib.import_module(module), attribute)
    if not (isinstance(kind, type) and issubclass(kind, Method)):
        raise TypeError(f"{attribute} is not a subclass of study.Method")
    if kind.__abstractmethods__:
        raise TypeError(f"{attribute} has no `reconstruct`")
    sources_of[kind] = sources
    copyreg.pickle(kind, lambda method: (_arrive, (name, sources, method.__getstate__())))
    return kind


def _arrive(name: str, sources: Sources, state: dict[str, Any]) -> Method:
    kind = import_method(name, sources)
    method = kind.__new__(kind)
    method.__setstate__(state)
    return method
