"""Getting a study's runs into MLflow: one a trial, however often the driver or the server fails."""

from collections.abc import Callable
from functools import partial

from study.files import write_whole
from study.search.store import WINNER_LOGGED, StudyRecord, StudyStore
from study.search.trial import Trial
from study.tracking.log_queue import LogQueue
from study.tracking.tracker import RunRecord, Tracker
from study.workspace import Workspace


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
        self._name, self._id = record.name, record.id
        self._outbox = workspace.folder(record.name) / "outbox"
        queue.send(lambda _: queue.call(Tracker.experiment, self._name))

    def is_lost(self, record: StudyRecord) -> bool:
        """Whether MLflow lacks the run that it once had for the best trial; False if it does not answer."""
        answers = []
        if record.best and (run_id := record.best.run_id):
            self._queue.send(lambda _: answers.append(self._queue.call(Tracker.has, run_id)))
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

    def log_winner(self, number: int, runs: list[RunRecord]) -> None:
        """`runs` are the controls' runs, and last the test results to add to the winner's own run."""
        self._queue.send(lambda _: self._queue.call(Tracker.unmark_winner, self._name, self._id, number))
        for run in runs:
            self._queue.send(partial(self._put, run))
        self._queue.send(lambda _: self._store.note(WINNER_LOGGED, number))

    def tag(self, tags: dict[str, str]) -> None:
        self._queue.send(lambda _: self._queue.call(Tracker.tag_experiment, self._name, tags))

    def _put(self, record: RunRecord, _: bool) -> None:
        self._queue.call(Tracker.put, self._name, record)

    def _deliver(self, trial: Trial, is_new: bool, first_try: bool) -> None:
        path = self._outbox / f"{trial.number}.png"
        record = self._trial_run(trial, None if trial.state == "failed" else path.read_bytes())
        run_id = self._queue.call(Tracker.put, self._name, record, is_new and first_try)
        self._store.note(f"run:{trial.number}", run_id)
        path.unlink(missing_ok=True)
