"""A sweep's progress on stderr: a bar on a terminal, and an occasional line in a log."""

import math
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from study.workflows import progress

LINE_EVERY = 5.0


class ProgressBar(progress.Progress):
    def __init__(self) -> None:
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
        self._bar = Progress(
            *columns,
            console=self._console,
            transient=True,
            refresh_per_second=4,
            redirect_stdout=False,
            disable=not self._console.is_terminal,
        )
        self._task = self._bar.add_task("starting", visible=False)
        self._last_line = -math.inf

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def say(self, text: str) -> None:
        self._console.print(text)

    def show(self, done: int, total: int, text: str) -> None:
        self._bar.update(self._task, completed=done, total=total, description=text, visible=True)
        if self._bar.disable and (done == total or time.monotonic() > self._last_line + LINE_EVERY):
            self._last_line = time.monotonic()
            self.say(f"{done}/{total} {text}")
