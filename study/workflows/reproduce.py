"""Computing a logged run again, without caches. Data and numbers decide; code and versions explain."""

from dataclasses import dataclass

from study.errors import InputError
from study.evaluation.contenders import Contender, controls_of, evaluate_all
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.evaluation.provenance import SPLIT_CAUSE, Provenance
from study.evaluation.scorecard import OWN
from study.execution.choice import executor_for
from study.execution.executor import Executor
from study.metrics.description import RATE, disagreements
from study.tracking.records import measured, recorded_provenance
from study.workflows.recorded import Recorded


@dataclass(frozen=True)
class Reproduction:
    """Given by `study.reproduce`."""

    run_id: str
    metrics: dict[str, tuple[float, float]]
    """Recorded and recomputed, by name."""
    differences: dict[str, list[str]]
    """Under `data` and `metrics`; empty on a match."""
    notes: dict[str, list[str]]
    """What else has changed, under `code`, `files` and `versions`. It decides nothing."""
    causes: list[str]
    """Why the metrics may differ, if they do."""

    @property
    def match(self) -> bool:
        return not self.differences


def reproduce(recorded: Recorded) -> Reproduction:
    problem = Problem(recorded.config, tuning=recorded.tuning)
    with executor_for(recorded.config, None, brief=problem.is_brief) as executor:
        return compare_with_record(recorded, problem, executor)


def recorded_contender(recorded: Recorded, problem: Problem) -> Contender:
    """What the run scored: its config's candidate, or a control that derives from it."""
    candidate = problem.candidate()
    return controls_of(problem, candidate).get(
        recorded.tags.get("fsr.control", ""), Contender("", "", candidate)
    )


def data_differences(recorded: Recorded, problem: Problem) -> list[str]:
    found = {"checksum": ("fsr.data", problem.sets.checksum), "split": ("fsr.split", problem.splits.digest)}
    return [
        f"{what}: {recorded.tags[tag]:.12} → {now:.12}"
        for what, (tag, now) in found.items()
        if recorded.tags[tag] != now
    ]


def compare_with_record(recorded: Recorded, problem: Problem, executor: Executor) -> Reproduction:
    scopes = {"validation_": "validation", "test_": "test", "": "test"}
    scopes = {prefix: probes for prefix, probes in scopes.items() if prefix + RATE in recorded.metrics}
    if not scopes:
        reason = recorded.tags.get("fsr.reason", "it holds no rate")
        raise InputError(f"the run {recorded.run_id} has no score to reproduce: {reason}")
    own = recorded_contender(recorded, problem)
    others = {
        name: one
        for name, one in controls_of(problem, own.candidate).items()
        if f"{name}.{RATE}" in recorded.metrics
    }
    descriptions = [metric.describe() for metric in problem.metrics]
    metrics, wrong = dict[str, tuple[float, float]](), []
    evaluations = None
    for scope, probes in scopes.items():  # validation comes first, and sets the thresholds for test
        pipeline = Pipeline(problem, getattr(problem, probes))
        evaluations, failures = evaluate_all(
            pipeline, executor, {OWN: own} | others, with_distances=probes == "test", validated=evaluations
        )
        wrong += failures
        for name, evaluation in evaluations.items():
            prefix = scope if name == OWN else f"{name}."
            before = {
                m.name: recorded.metrics[prefix + m.name]
                for m in descriptions
                if prefix + m.name in recorded.metrics
            }
            now = measured(evaluation.score())
            metrics |= {prefix + key: (value, now[key]) for key, value in before.items() if key in now}
            lines = disagreements(descriptions, before, now, len(evaluation.ranks))
            wrong += [prefix + line for line in lines]
    found = {"data": data_differences(recorded, problem), "metrics": wrong}
    then, today = recorded_provenance(recorded.tags), Provenance.of(problem.config.loader)
    causes = then.causes(today) if wrong and not found["data"] else []
    if len(found["data"]) == 1 and found["data"][0].startswith("split"):
        causes = [SPLIT_CAUSE]
    differences = {kind: lines for kind, lines in found.items() if lines}
    return Reproduction(recorded.run_id, metrics, differences, then.changes(today), causes)
