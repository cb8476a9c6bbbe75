"""A Tracker in a process of its own. MLflow's writes cost as much Python as all the rest of a driver."""

import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from study.errors import Stopped
from study.tracking.sqlite_file import sync_at_checkpoints_only
from study.tracking.tracker import Tracker
from study.workspace import Workspace

_PACKAGE_ROOT = str(Path(__file__).parents[2])
_ENDED = "the process that logs to MLflow has ended"


class LoggerProcess:
    """Speaks to its own child over a pipe. The child ends the moment that the pipe closes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._is_closed = workspace, False
        # This package comes first and the current folder not at all: a user may have a `study.py`.
        others = [entry for entry in sys.path if Path(entry).resolve() != Path.cwd()]
        self._environment = os.environ | {"PYTHONPATH": os.pathsep.join([_PACKAGE_ROOT, *others])}
        self._child, self._one_call = self._start(), threading.Lock()

    def _start(self) -> Any:
        child: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self._environment,
            start_new_session=True,  # Ctrl-C is for the driver, which lets the last write finish
        )
        pickle.dump(self._workspace, child.stdin)
        return child

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """`function(tracker, *arguments)`; it must be importable by name."""
        with self._one_call:
            if self._is_closed:
                raise Stopped(_ENDED)
            if self._child.poll() is not None:
                self._child = self._start()
            pickle.dump((function, arguments), self._child.stdin)
            self._child.stdin.flush()
            try:
                result = pickle.load(self._child.stdout)
            except (EOFError, pickle.UnpicklingError):
                raise Stopped(_ENDED) from None
        if isinstance(result, Stopped):
            raise result
        return result

    def close(self) -> None:
        self._is_closed = True
        self._child.kill()
        self._child.wait()


def _serve() -> None:
    gc.set_threshold(20_000)  # MLflow loads a million objects, and none is garbage
    messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
    answers, sys.stdout = sys.stdout.buffer, sys.stderr

    def listen() -> None:
        try:
            while True:
                messages.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)  # at once: a late write could double a run that the next driver makes

    threading.Thread(target=listen, daemon=True).start()
    tracker = Tracker(messages.get())
    sync_at_checkpoints_only()
    while True:
        function, arguments = messages.get()
        try:
            with tracker.errors():
                result = function(tracker, *arguments)
        except Stopped as error:
            result = error
        pickle.dump(result, answers)
        answers.flush()


if __name__ == "__main__":
    _serve()
