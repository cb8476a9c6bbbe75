"""Delivery to MLflow in the background, so that a slow or absent server never holds up a sweep."""

import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Self

from study.tracking.tracker import Tracker

PATIENCE = 15.0
"""Seconds that `wait` allows deliveries to keep failing."""
LAST_CALL = 1.5
"""Seconds that an interrupted command spends on deliveries."""

Delivery = Callable[[bool], object]
"""Told whether it is being tried for the first time."""


class Courier:
    """Runs deliveries in order, each until it succeeds."""

    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker
        self._waiting: deque[Delivery] = deque()
        self._change = threading.Condition()
        self._closed = False
        self.error: Exception | None = None
        """What the last attempt raised."""
        self._thread = threading.Thread(target=self._work, daemon=True, name="fsr-mlflow")
        self._thread.start()

    def send(self, delivery: Delivery) -> None:
        with self._change:
            self._waiting.append(delivery)
            self._change.notify_all()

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
