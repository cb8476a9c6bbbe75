"""A workspace's studies as they stand now, read again only once they have changed."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from study.errors import InputError, Stopped
from study.results.findings import Finding
from study.results.study_findings import study_findings
from study.search.backends import JOURNAL, is_running
from study.search.listing import record_or_problem
from study.search.record import StudyRecord
from study.search.store import study_names
from study.workspace import Workspace

STORAGE_SECONDS = 10
"""How long what PostgreSQL has said is taken to hold."""


@dataclass(frozen=True)
class Standing:
    name: str
    record: StudyRecord | None
    problem: str | None
    """Why there is no record."""
    is_running: bool
    changed: float
    """When it finished its last trial or, without one, began."""
    stamp: object
    """Differs once there may be something new to show."""

    @property
    def state(self) -> str:
        if self.is_running:
            return "running"
        return "unreadable" if not self.record else "finished" if self.record.result else "stopped"

    @cached_property
    def findings(self) -> list[Finding]:
        return study_findings(self.record) if self.record else [Finding("answer", str(self.problem))]


class Studies:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._known: dict[str, Standing] = {}
        self._lock = threading.Lock()

    def now(self) -> dict[str, Standing]:
        """By name: the running ones first, and then the latest."""
        with self._lock:
            found = sorted(map(self._standing, self._names()), key=lambda s: (not s.is_running, -s.changed))
            self._known = {one.name: one for one in found}
            return self._known

    def _names(self) -> list[str]:
        with suppress(Stopped):  # each study that needs the storage then says what is wrong with it
            return study_names(self.workspace)
        return self.workspace.studies()

    def _standing(self, name: str) -> Standing:
        stamp, known = self._stamp(name), self._known.get(name)
        if known and known.stamp == stamp:
            return known
        record = record_or_problem(self.workspace, name)
        if isinstance(record, str):
            return Standing(name, None, record, False, 0, stamp)
        running, changed = False, 0.0
        with suppress(Stopped, OSError):
            running = is_running(self.workspace.of(name), name)
            changed = (self.workspace.folder(name) / "study.json").stat().st_mtime
        changed = record.trials[-1].finished.timestamp() if record.trials else changed
        return Standing(name, record, None, running, changed, stamp)

    def _stamp(self, name: str) -> object:
        with suppress(InputError, OSError):
            if not (own := self.workspace.of(name)).storage:
                journal = (own.folder(name) / JOURNAL).stat()
                return journal.st_mtime_ns, journal.st_size, is_running(own, name)
        return time.monotonic() // STORAGE_SECONDS
