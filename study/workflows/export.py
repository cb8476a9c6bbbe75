"""Fitting a logged configuration once more, as a model to take away."""

import re
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from study.components.user_code import source_digest
from study.errors import InputError
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.evaluation.stages import eight_bits
from study.execution.choice import executor_for
from study.model import Model
from study.names import slug
from study.provenance import versions
from study.workflows.recorded import read_recorded
from study.workspace import Workspace

_SCORED = re.compile(r"(seed|protocol|camera|method|recognizer)[.=]")


def export(
    target: str, overrides: Sequence[str], workspace: Workspace, probes_folder: Path | None = None
) -> Model:
    """Fitted on the first split. `probes_folder` gets that split's test probes as the camera saw them."""
    if altered := next(filter(_SCORED.match, overrides), None):
        raise InputError(f"a model is exported as it was scored; for {altered}, export a `fsr run` with it")
    recorded = read_recorded(target, overrides, workspace)
    config = recorded.config
    problem = Problem(config, tuning=recorded.tuning)
    candidate = problem.checked()
    if (problem.checksum, problem.split_digest) != (
        recorded.tags["fsr.data"],
        recorded.tags["fsr.split"],
    ):
        raise InputError("the data differs from what the study used; point data.path at the same faces")
    if source_digest(candidate.method) != recorded.tags.get("fsr.method_code", ""):
        raise InputError(f"the source of {config.method['name']} has changed since the study ran")
    pipeline, fold = Pipeline(problem, problem.test), problem.test.folds[0]
    steps = [
        pipeline.prior(candidate.method, fold),
        pipeline.fitted(candidate.recognizer, candidate.method, fold),
    ]
    shards = fold.shards if probes_folder else []
    with executor_for(config, workspace.cache, brief=True) as executor:
        prior, fitted, *seen = executor.compute(steps + [pipeline.seen(shard) for shard in shards])
    for shard, captured in zip(shards, seen, strict=True):
        for sample, label, frames in zip(
            shard.samples, shard.labels, eight_bits(captured["frames"]), strict=True
        ):
            stem = Path(
                str(probes_folder),
                slug(problem.people[label]),
                str(problem.probe_faces.positions[sample, 0]),
            )
            paths = (
                [stem / f"{n}.png" for n in range(len(frames))]
                if len(frames) > 1
                else [stem.with_suffix(".png")]
            )
            paths[0].parent.mkdir(parents=True, exist_ok=True)
            for path, frame in zip(paths, frames, strict=True):
                Image.fromarray(frame).save(path)
    about = {
        section: candidate.config.dump()[section] for section in ("name", "camera", "method", "recognizer")
    }
    about |= {"people": list(problem.people), "shape": problem.camera.shape, "run_id": recorded.run_id}
    about |= {"method_code": source_digest(candidate.method), "versions": versions()}
    return Model(about, prior, fitted, config.method_folder)
