"""Delivery to MLflow in the background, so that a slow or absent server never holds up a sweep."""

import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Self

from study.tracking.logger_process import LoggerProcess
from study.tracking.sqlite_file import checkpoint
from study.tracking.tracker import Tracker

PATIENCE = 15.0
"""Seconds that `wait` allows deliveries to keep failing."""
BACKLOG = 32
LAST_CALL = 1.5
"""Seconds that an interrupted command spends on deliveries."""

Delivery = Callable[[bool], object]
"""Told whether it is being tried for the first time."""


class LogQueue:
    """Runs deliveries in order, each until it succeeds. With `apart`, a LoggerProcess does the writing."""

    def __init__(self, tracker: Tracker, *, apart: bool = False) -> None:
        self._tracker, self._process = tracker, LoggerProcess(tracker) if apart else None
        self._switch_interval = sys.getswitchinterval()
        if apart:  # or the other process would sit idle while this thread waits its turn
            sys.setswitchinterval(2e-4)
        self._waiting: deque[Delivery] = deque()
        self._change = threading.Condition()
        self._closed = False
        self.error: Exception | None = None
        """What the last attempt raised."""
        self._thread = threading.Thread(target=self._work, daemon=True, name="fsr-mlflow")
        self._thread.start()

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """For deliveries: `function(tracker, *arguments)`."""
        return (
            self._process.call(function, *arguments) if self._process else function(self._tracker, *arguments)
        )

    def send(self, delivery: Delivery) -> None:
        """Pauses a sender that is far ahead of a local database, which needs the same cores to catch up."""
        with self._change:
            self._waiting.append(delivery)
            self._change.notify_all()
            if self._tracker.database:
                self._change.wait_for(lambda: len(self._waiting) < BACKLOG or self.error, 0.05)

    def wait(self, patience: float = PATIENCE) -> bool:
        """Whether all was delivered. Waits for as long as deliveries get through."""
        deadline = time.monotonic() + patience
        with self._change:
            while self._waiting and time.monotonic() < deadline:
                self._change.wait(0.1)
                if not self.error:
                    deadline = time.monotonic() + patience
            return not self._waiting

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Deliver what there is time for, and end between two deliveries."""
        with self._change:
            self._change.wait_for(lambda: not self._waiting or self.error, LAST_CALL)
            self._closed = True
            self._change.notify_all()
        self._thread.join(LAST_CALL)
        sys.setswitchinterval(self._switch_interval)
        if self._process:
            self._process.close()
        if self._tracker.database:
            checkpoint(self._tracker.database)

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
                with self._tracker.errors():
                    self._waiting[0](not failures)
            except Exception as error:
                failures, self.error = failures + 1, error
                continue
            with self._change:
                failures, self.error = 0, None
                self._waiting.popleft()
                self._change.notify_all()
