"""The probes that a candidate got most wrong, as a picture."""

import numpy as np

from study.evaluation.evaluation import Evaluation
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Candidate
from study.evaluation.shards import SHOWN, ProbeSet
from study.evaluation.sheet import draw_sheet
from study.evaluation.stages.filming import eight_bits
from study.execution.executor import Executor
from study.metrics.description import MARGIN


def worst_mistakes(evaluation: Evaluation, probes: ProbeSet) -> np.ndarray:
    """Places among the probes, of any split, the worst first. An image is shown once."""
    wrong = np.flatnonzero(evaluation.ranks > 1)
    wrong = wrong[np.argsort(evaluation.values[MARGIN][wrong], kind="stable")]
    return wrong[np.sort(np.unique(probes.samples[wrong], return_index=True)[1])[:SHOWN]]


def draw_mistakes(
    pipeline: Pipeline, executor: Executor, candidate: Candidate, evaluation: Evaluation, worst: np.ndarray
) -> bytes:
    probes, steps = pipeline.probes, []
    splits = [probes.splits[number] for number in probes.split_numbers[worst]]
    for place, split in zip(worst, splits, strict=True):
        shard = split.shard_of(probes.samples[[place]])
        steps += [pipeline.seen(shard), pipeline.reconstructed(candidate.method, split, shard)]
    results, columns = executor.compute(steps), []
    for place, split, seen, made in zip(worst, splits, results[::2], results[1::2], strict=True):
        face, people = made.faces[0], (evaluation.predicted[place], probes.labels[place])
        likest = [_likest(face, split.gallery.arrays, label) for label in people]
        columns.append([eight_bits(seen["frames"][0, 0]), eight_bits(face), *likest])
    rows = map(np.array, zip(*columns, strict=True))
    return draw_sheet(dict(zip(("probe", "rebuilt", "taken for", "really"), rows, strict=True)))


def _likest(face: np.ndarray, gallery: dict[str, np.ndarray], label: int) -> np.ndarray:
    own = gallery["pixels"][gallery["labels"] == label]
    return own[np.square(own / 255 - face).reshape(len(own), -1).sum(axis=1).argmin()]
