"""Scoring a final candidate beside its controls, down to each probe."""

from dataclasses import asdict, dataclass

import numpy as np

from study.evaluation.contenders import Contender, evaluate_all
from study.evaluation.controls import controls
from study.evaluation.distances import distances_file
from study.evaluation.evaluation import Evaluation
from study.evaluation.mistakes import draw_mistakes, worst_mistakes
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.evaluation.scorecard import OWN, Scorecard
from study.execution.executor import Executor
from study.methods.base import Method


@dataclass(frozen=True)
class Assessment:
    scorecard: Scorecard
    evaluations: dict[str, Evaluation]
    problem: Problem
    mistakes: bytes | None
    """A picture of the worst."""

    def distances(self, *names: str) -> bytes:
        """The file of these contenders' distances, by default of all."""
        order = self.problem.test.order
        found = {name: self.evaluations[name].distances for name in names or self.evaluations}
        tables = {name: table[order] for name, table in found.items() if table is not None}
        return distances_file(self.scorecard.people, tables)


def assess(problem: Problem, executor: Executor, contenders: dict[str, Contender]) -> Assessment:
    """Score the contenders on the problem's test probes. The first is OWN."""
    pipeline, order, candidate = (
        Pipeline(problem, problem.test),
        problem.test.order,
        contenders[OWN].candidate,
    )
    evaluations, failures = evaluate_all(pipeline, executor, contenders, with_distances=True)
    own = evaluations[OWN]
    scores = {name: one.score(all_intervals=True) for name, one in evaluations.items()}
    worst = worst_mistakes(own, problem.test)
    scorecard = Scorecard(
        config=candidate.config.dump(),
        people=list(problem.people),
        notes=problem.notes + failures,
        warnings=problem.splits.warnings,
        metrics=list(own.metrics),
        contenders={
            name: {"label": contenders[name].label, "meaning": contenders[name].meaning} for name in scores
        },
        scores=scores | {name: dict.fromkeys(scores[OWN]) for name in controls() if name not in scores},
        differences={
            name: {metric: asdict(found) for metric, found in own.against(other).items()}
            for name, other in evaluations.items()
            if name != OWN
        },
        probes=_columns(problem, own),
        ranks={name: one.ranks[order].tolist() for name, one in evaluations.items()},
        mistakes=np.argsort(order)[worst].tolist(),
        learns_prior=type(candidate.method).fit is not Method.fit,
    )
    picture = draw_mistakes(pipeline, executor, candidate, own, worst) if len(worst) else None
    return Assessment(scorecard, evaluations, problem, picture)


def _columns(problem: Problem, own: Evaluation) -> dict[str, list]:
    probes, order = problem.test, problem.test.order
    columns: dict[str, list] = {
        "source": [probes.faces.sources[sample] for sample in probes.samples[order]],
        "person": [problem.people[label] for label in probes.labels[order]],
        "condition": [probes.faces.conditions[sample] for sample in probes.samples[order]],
        "repeat": probes.split_numbers[order].tolist(),
        "predicted": [problem.people[label] for label in own.predicted[order]],
    }
    measured = (metric.name for metric in own.metrics if metric.name in own.values and not metric.is_share)
    return columns | {name: [float(f"{value:.7g}") for value in own.values[name][order]] for name in measured}
