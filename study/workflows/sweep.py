"""A whole sweep: open or resume the study, search on validation, then score the winner on test."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from study.errors import EvaluationFailed, Stopped
from study.evaluation.pipeline import Pipeline
from study.execution.choice import executor_for
from study.execution.steps import Executor
from study.search.store import WINNER_LOGGED, StudyRecord, StudyStore, writing
from study.search.trial import Trial, best_of
from study.tracking.log_queue import LogQueue
from study.tracking.tracker import Tracker
from study.workflows.plan import HOPELESS_AFTER, Plan
from study.workflows.study_log import StudyLog
from study.workflows.study_runs import StudyRuns
from study.workflows.trial_loop import TrialLoop
from study.workflows.verdict import judge
from study.workspace import Workspace

MANY = 100
"""Trials that make it worth loading MLflow a second time, in a process of its own."""


class Observer:
    """Hears how a sweep goes; this one says nothing."""

    def say(self, text: str) -> None:
        pass

    def advance(self, done: int, total: int, best: Trial | None) -> None:
        pass


def sweep(
    plan: Plan,
    workspace: Workspace,
    observer: Observer,
    experiment_tags: Callable[[StudyRecord], dict[str, str]],
) -> StudyRecord:
    """`experiment_tags` gives what to put on the study's MLflow experiment once its runs are there."""
    config = plan.config
    deadline = time.monotonic() + (config.search.budget or math.inf)
    if (own := workspace.of(config.name)) != workspace and (workspace.storage or workspace.tracking):
        observer.say(f"{config.name} stays on the stores that it started on")
    workspace = own
    tracker = Tracker(workspace)
    with writing(workspace, config.name) as store:
        earlier = store.read()
        store.define(plan.definition(), keep=earlier if earlier and plan.resumes(earlier) else None)
        workspace.enrol(config.name)
        record = _read(store)
        for note in plan.problem.notes:
            observer.say(note)
        observer.say(f"Logging to {tracker.database or tracker.uri}")
        apart = "mlflow" not in sys.modules or config.search.trials - len(record.trials) >= MANY
        with LogQueue(tracker, apart=apart) as queue:
            runs = StudyRuns(plan, record.id)
            log = StudyLog(runs.trial, record, store, workspace, queue)
            if log.is_lost(record):
                observer.say(f"MLflow lacks the runs of {record.name}; logging them again")
                store.forget_runs(record)
                record = _read(store)
            SweepRun(plan, store, log, runs, observer).run(record, workspace, deadline)
            if is_logged := queue.wait():
                log.tag(experiment_tags(_read(store)))
            if not (is_logged and queue.wait()):
                problem = f"{queue.error}\nNo trial is lost: the same command logs what is missing."
                if tracker.database:
                    raise Stopped(problem)
                observer.say(problem)
        record = _read(store)
    if not record.best:
        raise Stopped(f"all {len(record.trials)} trials failed; the last one: {record.trials[-1].reason}")
    return record


def _read(store: StudyStore) -> StudyRecord:
    record = store.read()
    assert record
    return record


@dataclass
class SweepRun:
    """What one command adds to a study."""

    plan: Plan
    store: StudyStore
    log: StudyLog
    runs: StudyRuns
    observer: Observer

    def run(self, record: StudyRecord, workspace: Workspace, deadline: float) -> None:
        plan, loop, best = self.plan, TrialLoop(self.plan, record.trials), record.best
        unlogged = [trial for trial in record.trials if not trial.run_id]
        is_over = len(record.trials) >= loop.limit
        if record.trials:
            self.observer.say(f"Resuming {record.name} after {len(record.trials)} trials")
        if is_over and not unlogged and (not best or self.store.noted(WINNER_LOGGED) == best.number):
            return
        self.observer.advance(len(record.trials), loop.limit, best)
        pipeline = Pipeline(plan.problem, plan.problem.validation)
        with executor_for(plan.config, workspace.cache) as executor:
            for trial in unlogged:
                if self.log.lacks_picture(trial):  # the study goes on in another workspace
                    self.log.hold(
                        trial.number,
                        executor.compute([pipeline.score(plan.candidate(trial.params))])[0].sheet,
                    )
                self.log.send(trial, is_new=False)
            for trial, sheet in () if is_over else loop.run(pipeline, executor, deadline):
                self.log.hold(trial.number, sheet)
                self.store.add(trial, plan.axes)
                self.log.send(trial, is_new=True)
                best = best_of([best, trial] if best else [trial])
                self.observer.advance(trial.number + 1, loop.limit, best)
                if not best and trial.number + 1 >= len(record.trials) + HOPELESS_AFTER:
                    return
            if best and self.store.noted(WINNER_LOGGED) != best.number:
                self._score_winner(best, pipeline, executor)

    def _score_winner(self, winner: Trial, pipeline: Pipeline, executor: Executor) -> None:
        plan, candidate = self.plan, self.plan.candidate(winner.params)
        steps = pipeline.controls(candidate)
        rivals = {}
        for name, rival in plan.rivals(winner.params).items():
            with suppress(EvaluationFailed):  # an untuned method may be the very thing that fails
                executor.compute([step := pipeline.score(rival)])
                rivals[name], steps[name] = rival, step
        verdict = judge(plan.problem, executor, candidate, **rivals)
        controls = dict(zip(steps, executor.compute(list(steps.values())), strict=True))
        controls.pop("start", None)  # which is trial 0
        self.store.note("result", verdict.result | {"winner": winner.number})
        scores = verdict.result["scores"]
        runs = [self.runs.control(winner, name, own, scores[name]) for name, own in controls.items()]
        self.log.log_winner(winner.number, [*runs, self.runs.winner(winner, verdict)])
