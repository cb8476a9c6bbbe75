"""Scoring a final candidate beside its controls, down to each probe."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from study.config.yaml_text import render
from study.evaluation.outcome import Outcome
from study.evaluation.pipeline import Pipeline
from study.evaluation.probe_set import SHOWN
from study.evaluation.problem import Candidate, Problem
from study.evaluation.sheet import draw_sheet
from study.evaluation.stages import eight_bits
from study.evaluation.statistics import compare
from study.execution.steps import Executor
from study.tables import as_csv
from study.tracking.records import source_files

CONFIG_YAML, PROBES_FILE, MISTAKES_FILE, SHEET_FILE = "config.yaml", "probes.csv", "mistakes.png", "test.png"


@dataclass(frozen=True)
class Verdict:
    result: dict[str, Any]
    """Plain values:

    - `config`: the candidate's, complete; `people`: the enrolled; `notes`: what was left out
    - `scores`: by contender, `method` first; `comparisons`: `method` minus each of the others
    - `probes`: columns `source`, `person`, `condition`, `repeat`, `predicted`, `margin` and the image metrics
    - `ranks`: by contender, each probe's rank; `mistakes`: the probes in MISTAKES_FILE, from the left
    """
    sheet: bytes | None
    files: dict[str, bytes]


def judge(problem: Problem, executor: Executor, candidate: Candidate, **rivals: Candidate) -> Verdict:
    """Score `candidate`, its `rivals` and its controls on the problem's test probes."""
    probes = problem.test
    pipeline = Pipeline(problem, probes)
    steps = {name: pipeline.score(contender) for name, contender in {"method": candidate, **rivals}.items()}
    steps |= pipeline.controls(candidate, steps["method"])
    outcomes: dict[str, Outcome] = dict(zip(steps, executor.compute(list(steps.values())), strict=True))
    own, faces = outcomes["method"], problem.probe_faces
    order = np.lexsort((probes.samples, probes.fold_numbers))
    comparisons = {
        name: compare(own.correct, other.correct, probes.labels) for name, other in outcomes.items()
    }
    columns = {
        "source": [faces.sources[sample] for sample in probes.samples[order]],
        "person": [problem.people[label] for label in probes.labels[order]],
        "condition": [faces.conditions[sample] for sample in probes.samples[order]],
        "repeat": probes.fold_numbers[order].tolist(),
        "predicted": [problem.people[label] for label in own.probes["predicted"][order]],
    }
    measures = {name: values for name, values in own.probes.items() if values.dtype.kind == "f"}
    columns |= {name: values[order].astype(float).round(5).tolist() for name, values in measures.items()}
    ranks = {name: outcome.probes["rank"][order].tolist() for name, outcome in outcomes.items()}
    worst = _worst_mistakes(own, probes.fold_numbers)
    scores = {name: outcome.score for name, outcome in outcomes.items()}
    result = {
        "config": candidate.config.dump(),
        "people": list(problem.people),
        "notes": problem.notes,
        "scores": scores | {"high_res": scores.get("high_res", dict.fromkeys(own.score))},
        "comparisons": {
            n: asdict(c) | {"verdict": c.verdict} for n, c in comparisons.items() if n != "method"
        },
        "probes": columns,
        "ranks": ranks,
        "mistakes": np.argsort(order)[worst].tolist(),
    }
    files = {CONFIG_YAML: render(result["config"]).encode(), PROBES_FILE: as_csv(probe_rows(result)).encode()}
    if len(worst):
        files[MISTAKES_FILE] = _draw_mistakes(problem, executor, pipeline, candidate, own, worst)
    return Verdict(result, own.sheet, files | source_files(candidate))


def probe_rows(result: dict[str, Any]) -> list[dict[str, Any]]:
    ranks = {
        "rank" if name == "method" else f"rank_{name}": column for name, column in result["ranks"].items()
    }
    columns = result["probes"] | ranks
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _worst_mistakes(outcome: Outcome, fold_numbers: np.ndarray) -> np.ndarray:
    wrong = np.flatnonzero(~outcome.correct & (fold_numbers == 0))
    return wrong[np.argsort(outcome.probes["margin"][wrong], kind="stable")[:SHOWN]]


def _draw_mistakes(
    problem: Problem,
    executor: Executor,
    pipeline: Pipeline,
    candidate: Candidate,
    own: Outcome,
    worst: np.ndarray,
) -> bytes:
    probes, fold = problem.test, problem.test.folds[0]
    shard = problem.probe_sampler.shard(probes.samples[worst], 0)
    seen, made = executor.compute([pipeline.seen(shard), pipeline.faces(candidate.method, fold, shard)])
    gallery, faces = fold.gallery.arrays, made["frames"][:, 0]

    def likest(labels: np.ndarray) -> np.ndarray:
        owned = [gallery["pixels"][gallery["labels"] == label] for label in labels]
        return np.array(
            [o[np.square(o / 255 - f).sum((1, 2)).argmin()] for o, f in zip(owned, faces, strict=True)]
        )

    rows = {"probe": eight_bits(seen["frames"][:, 0]), "rebuilt": eight_bits(faces)}
    return draw_sheet(
        rows | {"taken for": likest(own.probes["predicted"][worst]), "really": likest(shard.labels)}
    )
