"""Users' classes and files, each read once for a command."""

import hashlib
import inspect
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from study.components.base import Component, Origin
from study.components.snapshot import Snapshot
from study.components.sources import package_versions, read_sources, root_of
from study.components.user_code import UserCode, import_user_module

Part = TypeVar("Part", bound=Component)


@dataclass
class Loader:
    """One for each command. `folder` is where users' modules are looked for."""

    folder: Path
    files: dict[Path, Snapshot] = field(default_factory=dict, compare=False, repr=False)
    """The files read so far. A job or a model brings its own, under the paths that its config gives."""

    def __post_init__(self) -> None:
        self._command = secrets.token_hex(8)
        self.modules: dict[str, tuple[UserCode, Snapshot]] = {}

    def find(self, name: str, base: type[Part]) -> type[Part]:
        """The class that `module:Class` names."""
        module, _, attribute = name.partition(":")
        kind = getattr(import_user_module(*self._read(module)), attribute)
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise TypeError(f"{attribute} is not a subclass of study.{base.__name__}")
        if inspect.isabstract(kind):
            raise TypeError(f"{attribute} has no `{'` or `'.join(sorted(kind.__abstractmethods__))}`")
        return kind

    def read_file(self, path: Path) -> Snapshot:
        if path not in self.files:
            self.files[path] = Snapshot.of({path.name: path.read_bytes()})
        return self.files[path]

    def origin(self, name: str, files: dict[str, Snapshot]) -> Origin:
        if ":" not in name:
            return Origin(files=files)
        module, _, attribute = name.partition(":")
        return Origin(*self._read(module), attribute, files)

    def _read(self, module: str) -> tuple[UserCode, Snapshot]:
        if module not in self.modules:
            root = root_of(module, self.folder)
            found, imports = read_sources(module, root, siblings=root == self.folder)
            texts = [(name, text) for name, (_, text) in found.items()]
            code = UserCode(
                module,
                root,
                digest=hashlib.sha256(repr(texts).encode()).hexdigest()[:16],
                paths=tuple((name, path) for name, (path, _) in found.items()),
                packages=tuple(package_versions(imports).items()),
                command=self._command,
            )
            self.modules[module] = code, Snapshot.of(dict(found.values()))
        return self.modules[module]
