"""Several sweeps as one command, side by side, so that a cluster stays full."""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial

from study.config.schema import Config
from study.errors import EvaluationFailed
from study.evaluation.face_sets import face_sets_for
from study.execution.ray_session import worker_count
from study.execution.turns import take_turns
from study.search.record import StudyRecord
from study.search.store import find_study
from study.search.trial import Trial
from study.workflows import resuming
from study.workflows.plan import Plan
from study.workflows.shared import Shared
from study.workflows.sweep import NoWinner, Observer, sweep
from study.workspace import Workspace

MOST_AT_ONCE = 16
"""Each holds its shards and fits in memory, and on PostgreSQL up to three of its usual 100 connections."""


def plans_for(configs: list[Config]) -> list[Plan]:
    """For configs of one command, which then share their faces."""
    return list(map(Plan, configs, face_sets_for(configs)))


def sweep_all(
    plans: list[Plan],
    workspace: Workspace,
    observer: Observer,
    experiment_tags: Callable[[StudyRecord], dict[str, str]],
) -> dict[str, str]:
    """Run, resume or extend each study. Gives the reason, by name, of each that ended without a result.

    `plans` is emptied, so that the memory of each can be freed when its study ends.
    """
    for plan in plans:  # before any starts
        if (earlier := find_study(workspace, plan.config.name)) and earlier.counts["complete"]:
            resuming.revisions(plan, earlier)
    tally, failures = _Tally(observer, len(plans)), dict[str, str]()

    def run(plan: Plan, shared: Shared) -> None:
        name = plan.config.name
        try:
            sweep(plan, workspace, _Member(tally, name), experiment_tags, shared)
        except (NoWinner, EvaluationFailed) as error:
            failures[name] = str(error)
        tally.finish()

    def jobs(shared: Shared) -> Iterator[Callable[[], None]]:
        while plans:
            yield partial(run, plans.pop(0), shared)
            gc.collect()  # a finished sweep's arrays hang in cycles, which Python would leave for long

    with ExitStack() as stack:
        shared = Shared(stack, (plan.config for plan in plans))
        take_turns(jobs(shared), _at_once(plans[0].config))
    return failures


def _at_once(config: Config) -> int:
    if config.search.budget:  # it is wall time, which the others would use up
        return 1
    if config.compute.address == "inline":  # one computes while the last is being logged
        return 2
    if config.compute.address == "local":
        return min(worker_count(config.compute) + 1, MOST_AT_ONCE)
    return MOST_AT_ONCE


class _Tally:
    """Tells an observer of all the sweeps together."""

    def __init__(self, observer: Observer, studies: int) -> None:
        self._observer, self._studies = observer, studies
        self._finished, self._said = 0, set[str]()
        self.trials = dict[str, int]()

    def say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._observer.say(text)

    def finish(self) -> None:
        self._finished += 1
        self.show()

    def show(self) -> None:
        self._observer.advance_studies(self._finished, self._studies, sum(self.trials.values()))


class _Member(Observer):
    def __init__(self, tally: _Tally, name: str) -> None:
        self._tally, self._name = tally, name

    def say(self, text: str) -> None:
        self._tally.say_once(text)

    def resume(self, name: str, trials: int) -> None:
        self._tally.say_once("Resuming the studies that have trials")
        self._tally.trials[name] = trials

    def advance(self, done: int, total: int, best: Trial | None) -> None:
        self._tally.trials[self._name] = done
        self._tally.show()
