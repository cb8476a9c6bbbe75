"""A user's files as they were when a command read them, so that an edit cannot split a study."""

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from study.files import write_whole


@dataclass(frozen=True, eq=False)
class Snapshot:
    key: str
    """SHA-256 of the contents."""
    files: dict[str, np.ndarray]
    """Bytes by relative path, as arrays, which Ray's workers share without copying."""

    @classmethod
    def of(cls, contents: dict[str, bytes]) -> "Snapshot":
        """The key of a single file is what `sha256sum` gives."""
        digest = hashlib.sha256()
        for path, content in contents.items():
            digest.update(f"{path}\0{len(content)}\0".encode() if len(contents) > 1 else b"")
            digest.update(content)
        return cls(digest.hexdigest(), {path: np.frombuffer(c, np.uint8) for path, c in contents.items()})

    @property
    def contents(self) -> dict[str, bytes]:
        return {path: content.tobytes() for path, content in self.files.items()}

    def lies_in(self, folder: Path) -> bool:
        with suppress(OSError):
            return all((folder / path).read_bytes() == content for path, content in self.contents.items())
        return False

    def write(self, folder: Path) -> Path:
        """Files that another worker has written there are left as they are. Returns the first file."""
        for path, content in self.files.items():
            if not (folder / path).exists():
                write_whole(folder / path, content.tobytes())
        return folder / next(iter(self.files))
