"""Calling a step's function the same way everywhere: one BLAS thread, a time limit, one kind of failure."""

import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from study.errors import EvaluationFailed, redact

_thread_pools = cache(ThreadpoolController)


class _TimeUp(BaseException):
    """No Exception, so that a method's own error handling does not swallow it."""


def call_guarded(function: Callable[..., Any], timeout: float, *arguments: Any) -> Any:
    try:
        # Threads change the order of BLAS's sums, and with it the last bits.
        with _thread_pools().limit(limits=1), _time_limit(timeout):
            return function(*arguments)
    except _TimeUp:
        raise EvaluationFailed(f"timed out: a step ran past search.timeout ({timeout:g} s)") from None
    except EvaluationFailed:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise EvaluationFailed(redact(f"{type(error).__name__}: {error!s:.1000} ({place})")) from error


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def ring(*_: Any) -> None:
        raise _TimeUp

    previous = signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
