"""Scoring a study's best trial on the test probes, beside its rivals and controls."""

from dataclasses import replace

from study.evaluation.assessment import Assessment, assess
from study.evaluation.contenders import Contender, controls_of, evaluate_all
from study.evaluation.pipeline import Pipeline
from study.evaluation.scorecard import OWN
from study.execution.executor import Executor
from study.search.record import StudyRecord
from study.tracking.tracker import RunRecord
from study.workflows.contributions import contributions
from study.workflows.plan import Plan
from study.workflows.study_runs import StudyRuns


def score_winner(
    plan: Plan, record: StudyRecord, validation: Pipeline, executor: Executor, runs: StudyRuns
) -> tuple[Assessment, list[RunRecord]]:
    """The assessment, and the runs to log: the controls', and last the winner's."""
    winner = record.best
    assert winner
    candidate = plan.candidate(winner.params)
    rivals, untuned = plan.rivals(record)
    others = rivals | controls_of(plan.problem, candidate)
    own = {OWN: Contender("winner", "", candidate)}
    validated, failures = evaluate_all(validation, executor, own | others)
    others = {name: other for name, other in others.items() if name in validated}
    assessment = assess(plan.problem, executor, own | others, validated)
    last = record.last_scorecard
    looked_at = [*last.earlier_winners, last.winner] if last else []
    card = replace(
        assessment.scorecard,
        notes=assessment.scorecard.notes + failures,
        validation={name: validated[name].score() for name in others},
        untuned=untuned,
        winner=winner.number,
        rival_trials={name: trial.number for name, trial in record.super_resolution_leaders.items()},
        earlier_winners=[number for number in looked_at if number is not None and number != winner.number],
    )
    if plan.config.search.ablate:
        card = replace(card, contributions=contributions(plan, record, executor, assessment.evaluations[OWN]))
    assessment = replace(assessment, scorecard=card)
    logged = [
        runs.control(winner, name, contender, validated[name], assessment)
        for name, contender in others.items()
        if name in assessment.evaluations and name != "start"  # which is trial 0
    ]
    return assessment, [*logged, runs.winner(replace(record, last_scorecard=card), assessment)]
