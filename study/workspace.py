"""The one movable folder that holds a user's studies, and the servers that may stand in for parts of it."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from study.errors import InputError
from study.files import make_folder, write_whole
from study.formats import WORKSPACE_FORMAT, check_format
from study.names import slug
from study.study_note import NOTE, StudyNote, name_in, read_json
from study.urls import UNENCODED, address

if TYPE_CHECKING:
    from study.config.schema import Config

DEFAULT = Path("fsr-runs")


@dataclass(frozen=True)
class Workspace:
    path: Path
    storage: str | None = field(default=None, repr=False)
    """A PostgreSQL URL for Optuna; by default each study has a journal file here."""
    tracking: str | None = field(default=None, repr=False)
    """An MLflow URI; by default `mlflow.db` here."""

    def __post_init__(self) -> None:
        for what, url in (("storage", self.storage), ("MLflow", self.tracking)):
            if url and not url.startswith("sqlite:") and UNENCODED.search(url):
                raise InputError(
                    f"the {what} URL has a space or one of % / ? # @ [ ] where it must be percent-encoded; "
                    "or leave the password out, and set PGPASSWORD or MLFLOW_TRACKING_PASSWORD"
                )

    @classmethod
    def at(
        cls, path: str | Path = DEFAULT, storage: str | None = None, tracking: str | None = None
    ) -> "Workspace":
        if not isinstance(path, str | os.PathLike) or "\0" in str(path):
            raise InputError(f"the workspace should be a path, not {path!r:.60}")
        folder = Path(path).expanduser().resolve()
        if folder.exists() and not folder.is_dir():
            raise InputError(f"the workspace {folder} is a file, and should be a folder")
        if folder.exists() and not os.access(folder, os.R_OK | os.X_OK):
            raise InputError(f"the workspace {folder} is closed to you; its owner can open it with chmod")
        if (folder / "fsr.json").exists():
            check_format(
                read_json(folder / "fsr.json").get("format"), f"the workspace {folder}", WORKSPACE_FORMAT
            )
        storage = storage or os.environ.get("FSR_STORAGE") or None
        return cls(folder, storage, tracking or os.environ.get("MLFLOW_TRACKING_URI") or None)

    def create(self) -> None:
        """A new workspace holds faces, so it is closed to other users."""
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise InputError(
                f"the workspace {self.path} is read-only; copy it, or choose another --workspace"
            )
        if (self.path / "fsr.json").exists():
            return
        make_folder(self.path, private=True)
        if not any(self.path.iterdir()):
            with suppress(PermissionError):  # it is another user's
                self.path.chmod(0o700)
        if self.path.stat().st_mode & 0o077:  # it has other uses, so close only what fsr keeps in it
            for part in ("artifacts", "cache", "papers", "studies"):
                make_folder(self.path / part, private=True)
        write_whole(self.path / "fsr.json", json.dumps({"format": WORKSPACE_FORMAT}).encode())

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def database(self) -> Path:
        return self.path / "mlflow.db"

    def folder(self, study: str) -> Path:
        return self.path / "studies" / slug(study)

    def unpacked(self, study_id: str) -> Path:
        """The folder of a study's code, files and pins, if it came from a pack."""
        return self.path / "unpacked" / slug(study_id)

    def studies(self) -> list[str]:
        """Their names."""
        return sorted(map(name_in, self.path.glob(f"studies/*/{NOTE}")))

    def note(self, study: str) -> StudyNote | None:
        if (path := self.folder(study) / NOTE).exists():
            return StudyNote.read(path)
        for other in self.path.glob(f"studies/*/{NOTE}"):
            if other.parent.name == study:  # how `studies` lists one whose name cannot be read
                StudyNote.read(other)
        return None

    def of(self, study: str) -> "Workspace":
        """With the servers that `study` was started on. A URL given for the same one may add its password."""
        if not (note := self.note(study)):
            return self
        return Workspace(
            self.path, _server(note.storage, self.storage), _server(note.tracking, self.tracking)
        )

    def enrol(self, study: str, unfinished: tuple[str, ...] = ()) -> None:
        StudyNote(study, self.storage, self.tracking, unfinished).write(self.folder(study) / NOTE)


def _server(own: str | None, given: str | None) -> str | None:
    return given if own and given and address(own) == address(given) else own


Place = str | Path | Workspace


def workspace_for(place: Place, config: "Config | None" = None) -> Workspace:
    """The config's servers go before those of `place` and of the environment."""
    base = place if isinstance(place, Workspace) else Workspace.at(place)
    if not config:
        return base
    return Workspace(base.path, config.search.storage or base.storage, config.tracking.uri or base.tracking)
