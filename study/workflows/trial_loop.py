"""Asking, evaluating and telling, with several trials in flight and one fixed order."""

import bisect
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from study.errors import EvaluationFailed, InputError
from study.evaluation.outcome import Outcome
from study.evaluation.pipeline import Pipeline
from study.execution.steps import Executor, fused
from study.search.proposer import Proposer
from study.search.trial import Trial
from study.tracking.records import measured
from study.workflows.plan import Plan

PRUNE_AFTER = 8
"""Complete trials that pruning waits for. It then ends trials that start below the median of their starts."""
QUICK = 0.15
"""Seconds of work below which the next trial's shards share one task. No result depends on it."""


@dataclass(frozen=True)
class PendingTrial:
    number: int
    params: dict[str, Any]
    started: datetime
    handle: Any = None
    refusal: str | None = None


class TrialLoop:
    def __init__(self, plan: Plan, earlier: list[Trial]) -> None:
        self._plan, self._earlier, self._options = plan, earlier, plan.config.search
        self._proposer = Proposer(plan.axes, self._options, plan.config.seed, plan.starts, plan.is_feasible)
        self._early_rates: list[float] = []
        self._is_quick = False
        self.limit = self._proposer.limit

    def run(
        self, pipeline: Pipeline, executor: Executor, deadline: float
    ) -> Iterator[tuple[Trial, bytes | None]]:
        """Each new trial with its picture, until the limit, or the first to end after `deadline`."""
        window: deque[PendingTrial | Trial] = deque()
        asked = 0
        while window or asked < self.limit:
            while asked < self.limit and len(window) < self._options.concurrency:
                window.append(self._submit(asked, pipeline, executor))
                asked += 1
            oldest = window.popleft()
            if isinstance(oldest, Trial):
                self._tell(oldest)
                continue
            trial, sheet = _collect(oldest, executor)
            self._tell(trial)
            yield trial, sheet
            if time.monotonic() > deadline:
                executor.abandon()
                return

    def _submit(self, number: int, pipeline: Pipeline, executor: Executor) -> PendingTrial | Trial:
        if number < len(self._earlier):
            self._proposer.ask(number, self._earlier[number].params)
            return self._earlier[number]
        params, started = self._proposer.ask(number), datetime.now()
        try:
            candidate = self._plan.feasible_candidate(params)
        except InputError as error:
            return PendingTrial(number, params, started, refusal=str(error))
        rates = self._early_rates
        threshold = (
            rates[(len(rates) - 1) // 2] if self._options.prune and len(rates) >= PRUNE_AFTER else None
        )
        step = pipeline.score(candidate, prune_below=threshold)
        return PendingTrial(number, params, started, executor.submit(fused(step) if self._is_quick else step))

    def _tell(self, trial: Trial) -> None:
        self._proposer.tell(trial)
        if trial.state == "complete":
            bisect.insort(self._early_rates, trial.metrics["early_rate"])
            self._is_quick = sum(v for k, v in trial.metrics.items() if k.endswith("_seconds")) < QUICK


def _collect(flight: PendingTrial, executor: Executor) -> tuple[Trial, bytes | None]:
    try:
        if flight.refusal:
            raise EvaluationFailed(flight.refusal)
        outcome: Outcome = executor.result(flight.handle)
    except EvaluationFailed as failure:
        return Trial(
            flight.number, "failed", flight.params, flight.started, datetime.now(), reason=str(failure)
        ), None
    times = flight.started, datetime.now()
    metrics = measured(outcome.score) | {
        f"{stage}_seconds": spent for stage, spent in outcome.seconds.items()
    }
    metrics |= {"early_rate": outcome.early_rate, "seconds": (times[1] - times[0]).total_seconds()}
    if outcome.pruned:
        reason = f"its rate on the first shards, {outcome.early_rate:.1%}, was below the median"
        return Trial(flight.number, "pruned", flight.params, *times, metrics, reason), outcome.sheet
    return Trial(flight.number, "complete", flight.params, *times, metrics), outcome.sheet
