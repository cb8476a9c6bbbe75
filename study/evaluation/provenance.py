"""What computed a result, apart from its data and config. A change here explains, and decides nothing."""

import hashlib
from dataclasses import dataclass, field

from study.components.loader import Loader
from study.versions import code_digest, versions

SPLIT_CAUSE = (
    "the faces' roles or clips have changed, or the recorded split had a photo or clip on both sides"
)
MOST_SOURCES = 60
"""Files of one module that are recorded one by one; an MLflow tag holds only so much."""


@dataclass(frozen=True)
class Provenance:
    code: str
    """A digest of fsr's source."""
    versions: dict[str, str]
    """Of Python, of fsr's packages and of those that users' code imports."""
    sources: dict[str, str] = field(default_factory=dict)
    """A digest of each of the user's source files."""
    files: dict[str, str] = field(default_factory=dict)
    """The SHA-256 of each `File` parameter's contents, by the file's name."""

    @classmethod
    def of(cls, loader: Loader) -> "Provenance":
        packages, sources = dict(versions()), dict[str, str]()
        for code, snapshot in loader.modules.values():
            packages |= dict(code.packages)
            own = {path: hashlib.sha256(text).hexdigest()[:12] for path, text in snapshot.contents.items()}
            sources |= own if len(own) <= MOST_SOURCES else {code.module: code.digest}
        files = {path.name: snapshot.key for path, snapshot in loader.files.items()}
        return cls(code_digest(), packages, sources, files)

    def changes(self, now: "Provenance") -> dict[str, list[str]]:
        """Lines under `code`, `files` and `versions`, as far as there are any."""
        found = {
            "code": _changed(
                {"fsr's source": self.code} | self.sources, {"fsr's source": now.code} | now.sources
            ),
            "files": _changed(self.files, now.files),
            "versions": _changed(self.versions, now.versions),
        }
        return {kind: lines for kind, lines in found.items() if lines}

    def causes(self, now: "Provenance") -> list[str]:
        """Why numbers may have changed."""
        causes = [line for lines in self.changes(now).values() for line in lines]
        if now.sources:
            causes.append(
                "a file or module that your code reads without declaring it, or unseeded randomness"
            )
        return causes or ["another kind of processor"]


def _changed(before: dict[str, str], now: dict[str, str]) -> list[str]:
    return [
        f"{name}: {old:.12} → {now[name]:.12}" for name, old in before.items() if now.get(name, old) != old
    ]


def with_causes(opening: str, differences: list[str], causes: list[str]) -> str:
    return "\n  ".join([opening, *differences]) + "\n  ".join(["\nWhat may have changed:", *causes])
