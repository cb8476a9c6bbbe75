"""Running several jobs side by side in one thread: each goes on until it must wait for work done elsewhere.

The jobs are greenlets, so they need no locks, and signals and time limits reach them as they reach one job.
"""

import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice

from greenlet import getcurrent, greenlet

PAUSE = 0.005
"""Seconds between two looks at jobs that all wait."""


class _Job(greenlet):
    pass


def current_job() -> object:
    """What tells the running job from the others."""
    return getcurrent()


def give_way(until: Callable[[], object]) -> None:
    """In a job of `take_turns`, let the others run until the condition holds. Elsewhere, return at once."""
    job = getcurrent()
    if isinstance(job, _Job) and job.parent and not until():
        job.parent.switch(until)


def take_turns(jobs: Iterable[Callable[[], None]], most: int) -> None:
    """Run the jobs in order, up to `most` at a time. If one raises, the others are unwound first."""
    queued, waiting = iter(jobs), dict[_Job, Callable[[], object]]()
    try:
        while True:
            waiting |= {_Job(job): lambda: True for job in islice(queued, most - len(waiting))}
            if not waiting:
                return
            if not (ready := [job for job, condition in waiting.items() if condition()]):
                time.sleep(PAUSE)
            for job in ready:
                waiting[job] = job.switch()
                if job.dead:
                    del waiting[job]
    finally:
        for job in waiting:
            while not job.dead:
                with suppress(Exception):  # the first error is the one to tell
                    job.throw()
