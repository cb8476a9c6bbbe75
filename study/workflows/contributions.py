"""What each of a winner's choices is worth: the winner against itself with that one choice undone."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from study.config.axis import Params
from study.config.catalog import build_for
from study.config.parameter_name import ParameterName
from study.config.space import required_values
from study.evaluation.contenders import Contender, evaluate_all
from study.evaluation.evaluation import Evaluation
from study.evaluation.pipeline import Pipeline
from study.execution.executor import Executor
from study.metrics.description import RATE
from study.search.record import StudyRecord
from study.search.trial import Trial
from study.workflows.plan import Plan


def contributions(
    plan: Plan, record: StudyRecord, executor: Executor, own: Evaluation
) -> list[dict[str, Any]]:
    """Rows for `Scorecard.contributions`, the largest first. `own` is the winner on the test probes."""
    assert record.best
    undone = {key: (other, params) for key, other, params in _undone(plan, record, record.best)}
    contenders = {
        key: Contender(key, "", plan.candidate(params))
        for key, (_, params) in undone.items()
        if plan.is_feasible(params)
    }
    pipeline = Pipeline(plan.problem, plan.problem.test)
    evaluations, _ = evaluate_all(pipeline, executor, contenders, with_distances=True)
    rows = [
        {"key": key, "value": record.best.params[key], "instead_of": undone[key][0]}
        | asdict(own.against(other)[RATE])
        for key, other in evaluations.items()
    ]
    return sorted(rows, key=lambda row: -row["difference"])


def _undone(plan: Plan, record: StudyRecord, winner: Trial) -> Iterator[tuple[str, Any, Params]]:
    """A parameter goes back to its part's default, and a contestant gives way to the runner-up's best."""
    for key, value in winner.params.items():
        section, parameter, _ = ParameterName.parse(key)
        if parameter != "name":
            plain = required_values(plan.config, section, record.part(winner, section))
            default = build_for(plan.problem.setting, section, plain, plan.config.loader)[1][parameter]
            if default != value:
                yield key, default, winner.params | {key: default}
        elif rival := next((t for t in record.leaders(section) if t.params.get(key, value) != value), None):
            kept = {k: v for k, v in winner.params.items() if not k.startswith(f"{section}.")}
            taken = {k: v for k, v in rival.params.items() if k.startswith(f"{section}.")}
            yield key, rival.params[key], kept | taken
