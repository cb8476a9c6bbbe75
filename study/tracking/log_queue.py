"""Delivery to MLflow in the background, so that a slow or absent server never holds up a sweep."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Self

from study.errors import Stopped
from study.execution.turns import give_way
from study.tracking.failures import Refused, Unusable
from study.tracking.logger_process import LoggerProcess
from study.tracking.settings import SharedSetting
from study.tracking.sqlite_file import checkpoint
from study.tracking.tracker import Tracker

PATIENCE = 15.0
"""Seconds that `wait` allows deliveries to keep failing."""
BACKLOG = 32
EXIT_SECONDS = 1.5
"""How long an interrupted command goes on delivering."""

Delivery = Callable[[bool], object]
"""Told whether it is being tried for the first time."""


@contextmanager
def _short_switch_interval() -> Iterator[None]:
    """Without it the logger's process sits idle while the queue's thread waits for the interpreter's lock."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(2e-4)
    try:
        yield
    finally:
        sys.setswitchinterval(before)


_quick_switches = SharedSetting(_short_switch_interval)


class LogQueue:
    """Runs deliveries in order. With `apart`, a LoggerProcess does the writing: its own, or a `shared` one.

    A delivery is repeated for as long as its failure may pass. One that MLflow refuses is dropped, so that
    the later ones go on, and the first refusal is raised when the `with` block ends.
    """

    def __init__(self, tracker: Tracker, *, apart: bool = False, shared: LoggerProcess | None = None) -> None:
        self._tracker, self._is_shared = tracker, shared is not None
        self._process = shared or (LoggerProcess(tracker.workspace) if apart else None)
        # Entered here for the queue's whole life, so that its thread never changes the environment.
        self._settings = ExitStack()
        self._settings.enter_context(_quick_switches if self._process else tracker.environment())
        self._waiting: deque[Delivery] = deque()
        self._change = threading.Condition()
        self._closed = False
        self.error: Exception | None = None
        """Why the delivery that is being repeated failed last."""
        self.refusal: Refused | None = None
        self._thread = threading.Thread(target=self._work, daemon=True, name="fsr-mlflow")
        self._thread.start()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """For deliveries: `function(tracker, *arguments)`."""
        return (
            self._process.call(function, *arguments) if self._process else function(self._tracker, *arguments)
        )

    def send(self, delivery: Delivery) -> None:
        """Pauses a sender that is far ahead of a local database, which needs the same cores to catch up."""
        if isinstance(self.refusal, Unusable):
            raise self.refusal
        with self._change:
            self._waiting.append(delivery)
            self._change.notify_all()
            if self._tracker.database:
                self._change.wait_for(lambda: len(self._waiting) < BACKLOG or self.error, 0.05)

    def wait(self, patience: float = PATIENCE) -> bool:
        """Whether no delivery is left. Waits for as long as deliveries get through."""
        deadline = time.monotonic() + patience

        def is_over() -> bool:
            nonlocal deadline
            if not self.error:
                deadline = time.monotonic() + patience
            return not self._waiting or time.monotonic() > deadline

        give_way(until=is_over)
        with self._change:
            while not is_over():
                self._change.wait(0.1)
            return not self._waiting

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        """Deliver what there is time for, and end between two deliveries."""
        with self._change:
            self._change.wait_for(lambda: not self._waiting or self.error, EXIT_SECONDS)
            self._closed = True
            self._change.notify_all()
        self._thread.join(EXIT_SECONDS)
        self._settings.close()
        if self._process and not self._is_shared:
            self._process.close()
        if self._tracker.database and not self._is_shared:
            checkpoint(self._tracker.database)
        if self.refusal and not failure:
            raise Refused(f"{self.refusal}\nOnce that is mended, the same command logs what is missing.")

    def _work(self) -> None:
        failures = 0
        while True:
            with self._change:
                if failures:
                    self._change.wait_for(lambda: self._closed, min(0.1 * 2 ** min(failures, 5), 2))
                self._change.wait_for(lambda: self._waiting or self._closed)
                if self._closed:
                    return
            try:
                self._waiting[0](not failures)
            except Refused as error:
                self.refusal = self.refusal or error
            except (Stopped, OSError) as error:
                failures, self.error = failures + 1, error
                continue
            except Exception as error:
                self.refusal = self.refusal or Refused(f"a run could not be logged: {error!r}")
            with self._change:
                failures, self.error = 0, None
                self._waiting.popleft()
                self._change.notify_all()
