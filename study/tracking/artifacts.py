"""A run's files.

MLflow records a local artifact folder by its absolute path, which a move breaks. So a database's experiments
get `mlflow-artifacts:/` locations, which are relative. A server resolves them against its
`--artifacts-destination`; this module resolves them against the folder `artifacts` beside the database.
"""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from study.files import make_folder, write_whole
from study.tracking import internals
from study.tracking.connection import Connection
from study.tracking.failures import Refused

RELATIVE = "mlflow-artifacts:/"


def artifacts_folder(database: Path) -> Path:
    return database.parent / "artifacts"


def run_files(connection: Connection, artifact_uri: str) -> "LocalFiles | RemoteFiles":
    relative = artifact_uri.removeprefix(RELATIVE)
    if not connection.database or relative == artifact_uri or relative.startswith("/"):
        uris = map(connection.with_login, (artifact_uri, connection.uri))
        return RemoteFiles(internals.artifact_repository(*uris))
    if ".." in Path(relative).parts:
        raise Refused(f"the artifact location {artifact_uri} leaves the workspace")
    return LocalFiles(artifacts_folder(connection.database), relative)


class LocalFiles:
    def __init__(self, root: Path, relative: str) -> None:
        self._root, self._folder = root, root / relative

    def write(self, files: dict[str, bytes]) -> None:
        make_folder(self._root, private=True)
        for name, content in files.items():
            write_whole(self._folder / name, content)

    def read(self, name: str) -> bytes:
        return (self._folder / name).read_bytes()

    def has(self, name: str) -> bool:
        return (self._folder / name).is_file()

    def names(self) -> list[str]:
        found = (path for path in self._folder.rglob("*") if path.is_file())
        return sorted(path.relative_to(self._folder).as_posix() for path in found)

    def delete(self, name: str | None = None) -> None:
        """One file, or all."""
        if name:
            return (self._folder / name).unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(self._folder)


class RemoteFiles:
    """On a server, or wherever else MLflow keeps artifacts."""

    def __init__(self, repository: Any) -> None:
        self._repository = repository

    def write(self, files: dict[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                write_whole(Path(folder, name), content)
            self._repository.log_artifacts(folder)

    def read(self, name: str) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            return Path(self._repository.download_artifacts(name, folder)).read_bytes()

    def has(self, name: str) -> bool:
        listed = self._repository.list_artifacts(name.rpartition("/")[0] or None)
        return any(one.path == name for one in listed)

    def names(self, folder: str | None = None) -> list[str]:
        listed = self._repository.list_artifacts(folder)
        return [name for one in listed for name in (self.names(one.path) if one.is_dir else [one.path])]

    def delete(self, name: str | None = None) -> None:
        self._repository.delete_artifacts(name)
