"""A whole sweep: open or resume the study, search on validation, then score the winner on test."""

import math
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property

from study.errors import Stopped
from study.evaluation.pipeline import Pipeline
from study.execution.choice import executor_for
from study.execution.executor import Executor
from study.metrics.description import MetricDescription
from study.results.search_findings import none_meets_constraints
from study.search.record import StudyRecord
from study.search.store import WINNER_LOGGED, StudyStore, writing
from study.search.trial import Trial
from study.tracking.log_queue import LogQueue
from study.tracking.records import DISTANCES_FILE
from study.tracking.tracker import Tracker
from study.workflows import resuming
from study.workflows.plan import HOPELESS_AFTER, Plan
from study.workflows.shared import Shared
from study.workflows.study_log import StudyLog
from study.workflows.study_runs import StudyRuns
from study.workflows.trial_loop import TrialLoop
from study.workflows.winner import score_winner
from study.workspace import Workspace

MANY = 100
"""Trials that make it worth loading MLflow a second time, in a process of its own."""


class NoWinner(Stopped):
    """A study has ended without a trial that could win."""


class Observer:
    """Hears how a sweep goes; this one says nothing."""

    def say(self, text: str) -> None:
        pass

    def resume(self, name: str, trials: int) -> None:
        self.say(f"Resuming {name} after {trials} trials")

    def aim(self, metric: MetricDescription) -> None:
        """What the values of the trials to come measure."""

    def advance(self, done: int, total: int, best: Trial | None) -> None:
        pass

    def advance_studies(self, done: int, total: int, trials: int) -> None:
        """In place of `advance`, when several sweeps run side by side."""


def sweep(
    plan: Plan,
    workspace: Workspace,
    observer: Observer,
    experiment_tags: Callable[[StudyRecord], dict[str, str]],
    shared: Shared | None = None,
) -> tuple[StudyRecord, bytes | None]:
    """The study, and its file of distances if this command scored the winner.

    `experiment_tags` gives what to put on the study's MLflow experiment once its runs are there.
    """
    config = plan.config
    if (own := workspace.of(config.name)) != workspace and (workspace.storage or workspace.tracking):
        observer.say(f"{config.name} stays on the stores that it started on")
    tracker = Tracker(own)
    with writing(own, config.name) as store, ExitStack() as compute:
        run = SweepRun(plan, store, own, observer, compute, shared)
        record = run.open()
        for note in plan.problem.notes:
            observer.say(note)
        observer.say(f"Logging to {tracker.place}")
        apart = "mlflow" not in sys.modules or config.search.trials - len(record.trials) >= MANY
        with LogQueue(tracker, apart=apart, shared=shared.logger(own) if shared else None) as queue:
            runs = StudyRuns(plan, record.id)
            log = StudyLog(runs.trial, record, store, own, queue)
            if log.is_lost(record):
                observer.say(f"MLflow lacks runs or files of {record.name}; logging them again")
                store.forget_runs(record)
            with compute:  # Ray ends while the last runs are being written
                run.search(log)
                distances = run.finish(log, runs)
            if is_logged := queue.wait():
                log.tag(experiment_tags(run.record()))
            if not (is_logged and queue.wait()):
                problem = f"{queue.error}\nNo trial is lost: the same command logs what is missing."
                if tracker.database:
                    raise Stopped(problem)
                observer.say(problem)
        record = run.record()
    if not record.best and record.counts["complete"]:
        raise NoWinner(none_meets_constraints(record))
    if not record.best:
        last = record.trials[-1]
        told = f"all {len(record.trials)} trials failed; the last one: {last.reason}\n{last.output or ''}"
        raise NoWinner(told.rstrip())
    return record, distances


class SweepRun:
    """What one command adds to a study. Its executor starts when first needed, and ends with `compute`."""

    def __init__(
        self,
        plan: Plan,
        store: StudyStore,
        workspace: Workspace,
        observer: Observer,
        compute: ExitStack,
        shared: Shared | None,
    ) -> None:
        self._plan, self._store, self._workspace = plan, store, workspace
        self._observer, self._compute, self._shared = observer, compute, shared
        self._deadline = time.monotonic() + (plan.config.search.budget or math.inf)
        self._pipeline = Pipeline(plan.problem, plan.problem.validation)
        self._loop: TrialLoop
        self._is_brief = False

    @cached_property
    def _executor(self) -> Executor:
        config, cache = self._plan.config, self._workspace.cache
        return self._compute.enter_context(
            self._shared.executor(config, cache)
            if self._shared
            else executor_for(config, cache, brief=self._is_brief, head_start=self._plan.problem.is_brief)
        )

    def record(self) -> StudyRecord:
        record = self._store.read()
        assert record
        return record

    def open(self) -> StudyRecord:
        """Start the study, or check that it may go on. One without a complete trial is started afresh."""
        plan, earlier = self._plan, self._store.read()
        if earlier and earlier.trials and not earlier.counts["complete"]:
            earlier = None
        if earlier and earlier.trials:
            plan.take_up(earlier, resuming.revisions(plan, earlier))
        self._loop = TrialLoop(plan, self._pipeline, earlier.trials if earlier else [])
        if earlier and earlier.trials:
            is_over = len(earlier.trials) >= self._loop.limit and not self._timed_out(earlier)
            self._is_brief = is_over and plan.problem.is_brief
            if resuming.may_behave_differently(plan, earlier):
                resuming.check_behaviour(plan, earlier, self._pipeline, self._executor)
            self._observer.resume(earlier.name, len(earlier.trials))
            for revision in plan.revisions[len(earlier.revisions) :]:
                self._observer.say("\n  ".join(["Revising its search:", *revision["changes"]]))
        self._store.define(plan.definition() | {"size": self._loop.size}, keep=earlier)
        self._workspace.enrol(plan.config.name)
        return self.record()

    def search(self, log: StudyLog) -> None:
        self._log_missing(self.record(), log)
        self._rerun_timed_out(self.record(), log)
        record, limit = self.record(), self._loop.limit
        if len(record.trials) >= limit:
            return
        self._observer.aim(self._plan.objective.metrics[0])
        self._observer.advance(len(record.trials), limit, best := record.best)
        has_complete = bool(record.counts["complete"])
        for trial, sheet in self._loop.run(record.trials, self._executor, self._deadline):
            log.hold(trial.number, sheet)
            self._store.add(trial, self._plan.axes)
            log.send(trial, is_new=True)
            best = self._plan.objective.best([best, trial] if best else [trial])
            self._observer.advance(trial.number + 1, limit, best)
            has_complete |= trial.state == "complete"
            if not has_complete and trial.number + 1 >= HOPELESS_AFTER:
                return

    def finish(self, log: StudyLog, runs: StudyRuns) -> bytes | None:
        """Score the best trial on test, unless that is done and logged. Gives its file of distances."""
        record = self.record()
        is_scored = record.result and record.result.validation  # which a result of format 1 lacks
        if not record.best or (is_scored and self._store.noted(WINNER_LOGGED) == record.best.number):
            return None
        assessment, logged = score_winner(self._plan, record, self._pipeline, self._executor, runs)
        self._store.note(WINNER_LOGGED, None)
        self._store.note("result", assessment.scorecard.stored())
        log.log_winner(record.best.number, logged)
        return logged[-1].files[DISTANCES_FILE]

    def _log_missing(self, record: StudyRecord, log: StudyLog) -> None:
        for trial in record.trials:
            if not trial.run_id:
                if log.lacks_picture(trial):  # MLflow has lost it, or the study goes on in another workspace
                    step = self._pipeline.evaluate(self._plan.candidate(trial.params))
                    log.hold(trial.number, self._executor.compute([step])[0].sheet)
                log.send(trial, is_new=False)

    def _timed_out(self, record: StudyRecord) -> list[Trial]:
        """The trials that ran past a lower `search.timeout` than today's, and are still in the space."""
        limit = self._plan.config.search.timeout
        trials = [trial for trial in record.trials if trial.timeout is not None and trial.timeout < limit]
        return [trial for trial in trials if self._plan.located(trial.params) is not None]

    def _rerun_timed_out(self, record: StudyRecord, log: StudyLog) -> None:
        if trials := self._timed_out(record):
            self._observer.say(f"Running {len(trials)} of its trials again, with the higher search.timeout")
            for old, (trial, sheet) in zip(trials, self._loop.rerun(trials, self._executor), strict=True):
                log.hold(trial.number, sheet)
                self._store.add(trial, self._plan.axes, is_rerun=True)
                log.replace(trial, old.run_id)
