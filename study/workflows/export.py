"""Fitting a logged configuration once more, as a model to take away."""

import io
import re
from collections.abc import Sequence

from PIL import Image

from study.config.paths import file_keys
from study.errors import InputError
from study.evaluation.pipeline import Pipeline, View
from study.evaluation.problem import Problem
from study.evaluation.provenance import Provenance, with_causes
from study.evaluation.stages.filming import eight_bits
from study.execution.choice import executor_for
from study.execution.executor import Executor
from study.metrics.description import OPEN_SET_RATE, threshold_of
from study.model import Model
from study.names import slug
from study.outputs import OutputFolder
from study.tracking.records import recorded_provenance
from study.workflows.recorded import Recorded, read_recorded
from study.workflows.reproduce import compare_with_record, data_differences, recorded_contender
from study.workspace import Workspace

_SCORED = re.compile(r"(seed|protocol|camera|method|recognizer|metrics)[.=]")


def export(
    target: str,
    overrides: Sequence[str],
    workspace: Workspace,
    probes: OutputFolder | None = None,
    trial: int | None = None,
) -> Model:
    """Fitted on the first split. `probes` gets that split's test probes as the camera saw them."""
    recorded = read_recorded(target, overrides, workspace, trial)
    _refuse_other_settings(recorded, overrides)
    problem = Problem(recorded.config, tuning=recorded.tuning)
    if data_differences(recorded, problem):
        raise InputError(
            "the data differs from what the study used, or splits differently; see `fsr reproduce`"
        )
    contender = recorded_contender(recorded, problem)
    if contender.view is View.SHARP:
        raise InputError(f"the run {recorded.run_id} matches faces before the camera, which no model can")
    candidate = problem.check(contender.candidate)
    pipeline, split = Pipeline(problem, problem.test), problem.test.splits[0]
    needs_check = _may_differ(recorded)
    with executor_for(
        recorded.config, workspace.cache, brief=problem.is_brief or not needs_check
    ) as executor:
        if needs_check:
            _check_scores(recorded, problem, executor)
        prior, enrolled = executor.compute(
            [pipeline.prior(candidate.method, split), pipeline.enrolled(candidate, split)]
        )
        if probes:
            probes.write(_probe_files(pipeline, executor))
    return Model.of(candidate, problem, recorded.run_id, prior, enrolled, _threshold(recorded))


def _threshold(recorded: Recorded) -> float | None:
    """The one that the run's open-set rate was scored with, which a sweep set on validation."""
    names = (scope + threshold_of(OPEN_SET_RATE) for scope in ("test_", "validation_", ""))
    return next((recorded.metrics[name] for name in names if name in recorded.metrics), None)


def _refuse_other_settings(recorded: Recorded, overrides: Sequence[str]) -> None:
    """A file may be somewhere else now; its contents show in the scores."""
    config = recorded.config
    files = [
        f"{section}.{key}="
        for section, values in config.parts
        for key in file_keys(config, section, values["name"])
    ]
    for text in overrides:
        if _SCORED.match(text) and not text.startswith(tuple(files)):
            raise InputError(f"a model is exported as it was scored; for {text}, export a `fsr run` with it")


def _may_differ(recorded: Recorded) -> bool:
    """Users' code can read anything, and a run without a score must be refused."""
    now = Provenance.of(recorded.config.loader)
    is_scored = recorded.tags.get("fsr.state", "complete") == "complete"
    return bool(now.sources) or now != recorded_provenance(recorded.tags) or not is_scored


def _check_scores(recorded: Recorded, problem: Problem, executor: Executor) -> None:
    """The executor keeps what it fits here, so the model is the very one that was checked."""
    outcome = compare_with_record(recorded, problem, executor)
    if not outcome.match:
        opening = "the model would not be the one that was scored"
        raise InputError(with_causes(opening, outcome.differences["metrics"][:4], outcome.causes))


def _probe_files(pipeline: Pipeline, executor: Executor) -> dict[str, bytes]:
    """`person/position.png`, or for several frames `person/position/frame.png`."""
    split, faces, files = pipeline.probes.splits[0], pipeline.probes.faces, {}
    shards = split.shards + split.impostor_shards
    for shard, seen in zip(shards, executor.compute(list(map(pipeline.seen, shards))), strict=True):
        for sample, frames in zip(shard.samples, eight_bits(seen["frames"]), strict=True):
            stem = f"{slug(faces.people[faces.labels[sample]])}/{faces.positions[sample, 0]}"
            for number, frame in enumerate(frames):
                Image.fromarray(frame).save(png := io.BytesIO(), "PNG")
                files[f"{stem}/{number}.png" if len(frames) > 1 else f"{stem}.png"] = png.getvalue()
    return files
