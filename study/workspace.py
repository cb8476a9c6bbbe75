"""The one movable folder that holds a user's studies, and the servers that may stand in for parts of it."""

import hashlib
import json
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from study.errors import InputError, redact
from study.files import write_whole

if TYPE_CHECKING:
    from study.config.schema import Config

FORMAT = 1
"""Of the folder's layout and of what a study keeps in Optuna and MLflow."""
DEFAULT = Path("fsr-runs")
_UNENCODED = re.compile(r"\s|%(?![0-9A-Fa-f]{2})|://.*[/?#@\[\]].*@")
"""What would make a URL's parser take part of a password for something else, and repeat it in a message."""


def check_format(found: object, what: object, known: int = FORMAT) -> None:
    if found != known:
        raise InputError(
            f"{what} has format {found}, and this release of fsr reads format {known}; upgrade fsr"
        )


def slug(name: str) -> str:
    """A folder name for any text, distinct also on file systems that ignore case."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:60]
    return name if plain == name else f"{plain}.{hashlib.sha1(name.encode()).hexdigest()[:8]}".lstrip(".")


def study_arguments(name: str, *options: str) -> str:
    """A study's name and a command's options, as a user must type them."""
    return shlex.join([*options, "--", name] if name.startswith("-") else [name, *options])


def without_password(url: str | None) -> str | None:
    return url and re.sub(r":\*\*\*(?=@)|&?password=\*\*\*", "", redact(url))


def _address(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.netloc.rpartition("@")[2].lower(), parts.path.rstrip("/")


@dataclass(frozen=True)
class Workspace:
    path: Path
    storage: str | None = field(default=None, repr=False)
    """A PostgreSQL URL for Optuna; by default each study has a journal file here."""
    tracking: str | None = field(default=None, repr=False)
    """An MLflow URI; by default `mlflow.db` here."""

    def __post_init__(self) -> None:
        for what, url in (("storage", self.storage), ("MLflow", self.tracking)):
            if url and not url.startswith("sqlite:") and _UNENCODED.search(url):
                raise InputError(
                    f"the {what} URL has a space or one of % / ? # @ [ ] where it must be percent-encoded; "
                    "or leave the password out, and set PGPASSWORD or MLFLOW_TRACKING_PASSWORD"
                )

    @classmethod
    def at(
        cls, path: str | Path = DEFAULT, storage: str | None = None, tracking: str | None = None
    ) -> "Workspace":
        folder = Path(path).expanduser().resolve()
        if folder.exists() and not folder.is_dir():
            raise InputError(f"the workspace {folder} is a file, and should be a folder")
        if (folder / "fsr.json").exists():
            check_format(_read(folder / "fsr.json").get("format"), f"the workspace {folder}")
        storage = storage or os.environ.get("FSR_STORAGE") or None
        return cls(folder, storage, tracking or os.environ.get("MLFLOW_TRACKING_URI") or None)

    def create(self) -> None:
        if not (self.path / "fsr.json").exists():
            write_whole(self.path / "fsr.json", json.dumps({"format": FORMAT}).encode())

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def database(self) -> Path:
        return self.path / "mlflow.db"

    def folder(self, study: str) -> Path:
        return self.path / "studies" / slug(study)

    def studies(self) -> list[str]:
        return sorted(_read(path)["name"] for path in self.path.glob("studies/*/study.json"))

    def of(self, study: str) -> "Workspace":
        """With the servers that `study` was started on. A URL given for the same one may add its password."""
        note = self.folder(study) / "study.json"
        if not note.exists():
            return self
        known = _read(note)

        def server(own: str | None, given: str | None) -> str | None:
            return given if own and given and _address(own) == _address(given) else own

        return Workspace(
            self.path, server(known["storage"], self.storage), server(known["tracking"], self.tracking)
        )

    def enrol(self, study: str) -> None:
        servers = {"storage": without_password(self.storage), "tracking": without_password(self.tracking)}
        write_whole(self.folder(study) / "study.json", json.dumps({"name": study, **servers}).encode())


def _read(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise InputError(f"{path} is damaged; restore it from a copy") from None


Place = str | Path | Workspace


def workspace_for(place: Place, config: "Config | None" = None) -> Workspace:
    """The config's servers go before those of `place` and of the environment."""
    base = place if isinstance(place, Workspace) else Workspace.at(place)
    if not config:
        return base
    return Workspace(base.path, config.search.storage or base.storage, config.tracking.uri or base.tracking)
