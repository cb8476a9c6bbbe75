"""With `search.prune`: ending a training whose held-out loss is above the median of the fits before it.

A fit's limits are fixed when the first trial that needs it is asked for, from the trials told by then.
Both happen in one fixed order, so the same fits stop at the same epoch whatever the timing.
"""

import math
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from statistics import median_high
from typing import Any

from study.components.base import identity
from study.errors import InputError
from study.evaluation.evaluation import Evaluation
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Candidate
from study.evaluation.stages.training import HELD_OUT_LOSS, Limits
from study.methods.trained import TrainedMethod
from study.search.trial import Trial
from study.workflows.plan import Plan

STOP_AFTER = 4
"""Fits of a method that stopping waits for."""
WARM_UP = 0.25
"""The share of its epochs that every fit runs."""


class FitStopping:
    def __init__(self, plan: Plan, pipeline: Pipeline) -> None:
        self._plan, self._pipeline = plan, pipeline
        self._limits: dict[str, Limits] = {}
        self._losses: defaultdict[tuple[type, float], dict[str, list[float]]] = defaultdict(dict)
        """Each fit's curve, among those of one method on the same held-out faces."""

    def ask(self, params: dict[str, Any]) -> None:
        """Call for every trial in order, also for those of earlier commands."""
        if method := self._method(params):
            self._limits.setdefault(_fit_of(method), self._medians(method))

    def tell(self, trial: Trial) -> None:
        if trial.curves and (method := self._method(trial.params)):
            self._losses[type(method), method.held_out][_fit_of(method)] = trial.curves[HELD_OUT_LOSS]

    def limited(self, candidate: Candidate) -> Candidate:
        if not isinstance(candidate.method, TrainedMethod):
            return candidate
        return replace(candidate, limits=self._limits.get(_fit_of(candidate.method), ()))

    def verdict(self, params: dict[str, Any], evaluation: Evaluation) -> str | None:
        """Why the trial's fit was stopped. If it was not, it is kept for scoring the winner."""
        method, report = self._method(params), evaluation.training
        if not (method and report):
            return None
        if report.is_stopped:
            losses = report.curves[HELD_OUT_LOSS]
            return f"its held-out loss after epoch {len(losses)}, {min(losses):.4g}, was above the median"
        for split in self._pipeline.probes.splits:
            self._pipeline.fitting.note_unstopped(method, split, self._limits.get(_fit_of(method), ()))
        return None

    def _method(self, params: dict[str, Any]) -> TrainedMethod | None:
        with suppress(InputError):  # such a trial fails
            if self._plan.config.search.prune:
                method = self._plan.candidate(params).method
                return method if isinstance(method, TrainedMethod) else None
        return None

    def _medians(self, method: TrainedMethod) -> Limits:
        """Of each earlier fit's best loss by each epoch but the last. A shorter fit counts with its best."""
        curves = self._losses[type(method), method.held_out].values()
        if len(curves) < STOP_AFTER:
            return ()
        return tuple(
            median_high(min(curve[:epoch]) for curve in curves)
            if epoch >= WARM_UP * method.epochs
            else math.inf
            for epoch in range(1, method.epochs)
        )


def _fit_of(method: TrainedMethod) -> str:
    return identity(method.at("fit"))
