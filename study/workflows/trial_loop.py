"""Asking, evaluating and telling, with several trials in flight and one fixed order."""

import bisect
import math
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice

from study.components.base import origin_of
from study.config.axis import Params
from study.errors import EvaluationFailed, InputError
from study.evaluation.contenders import collect
from study.evaluation.evaluation import Evaluation
from study.evaluation.pipeline import Pipeline
from study.evaluation.spreading import Spreading
from study.execution.executor import Executor, Submission
from study.search.objective import TIME
from study.search.proposer import window
from study.search.trial import Trial
from study.tracking.records import measured
from study.workflows.fit_stopping import FitStopping
from study.workflows.plan import Plan

PRUNE_AFTER = 8
"""Complete trials that pruning waits for. It then ends trials that start below the median of their starts."""
QUICK = 0.15
"""Seconds of uncached work below which the next trial's shards share one task. No result depends on it."""
AHEAD = 8
"""Trials submitted for each local worker. More would only queue, and be lost if the command ends."""

Finished = tuple[Trial, bytes | None]
"""A trial and its picture."""


@dataclass
class PendingTrial:
    number: int
    params: Params
    prune_below: float | None = None
    started: datetime | None = None
    work: Submission | EvaluationFailed | None = None
    """None until it is submitted."""


class TrialLoop:
    """`limit` is the number of trials that the study will have: its budget, unless its space ends first."""

    def __init__(self, plan: Plan, pipeline: Pipeline, earlier: list[Trial]) -> None:
        self._plan, self._pipeline, self._options = plan, pipeline, plan.config.search
        self._proposer = plan.proposer()
        self._early_rates: list[float] = []
        self._is_quick = False
        self._stopping, self._spreading = FitStopping(plan, pipeline), Spreading(pipeline.probes)
        self._located = [plan.located(trial.params) for trial in earlier]
        wanted = max(self._options.trials - len(earlier), 0)
        left = self._proposer.untried((one for one in self._located if one is not None), wanted + 1)
        self.limit = len(earlier) + min(left, wanted)
        self.size = len(earlier) + left if left <= wanted else None
        """The number of trials that exhausts the space, if the budget reaches it."""

    def run(self, earlier: list[Trial], executor: Executor, deadline: float) -> Iterator[Finished]:
        """Each trial after the `earlier` ones, until the limit, or the first to end after `deadline`."""
        running: deque[PendingTrial | Trial] = deque()
        asked = 0
        while running or asked < self.limit:
            while asked < self.limit and len(running) < window(asked, self._options.concurrency):
                if asked < len(earlier):
                    if (located := self._located[asked]) is not None:
                        self._proposer.enter(asked, located)
                    self._stopping.ask(earlier[asked].params)
                    running.append(earlier[asked])
                elif (params := self._proposer.ask(asked)) is not None:
                    self._stopping.ask(params)
                    running.append(pending := PendingTrial(asked, params, self._prune_below()))
                    if len(running) <= self._ahead(executor):
                        self._submit(pending, executor, self._company(asked, running[0].number))
                else:
                    self.limit = asked
                asked += 1
            for waiting in islice(running, self._ahead(executor)):
                if isinstance(waiting, PendingTrial) and not waiting.started:
                    self._submit(waiting, executor, len(running))
            if not running:
                return
            oldest = running.popleft()
            if isinstance(oldest, Trial):
                self._tell(oldest)
                continue
            trial, sheet = self._collect(oldest, executor)
            self._tell(trial)
            yield trial, sheet
            if time.monotonic() > deadline:
                works = (one.work for one in running if isinstance(one, PendingTrial))
                executor.abandon([work for work in works if isinstance(work, Submission)])
                return

    def rerun(self, trials: list[Trial], executor: Executor) -> Iterator[Finished]:
        pending = [PendingTrial(trial.number, trial.params) for trial in trials]
        for one in pending:
            self._submit(one, executor, len(pending))
        return (self._collect(one, executor) for one in pending)

    def _ahead(self, executor: Executor) -> int:
        """How many of the trials that have been asked for are submitted. No result depends on it."""
        if executor.cores is None:
            return 1
        is_local = self._plan.config.compute.address == "local"
        return AHEAD * max(executor.cores, 1) if is_local else self.limit  # a cluster may grow

    def _company(self, number: int, oldest: int) -> int:
        """How many trials will be running once the window is full."""
        return min(window(number, self._options.concurrency), self.limit - oldest)

    def _prune_below(self) -> float | None:
        rates = self._early_rates
        return rates[(len(rates) - 1) // 2] if self._options.prune and len(rates) >= PRUNE_AFTER else None

    def _submit(self, pending: PendingTrial, executor: Executor, company: int) -> None:
        """`company` is the number of trials that share the cores, this one included."""
        pending.started = datetime.now()
        try:
            candidate = self._plan.feasible_candidate(pending.params)
        except InputError as error:
            reason, _, trace = str(error).partition("\n")
            pending.work = EvaluationFailed(reason)
            pending.work.trace = trace
            return
        if origin_of(candidate.method).code:
            executor.join()
        pieces = self._spreading.pieces(candidate, executor.cores, company)
        limited = self._stopping.limited(candidate)
        step = self._pipeline.evaluate(limited, prune_below=pending.prune_below, pieces=pieces)
        pending.work = executor.submit(step, whole=self._is_quick and pieces == 1)

    def _milliseconds(self, params: Params, evaluation: Evaluation) -> float:
        """A method that only makes the pictures is no part of recognising a probe."""
        is_filmed = self._plan.candidate(params).recognizer.train_on == "camera"
        stages = ("recognize",) if is_filmed else ("prepare", "reconstruct", "recognize")
        return 1000 * math.fsum(evaluation.seconds[stage] for stage in stages) / len(evaluation.ranks)

    def _collect(self, pending: PendingTrial, executor: Executor) -> Finished:
        number, params, started = pending.number, pending.params, pending.started
        assert started and pending.work
        try:
            if isinstance(pending.work, EvaluationFailed):
                raise pending.work
            evaluation = collect(executor, pending.work)
        except EvaluationFailed as failure:
            output, times = failure.printed + failure.trace or None, (started, datetime.now())
            return Trial(
                number, "failed", params, *times, {}, failure.reason, output=output, timeout=failure.timeout
            ), None
        metrics = measured(evaluation.score()) | evaluation.times | {"early_rate": evaluation.early_rate}
        metrics[TIME.name] = self._milliseconds(params, evaluation)
        reason = self._stopping.verdict(params, evaluation)
        if evaluation.is_pruned and not reason:
            reason = f"its rate on the first shards, {evaluation.early_rate:.1%}, was below the median"
        if not reason:
            self._spreading.note(self._plan.candidate(params), evaluation)
        trial = Trial(
            number,
            "pruned" if reason else "complete",
            params,
            started,
            datetime.now(),
            metrics,
            reason,
            value=None if reason else self._plan.objective.value(metrics),
            output=evaluation.printed or None,
            curves=evaluation.training.curves if evaluation.training else None,
        )
        return trial, evaluation.sheet

    def _tell(self, trial: Trial) -> None:
        self._proposer.tell(trial)
        self._stopping.tell(trial)
        if trial.state == "complete":
            bisect.insort(self._early_rates, trial.metrics["early_rate"])
            uncached = (
                trial.metrics[f"{stage}_seconds"] for stage in ("reconstruct", "recognize", "measure")
            )
            self._is_quick = sum(uncached) < QUICK
