"""Getting a study's runs into MLflow: one a trial, however often the driver or the server fails."""

import dataclasses
import json
from collections.abc import Callable
from functools import partial

from study.files import write_whole
from study.search.store import WINNER_LOGGED, StudyRecord, StudyStore
from study.search.trial import Trial
from study.tracking.log_queue import LogQueue
from study.tracking.records import CONFIG_FILE, SHEET_FILE
from study.tracking.tracker import LoggedRun, RunRecord, Tracker
from study.workflows.commands import write_commands
from study.workflows.recorded import study_key
from study.workspace import Workspace

_FILES_TAG = "fsr.files"
"""On the runs of a winner and its controls: their files' names as JSON, so that a loss is noticed."""
_SHEET_FILES = [SHEET_FILE, SHEET_FILE.replace(".png", "+compressed.png")]
_OLD_WINNER_FILES = ["config.yaml", "probes.csv", "test.png"]
"""What a winner of release 0.1.0, which has no such tag, adds to its trial's files."""


class StudyLog:
    """A trial's picture waits in the study's outbox until MLflow has its run."""

    def __init__(
        self,
        trial_run: Callable[[Trial, bytes | None], RunRecord],
        record: StudyRecord,
        store: StudyStore,
        workspace: Workspace,
        queue: LogQueue,
    ) -> None:
        self._store, self._queue = store, queue
        self._trial_run = trial_run
        self._study = study_key(record)
        self._is_local = Tracker(workspace).database is not None
        self._outbox = workspace.folder(record.name) / "outbox"
        queue.send(lambda _: queue.call(Tracker.experiment, self._study))

    def is_lost(self, record: StudyRecord) -> bool:
        """Whether MLflow lacks runs or files that it once had of the study; False if it does not answer."""
        answers = []
        if any(trial.run_id for trial in record.trials):
            self._queue.send(lambda _: answers.append(self._is_whole(record)))
            self._queue.wait(patience=2)
        return False in answers

    def hold(self, number: int, sheet: bytes | None) -> None:
        if sheet:
            write_whole(self._outbox / f"{number}.png", sheet)

    def lacks_picture(self, trial: Trial) -> bool:
        path = self._outbox / f"{trial.number}.png"
        return trial.state != "failed" and not (path.exists() and path.read_bytes()[-8:-4] == b"IEND")

    def send(self, trial: Trial, *, is_new: bool) -> None:
        self._queue.send(partial(self._deliver, trial, is_new))

    def replace(self, trial: Trial, old_run_id: str | None) -> None:
        """Log a trial that had failed and has been run again. Its old run is deleted.

        After a kill, the next sweep completes this: the trial has no run id, or `is_lost` sees the old run.
        """
        if old_run_id:
            self._store.note(f"run:{trial.number}", None)
        self.send(trial, is_new=False)

    def log_winner(self, number: int, runs: list[RunRecord]) -> None:
        """`runs` are the controls' runs, and last the test results to add to the winner's own run."""
        self._queue.send(lambda _: self._queue.call(Tracker.unmark_winner, self._study, number))
        for run in runs:
            self._queue.send(partial(self._put_with_listing, run))
        self._queue.send(partial(self._note_winner, number))

    def tag(self, tags: dict[str, str]) -> None:
        for name, value in tags.items():  # one by one, so that a refused tag does not stop the others
            self._queue.send(partial(self._tag, {name: value}))

    def _note_winner(self, number: int, _: bool) -> None:
        if not self._queue.refusal:
            self._store.note(WINNER_LOGGED, number)

    def _tag(self, tags: dict[str, str], _: bool) -> None:
        self._queue.call(Tracker.tag_experiment, self._queue.call(Tracker.experiment, self._study), tags)

    def _put_with_listing(self, record: RunRecord, _: bool) -> None:
        tags = record.tags | {_FILES_TAG: json.dumps(sorted(record.files))}
        run_id = self._queue.call(Tracker.put, self._study, dataclasses.replace(record, tags=tags))
        if tags.get("fsr.role") == "winner":
            self._queue.call(write_commands, run_id)

    def _deliver(self, trial: Trial, is_new: bool, first_try: bool) -> None:
        path = self._outbox / f"{trial.number}.png"
        record = self._trial_run(trial, None if trial.state == "failed" else path.read_bytes())
        run_id = self._queue.call(Tracker.put, self._study, record, is_new and first_try)
        self._store.note(f"run:{trial.number}", run_id)
        path.unlink(missing_ok=True)

    def _is_whole(self, record: StudyRecord) -> bool:
        """On a server, where each file costs a request, the best trial stands for all."""
        best, logged = record.best, [trial for trial in record.trials if trial.run_id]
        if not self._queue.call(Tracker.find_run, logged[-1].run_id):  # as after a power cut
            return False
        logged.sort(key=lambda trial: trial is not best)
        unfailed = {trial.run_id for trial in logged if trial.state != "failed"}
        if any(run.id in unfailed for run in self._runs(state="failed")):
            return False
        files = {
            str(trial.run_id): [CONFIG_FILE] if trial.state == "failed" else [CONFIG_FILE, *_SHEET_FILES]
            for trial in (logged if self._is_local else logged[:1])
        }
        if best and self._store.noted(WINNER_LOGGED) == best.number:
            for run in self._runs(role="winner") + self._runs(role="control"):
                files[run.id] = files.get(run.id, []) + _listed_files(run)
        return self._queue.call(Tracker.has_files, files)

    def _runs(self, **tags: str) -> list[LoggedRun]:
        return self._queue.call(Tracker.find_runs, self._study, tags)


def _listed_files(run: LoggedRun) -> list[str]:
    if _FILES_TAG in run.tags:
        return json.loads(run.tags[_FILES_TAG])
    return [CONFIG_FILE, *(_OLD_WINNER_FILES if run.tags["fsr.role"] == "winner" else ())]
