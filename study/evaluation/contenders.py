"""Evaluating a candidate together with what it is compared with."""

from dataclasses import dataclass, replace

from study.errors import EvaluationFailed
from study.evaluation.controls import controls
from study.evaluation.evaluation import Evaluation
from study.evaluation.pipeline import STAGES, Pipeline, View
from study.evaluation.problem import Candidate, Problem
from study.evaluation.scorecard import OWN
from study.execution.executor import Executor, Submission

RIVALS = {
    "defaults": ("defaults", "the winner's method untuned, with the winner's recogniser"),
    "untuned": ("untuned", "the winner's method and recogniser, both untuned"),
    "start": ("trial 0", "where the search began"),
    "with_sr": ("the best with SR", "the best trial that recognises from a super-resolved face"),
    "without_sr": ("the best without SR", "the best trial that recognises without super-resolution"),
}
"""The label and meaning of what a sweep's winner is compared with, besides the controls."""


@dataclass(frozen=True)
class Contender:
    label: str
    meaning: str
    candidate: Candidate
    view: View = View.RECONSTRUCTED


def controls_of(problem: Problem, candidate: Candidate) -> dict[str, Contender]:
    return {
        name: Contender(control.label, control.meaning, control.derive(problem, candidate), control.view)
        for name, control in controls().items()
        if control.applies(problem)
    }


def collect(executor: Executor, submission: Submission) -> Evaluation:
    """Wait for an evaluation, and add what the executor knows of it."""
    done = executor.result(submission)
    return replace(
        done.value, seconds={stage: done.seconds.get(stage, 0.0) for stage in STAGES}, printed=done.printed
    )


def evaluate_all(
    pipeline: Pipeline,
    executor: Executor,
    contenders: dict[str, Contender],
    *,
    with_distances: bool = False,
    validated: dict[str, Evaluation] | None = None,
) -> tuple[dict[str, Evaluation], list[str]]:
    """Evaluations by name, and a note for each contender that failed. If OWN fails, this does.

    On a sweep's test probes, `validated` has each contender's evaluation on validation, for its thresholds.
    """
    scores = {name: evaluation.score() for name, evaluation in (validated or {}).items()}
    own = contenders.get(OWN)
    repeating = {
        name
        for name, other in contenders.items()
        if own
        and name != OWN
        and other.view is View.FILMED
        and other.candidate.config.recognizer == own.candidate.config.recognizer
    }
    started = {
        name: executor.submit(
            pipeline.evaluate(
                one.candidate, one.view, with_distances=with_distances, validated=scores.get(name)
            )
        )
        for name, one in contenders.items()
        if name not in repeating
    }
    evaluations, notes = dict[str, Evaluation](), []
    for name in contenders:
        try:
            if name in repeating:  # the candidate matches the camera's frames itself
                kept = {
                    metric.describe().name for metric in pipeline.problem.metrics if not metric.needs_truth
                }
                evaluations[name] = evaluations[OWN].keeping(kept)
            else:
                evaluations[name] = collect(executor, started[name])
        except EvaluationFailed as failure:
            if name == OWN:
                raise
            notes.append(f"The control {name} could not be scored: {failure.reason}")
    return evaluations, notes
