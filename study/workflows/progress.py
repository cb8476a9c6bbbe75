"""A sweep's progress in words, for a terminal or a notebook to show."""

import html
import math
import time
from abc import ABC, abstractmethod

from study.metrics.description import MetricDescription
from study.notebook import in_notebook
from study.results.phrases import counted
from study.results.search_findings import measure
from study.search.objective import Objective
from study.search.trial import Trial
from study.workflows.sweep import Observer

UPDATE_EVERY = 0.25


class Progress(Observer, ABC):
    _metric = Objective().metrics[0]

    def aim(self, metric: MetricDescription) -> None:
        self._metric = metric

    def advance(self, done: int, total: int, best: Trial | None) -> None:
        text = "no winner yet" if done else "starting"
        if best:
            text = f"best {measure(self._metric, best.metrics[self._metric.name])} (trial {best.number})"
        self.show(done, total, f"trials, {text}")

    def advance_studies(self, done: int, total: int, trials: int) -> None:
        self.show(done, total, f"studies, {counted(trials, 'trial')}")

    @abstractmethod
    def show(self, done: int, total: int, text: str) -> None:
        """`text` follows `done/total`."""


class NotebookProgress(Progress):
    """One output of the cell, which is updated in place. It needs no widgets."""

    def __init__(self) -> None:
        from IPython.display import DisplayHandle

        self._output, self._shown_at = DisplayHandle(), -math.inf

    def say(self, text: str) -> None:
        print(text)

    def show(self, done: int, total: int, text: str) -> None:
        if done < total and time.monotonic() < self._shown_at + UPDATE_EVERY:
            return
        line = f"{done}/{total} {text}"
        bar = f'<progress value="{done}" max="{total}"></progress> {html.escape(line)}'
        send = self._output.display if self._shown_at == -math.inf else self._output.update
        send({"text/plain": line, "text/html": bar}, raw=True)
        self._shown_at = time.monotonic()


def default_observer() -> Observer:
    """For the Python API, which is silent outside a notebook."""
    return NotebookProgress() if in_notebook() else Observer()
