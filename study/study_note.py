"""A study's `study.json`: its name, and the servers that it was started on."""

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from study.errors import InputError
from study.files import write_whole
from study.urls import without_password

NOTE = "study.json"


@dataclass(frozen=True)
class StudyNote:
    name: str
    storage: str | None = None
    tracking: str | None = None
    unfinished: tuple[str, ...] = ()
    """The command that is changing the study, or was interrupted: `("rename", OLD, NEW)`."""

    @classmethod
    def read(cls, path: Path) -> "StudyNote":
        note: dict[str, Any] = {"unfinished": []} | read_json(path)
        match note:
            case {"name": str(), "storage": str() | None, "tracking": str() | None, "unfinished": list()}:
                return cls(note["name"], note["storage"], note["tracking"], tuple(note["unfinished"]))
        raise _damaged(path)

    def write(self, path: Path) -> None:
        """Without passwords."""
        servers = {"storage": without_password(self.storage), "tracking": without_password(self.tracking)}
        unfinished = {"unfinished": self.unfinished} if self.unfinished else {}
        write_whole(path, json.dumps({"name": self.name, **servers, **unfinished}).encode())

    def check_finished(self) -> None:
        """Raises InputError, with the command to repeat, if one is unfinished."""
        if self.unfinished:
            verb, *names = self.unfinished
            end_of_options = ["--"] if any(name.startswith("-") for name in names) else []
            raise InputError(
                f"a command on the study {self.name} has not finished; "
                f"if it was interrupted, repeat it: {shlex.join(['fsr', verb, *end_of_options, *names])}"
            )


def name_in(note: Path) -> str:
    """A study whose name cannot be read goes by that of its folder."""
    try:
        return StudyNote.read(note).name
    except (InputError, OSError):
        return note.parent.name


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError):
        raise _damaged(path) from None


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged; restore it from a copy")
