"""Timing functions and whole commands."""

import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

FSR = [sys.executable, "-m", "study"]


def median_seconds(jobs: list[Callable[[], object]], rounds: int) -> list[float]:
    """The jobs take turns, so that a drift in the machine's speed favours none."""
    seconds = np.empty((rounds, len(jobs)))
    with threadpool_limits(1):
        for turn, index in np.ndindex(seconds.shape):
            start = time.perf_counter()
            jobs[index]()
            seconds[turn, index] = time.perf_counter() - start
    return np.median(seconds, axis=0).tolist()


@dataclass(frozen=True)
class Timed:
    seconds: float
    output: str
    own_bytes: int
    """The command's peak resident memory."""
    child_bytes: int
    """That of its largest descendant, with the pages of Ray's shared store that it touched."""


def timed(*command: object, cwd: Path | None = None) -> Timed:
    """Run `command` to its end, looking at its memory twice a second."""
    own = child = 0
    with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, cwd=cwd)
        while True:
            with suppress(psutil.Error):
                own = max(own, process.memory_info().rss)
                child = max([child, *(one.memory_info().rss for one in process.children(recursive=True))])
            with suppress(psutil.TimeoutExpired, subprocess.TimeoutExpired):
                code = process.wait(0.5)
                break
        seconds = time.perf_counter() - start
        output.seek(0), errors.seek(0)
        if code:
            raise RuntimeError(f"{command} failed:\n{errors.read()[-3000:]}")
        return Timed(seconds, output.read(), own, child)
