"""Computing a logged run again, without caches, and naming what differs."""

import json
import math
from dataclasses import dataclass

from study.errors import InputError
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Candidate, Problem
from study.execution.choice import executor_for
from study.execution.steps import Step
from study.tracking.records import measured, provenance
from study.workflows.recorded import Recorded

TOLERANCE = 1e-4
"""For means of float32 values, whose last bits vary between processors. Rates must be equal."""
_TRACES = {
    "fsr.data": ("data", "checksum"),
    "fsr.split": ("data", "split"),
    "fsr.code": ("code", "fsr's source"),
    "fsr.method_code": ("code", "the method's source"),
}


@dataclass(frozen=True)
class Reproduction:
    run_id: str
    metrics: dict[str, tuple[float, float]]
    """Recorded and recomputed, by name."""
    differences: dict[str, list[str]]
    """Under `data`, `code`, `versions` and `metrics`; empty on a match."""

    @property
    def match(self) -> bool:
        return not self.differences


def reproduce(recorded: Recorded) -> Reproduction:
    problem = Problem(recorded.config, tuning=recorded.tuning)
    candidate = problem.candidate()
    steps = _steps(recorded, problem, candidate)
    if not steps:
        raise InputError(
            f"the run {recorded.run_id} has no score to reproduce: {recorded.tags.get('fsr.reason')}"
        )
    with executor_for(recorded.config, None, brief=problem.is_brief) as executor:
        outcomes = executor.compute(list(steps.values()))
    metrics = {
        name: (recorded.metrics[name], value)
        for prefix, outcome in zip(steps, outcomes, strict=True)
        for name, value in measured(outcome.score, prefix).items()
        if name in recorded.metrics
    }
    found = _changed_traces(recorded.tags, provenance(problem, candidate))
    for name, (before, now) in metrics.items():
        if not math.isclose(before, now, abs_tol=1e-12 if name.endswith(("rate", "rank5")) else TOLERANCE):
            found.append(("metrics", f"{name}: {before:.6g} → {now:.6g}"))
    return Reproduction(
        recorded.run_id, metrics, {k: [text for kind, text in found if kind == k] for k, _ in found}
    )


def _steps(recorded: Recorded, problem: Problem, candidate: Candidate) -> dict[str, Step]:
    """By the prefix of the metrics that each gives."""
    steps = {}
    for prefix, probes in {"validation_": "validation", "test_": "test", "": "test"}.items():
        if f"{prefix}rate" in recorded.metrics:
            pipeline = Pipeline(problem, getattr(problem, probes))
            controls = pipeline.controls(candidate)
            steps[prefix] = controls.get(recorded.tags.get("fsr.control", "")) or pipeline.score(candidate)
            steps |= {f"{name}.": step for name, step in controls.items() if not recorded.tuning}
    return steps


def _changed_traces(before: dict[str, str], now: dict[str, str]) -> list[tuple[str, str]]:
    found = [
        (kind, f"{what}: {before.get(tag, 'none'):.12} → {now.get(tag, 'none'):.12}")
        for tag, (kind, what) in _TRACES.items()
        if before.get(tag) != now.get(tag)
    ]
    old, new = (json.loads(tags["fsr.versions"]) for tags in (before, now))
    return found + [
        ("versions", f"{name}: {old[name]} → {new[name]}") for name in old if new.get(name) != old[name]
    ]
