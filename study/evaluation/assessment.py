"""Scoring a final candidate beside its controls, down to each probe."""

import hashlib
import json
from dataclasses import asdict, dataclass

import numpy as np

from study.evaluation.contenders import Contender, evaluate_all
from study.evaluation.controls import controls
from study.evaluation.distances import MAX_DISTANCES, NOT_KEPT, distances_file
from study.evaluation.evaluation import Evaluation
from study.evaluation.mistakes import draw_mistakes, worst_mistakes
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.evaluation.scorecard import OWN, Scorecard
from study.evaluation.shards import ProbeSet
from study.execution.executor import Executor
from study.methods.base import Method
from study.metrics.description import OPEN_SET_RATE, threshold_of


@dataclass(frozen=True)
class Assessment:
    scorecard: Scorecard
    evaluations: dict[str, Evaluation]
    problem: Problem
    mistakes: bytes | None
    """A picture of the worst."""

    def distances(self, *names: str) -> bytes:
        """The file of these contenders' distances, by default of all."""
        rows, tables = _rows(self.problem.test), {}
        for name in names or self.evaluations:
            if (table := self.evaluations[name].distances) is not None:
                tables[name] = table[rows]
        return distances_file(self.scorecard.people, tables)


def assess(
    problem: Problem,
    executor: Executor,
    contenders: dict[str, Contender],
    validated: dict[str, Evaluation] | None = None,
) -> Assessment:
    """Score the contenders on the problem's test probes. The first is OWN.

    After a search, `validated` has their evaluations on validation, where the thresholds were set.
    """
    pipeline, candidate = Pipeline(problem, problem.test), contenders[OWN].candidate
    order, can_keep = problem.test.order, len(_rows(problem.test)) * len(problem.people) <= MAX_DISTANCES
    evaluations, failures = evaluate_all(
        pipeline, executor, contenders, with_distances=can_keep, validated=validated
    )
    own = evaluations[OWN]
    scores = {name: one.score(all_intervals=True) for name, one in evaluations.items()}
    worst = worst_mistakes(own, problem.test)
    scorecard = Scorecard(
        config=candidate.config.dump(),
        people=list(problem.people),
        notes=problem.notes + failures + ([] if can_keep else [NOT_KEPT]),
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
        probes_digest=_probes_digest(problem.test),
        ranks={name: one.ranks[order].tolist() for name, one in evaluations.items()},
        mistakes=np.argsort(order)[worst].tolist(),
        learns_prior=type(candidate.method).fit is not Method.fit,
        impostors=_impostor_columns(problem, own),
        accepted=_accepted(own, problem.test),
        curves={name: one.overall.curves for name, one in evaluations.items()},
        threshold_basis=_basis(problem.validation if validated else problem.test, len(problem.people)),
    )
    picture = draw_mistakes(pipeline, executor, candidate, own, worst) if len(worst) else None
    return Assessment(scorecard, evaluations, problem, picture)


def _rows(probes: ProbeSet) -> np.ndarray:
    """An evaluation's rows in the order of `Scorecard.probe_rows`."""
    return np.concatenate([probes.order, len(probes.samples) + probes.impostor_order])


def _accepted(own: Evaluation, probes: ProbeSet) -> list[bool]:
    threshold = own.overall.figures[threshold_of(OPEN_SET_RATE)]
    return [] if threshold is None else (own.nearest[_rows(probes)] < threshold).tolist()


def _basis(probes: ProbeSet, enrolled: int) -> dict[str, int]:
    """An image that is met in several splits counts once."""
    images, impostors = len(np.unique(probes.samples)), np.unique(probes.impostors)
    return {
        "pairs": images * (enrolled - 1) + len(impostors) * enrolled,
        "impostors": len(np.unique(probes.faces.labels[impostors])),
        "impostor_probes": len(impostors),
    }


def _described(
    problem: Problem, samples: np.ndarray, repeats: np.ndarray, predicted: np.ndarray
) -> dict[str, list]:
    faces = problem.test.faces
    return {
        "source": [faces.sources[sample] for sample in samples],
        "person": [faces.people[label] for label in faces.labels[samples]],
        "condition": [faces.conditions[sample] for sample in samples],
        "repeat": repeats.tolist(),
        "predicted": [problem.people[label] for label in predicted],
    }


def _impostor_columns(problem: Problem, own: Evaluation) -> dict[str, list]:
    probes, order = problem.test, problem.test.impostor_order
    if not len(order):
        return {}
    nearest = own.predicted[len(probes.samples) + order]
    return _described(problem, probes.impostors[order], probes.impostor_split_numbers[order], nearest)


def _probes_digest(probes: ProbeSet) -> str:
    order = probes.order
    people = np.unique(probes.labels[order], return_inverse=True)[1]
    images = [probes.faces.fingerprints[sample] for sample in probes.samples[order]]
    listing = [images, people.tolist(), probes.split_numbers[order].tolist()]
    return hashlib.sha256(json.dumps(listing).encode()).hexdigest()


def _columns(problem: Problem, own: Evaluation) -> dict[str, list]:
    probes, order = problem.test, problem.test.order
    columns = _described(problem, probes.samples[order], probes.split_numbers[order], own.predicted[order])
    measured = (metric.name for metric in own.metrics if metric.name in own.values and not metric.is_share)
    return columns | {name: [float(f"{value:.7g}") for value in own.values[name][order]] for name in measured}
