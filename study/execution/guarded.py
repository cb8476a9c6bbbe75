"""Calling a step's function the same way everywhere: one BLAS thread, a time limit, one kind of failure."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from study.components.failures import as_failure
from study.errors import EvaluationFailed

_thread_pools = cache(ThreadpoolController)


class _TimeUp(BaseException):
    """No Exception, so that a method's own error handling does not swallow it."""


def call_guarded(function: Callable[..., Any], timeout: float, *arguments: Any) -> Any:
    try:
        # Threads change the order of BLAS's sums, and with it the last bits.
        with _thread_pools().limit(limits=1), _time_limit(timeout):
            return function(*arguments)
    except _TimeUp as error:
        failure = EvaluationFailed(
            f"timed out: a step ran past search.timeout ({timeout:g} s)", timeout=timeout
        )
        failure.trace = as_failure(error).trace
        raise failure from None
    except EvaluationFailed:
        raise
    except (Exception, SystemExit) as error:
        raise as_failure(error) from error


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
