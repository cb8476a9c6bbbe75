"""Scoring one configuration on all probes."""

import time
import uuid
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace

from study.config.parameter_name import SEARCHABLE
from study.config.schema import Config
from study.errors import InputError, Stopped
from study.evaluation.assessment import assess
from study.evaluation.contenders import Contender, controls_of
from study.evaluation.problem import Problem
from study.evaluation.scorecard import OWN, Scorecard
from study.execution.choice import executor_for
from study.results.description import description
from study.results.findings import run_findings, tuned_warning
from study.search.store import find_study
from study.tracking import records
from study.tracking.failures import Refused
from study.tracking.log_queue import LogQueue
from study.tracking.tracker import Tracker
from study.workspace import Workspace


@dataclass(frozen=True)
class SingleRun:
    scorecard: Scorecard
    files: dict[str, bytes]
    run_id: str | None
    """None if MLflow did not answer; a note then says so."""
    refusal: Refused | None
    """Why MLflow will never take the run. The caller raises it, once it has kept the scores."""


def run(config: Config, workspace: Workspace) -> SingleRun:
    started = time.time()
    tracker, problem = Tracker(workspace), Problem(config, tuning=False)
    candidate = problem.checked()
    contenders = {OWN: Contender(config.method["name"], "", candidate)} | controls_of(problem, candidate)
    workspace.create()
    name = f"{config.name} (single runs)"  # apart from the study's trials, which see other probes
    run_ids: list[str] = []
    with ExitStack() as logging:
        queue = logging.enter_context(LogQueue(tracker))
        queue.send(lambda _: tracker.experiment(name))
        with executor_for(config, workspace.cache, brief=problem.is_brief) as executor:
            assessment = assess(problem, executor, contenders)
        card = assessment.scorecard
        card = replace(card, warnings=card.warnings + _flattery(problem, card, workspace))
        own = assessment.evaluations[OWN]
        metrics = own.times
        for contender, score in card.scores.items():
            metrics |= records.measured(score, "" if contender == OWN else f"{contender}.")
        files = records.result_files(assessment, card.config)
        record = records.run_record(
            candidate.config,
            key=uuid.uuid4().hex,
            name=f"{config.method['name']} + {config.recognizer['name']}",
            metrics=metrics,
            tags=records.problem_tags(problem)
            | {"fsr.role": "run", records.DESCRIPTION: description(run_findings(card))},
            sheet=own.sheet,
            curves=own.training.curves if own.training else None,
            files=files | ({records.OUTPUT_FILE: own.printed.encode()} if own.printed else {}),
            started=started,
        )
        notes, refusal = [], None
        try:
            with logging.pop_all():
                queue.send(lambda first: run_ids.append(tracker.put(name, record, is_new=first)))
                notes = [] if queue.wait() else [f"This run is not logged. {queue.error}"]
        except Refused as error:
            refusal = error
    return SingleRun(replace(card, notes=card.notes + notes), files, next(iter(run_ids), None), refusal)


def _flattery(problem: Problem, card: Scorecard, workspace: Workspace) -> list[str]:
    """A warning if a sweep chose the settings: the config says so, or they are its study's winner's."""
    checksum, config = problem.sets.checksum, problem.config
    if config.tuned:
        return [tuned_warning(config.tuned.study, on_these_faces=config.tuned.checksum == checksum)]
    with suppress(InputError, Stopped):
        record = find_study(workspace, config.name)
        won = record and record.result and record.result.winner  # trial 0 was the user's own choice
        if (
            won
            and record
            and record.result
            and all(record.result.config[s] == card.config[s] for s in SEARCHABLE)
        ):
            return [tuned_warning(record.name, on_these_faces=record.definition["checksum"] == checksum)]
    return []
