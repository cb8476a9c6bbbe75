"""Scoring one configuration on all probes."""

import time
import uuid
from typing import Any

from study.config.schema import Config
from study.evaluation.problem import Problem
from study.execution.choice import executor_for
from study.tracking.log_queue import LogQueue
from study.tracking.records import measured, run_record
from study.tracking.tracker import Tracker
from study.workflows.verdict import judge
from study.workspace import Workspace


def run(config: Config, workspace: Workspace) -> dict[str, Any]:
    """The verdict's result, with `run_id`; that is None, and a note says why, if MLflow did not answer."""
    started = time.time()
    tracker, problem = Tracker(workspace), Problem(config, tuning=False)
    candidate = problem.checked()
    workspace.create()
    name = f"{config.name} (single runs)"  # apart from the study's trials, which see other probes
    run_ids: list[str] = []
    with LogQueue(tracker) as queue:
        queue.send(lambda _: tracker.experiment(name))
        with executor_for(config, workspace.cache, brief=problem.is_brief) as executor:
            verdict = judge(problem, executor, candidate)
        metrics = {"seconds": time.time() - started}
        for contender, score in verdict.result["scores"].items():
            metrics |= measured(score, "" if contender == "method" else f"{contender}.")
        record = run_record(
            problem,
            candidate,
            key=uuid.uuid4().hex,
            name=f"{config.method['name']} + {config.recognizer['name']}",
            metrics=metrics,
            tags={"fsr.role": "run"},
            sheet=verdict.sheet,
            files=verdict.files,
            started=started,
        )
        queue.send(lambda first: run_ids.append(tracker.put(name, record, is_new=first)))
        notes = [] if queue.wait() else [f"This run is not logged. {queue.error}"]
    return verdict.result | {"run_id": next(iter(run_ids), None), "notes": problem.notes + notes}
