"""Asking, evaluating and telling, with several trials in flight and one fixed order."""

import bisect
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from study.errors import EvaluationFailed, InputError
from study.evaluation.contenders import collect
from study.evaluation.pipeline import Pipeline
from study.execution.executor import Executor, Submission
from study.search.proposer import Proposer
from study.search.trial import Trial
from study.tracking.records import measured
from study.workflows.plan import Params, Plan

PRUNE_AFTER = 8
"""Complete trials that pruning waits for. It then ends trials that start below the median of their starts."""
QUICK = 0.15
"""Seconds of uncached work below which the next trial's shards share one task. No result depends on it."""

Finished = tuple[Trial, bytes | None]
"""A trial and its picture."""


@dataclass(frozen=True)
class PendingTrial:
    number: int
    params: Params
    started: datetime
    work: Submission | EvaluationFailed


class TrialLoop:
    def __init__(self, plan: Plan, pipeline: Pipeline) -> None:
        self._plan, self._pipeline, self._options = plan, pipeline, plan.config.search
        self._proposer = Proposer(
            plan.axes, self._options, plan.objective, plan.config.seed, plan.starts, plan.is_feasible
        )
        self._early_rates: list[float] = []
        self._is_quick = False
        self.limit = self._proposer.limit

    def run(self, earlier: list[Trial], executor: Executor, deadline: float) -> Iterator[Finished]:
        """Each trial after the `earlier` ones, until the limit, or the first to end after `deadline`."""
        window: deque[PendingTrial | Trial] = deque()
        asked = 0
        while window or asked < self.limit:
            while asked < self.limit and len(window) < self._options.concurrency:
                if asked < len(earlier):
                    self._proposer.ask(asked, earlier[asked].params)
                    window.append(earlier[asked])
                else:
                    window.append(self._submit(asked, self._proposer.ask(asked), executor))
                asked += 1
            oldest = window.popleft()
            if isinstance(oldest, Trial):
                self._tell(oldest)
                continue
            trial, sheet = self._collect(oldest, executor)
            self._tell(trial)
            yield trial, sheet
            if time.monotonic() > deadline:
                pending = (one.work for one in window if isinstance(one, PendingTrial))
                executor.abandon([work for work in pending if isinstance(work, Submission)])
                return

    def rerun(self, trials: list[Trial], executor: Executor) -> Iterator[Finished]:
        pending = [self._submit(trial.number, trial.params, executor) for trial in trials]
        return (self._collect(one, executor) for one in pending)

    def _submit(self, number: int, params: Params, executor: Executor) -> PendingTrial:
        started = datetime.now()
        try:
            candidate = self._plan.feasible_candidate(params)
        except InputError as error:
            reason, _, trace = str(error).partition("\n")
            (failure := EvaluationFailed(reason)).trace = trace
            return PendingTrial(number, params, started, failure)
        rates = self._early_rates
        threshold = (
            rates[(len(rates) - 1) // 2] if self._options.prune and len(rates) >= PRUNE_AFTER else None
        )
        step = self._pipeline.evaluate(candidate, prune_below=threshold)
        return PendingTrial(number, params, started, executor.submit(step, whole=self._is_quick))

    def _collect(self, pending: PendingTrial, executor: Executor) -> Finished:
        number, params, started = pending.number, pending.params, pending.started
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
        times, output = (started, datetime.now()), evaluation.printed or None
        if evaluation.is_pruned:
            reason = f"its rate on the first shards, {evaluation.early_rate:.1%}, was below the median"
            return Trial(number, "pruned", params, *times, metrics, reason, output=output), evaluation.sheet
        value = self._plan.objective.value(metrics)
        return Trial(
            number, "complete", params, *times, metrics, value=value, output=output
        ), evaluation.sheet

    def _tell(self, trial: Trial) -> None:
        self._proposer.tell(trial)
        if trial.state == "complete":
            bisect.insort(self._early_rates, trial.metrics["early_rate"])
            uncached = (
                trial.metrics[f"{stage}_seconds"] for stage in ("reconstruct", "recognize", "measure")
            )
            self._is_quick = sum(uncached) < QUICK
