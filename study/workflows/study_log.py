"""Getting a study's runs into MLflow: one a trial, however often the driver or the server fails."""

from functools import partial

from study.evaluation.outcome import Outcome
from study.files import write_whole
from study.search.store import StudyRecord, StudyStore
from study.search.trial import Trial
from study.tracking.courier import Courier
from study.tracking.tracker import RunRecord, Tracker
from study.workflows import verdict
from study.workflows.plan import Plan
from study.workflows.study_runs import StudyRuns
from study.workspace import Workspace


class StudyLog:
    """A trial's picture waits in the study's outbox until MLflow has its run."""

    def __init__(
        self,
        plan: Plan,
        record: StudyRecord,
        store: StudyStore,
        workspace: Workspace,
        courier: Courier,
    ) -> None:
        self._store, self._courier = store, courier
        self._runs = StudyRuns(plan, record.id)
        self._name, self._id = record.name, record.id
        self._outbox = workspace.folder(record.name) / "outbox"
        courier.send(lambda _: courier.call(Tracker.experiment, self._name))

    def is_lost(self, record: StudyRecord) -> bool:
        """Whether MLflow lacks the run that it once had for the best trial; False if it does not answer."""
        answers = []
        if record.best and (run_id := record.best.run_id):
            self._courier.send(lambda _: answers.append(self._courier.call(Tracker.has, run_id)))
            self._courier.wait(patience=2)
        return False in answers

    def hold(self, number: int, sheet: bytes | None) -> None:
        if sheet:
            write_whole(self._outbox / f"{number}.png", sheet)

    def lacks_picture(self, trial: Trial) -> bool:
        path = self._outbox / f"{trial.number}.png"
        return trial.state != "failed" and not (path.exists() and path.read_bytes()[-8:-4] == b"IEND")

    def send(self, trial: Trial, *, is_new: bool) -> None:
        self._courier.send(partial(self._deliver, trial, is_new))

    def crown(self, winner: Trial, judged: verdict.Verdict, controls: dict[str, Outcome]) -> None:
        """Give the winner its test results and its controls; `controls` has their validation outcomes."""
        self._courier.send(
            lambda _: self._courier.call(Tracker.dethrone, self._name, self._id, winner.number)
        )
        for name, outcome in controls.items():
            control = self._runs.control(winner, name, outcome, judged.result["scores"][name])
            self._courier.send(partial(self._put, control))
        self._courier.send(partial(self._put, self._runs.winner(winner, judged)))
        self._courier.send(lambda _: self._store.note("crowned", winner.number))

    def tag(self, tags: dict[str, str]) -> None:
        self._courier.send(lambda _: self._courier.call(Tracker.tag_experiment, self._name, tags))

    def _put(self, record: RunRecord, _: bool) -> None:
        self._courier.call(Tracker.put, self._name, record)

    def _deliver(self, trial: Trial, is_new: bool, first_try: bool) -> None:
        path = self._outbox / f"{trial.number}.png"
        record = self._runs.trial(trial, None if trial.state == "failed" else path.read_bytes())
        run_id = self._courier.call(Tracker.put, self._name, record, is_new and first_try)
        self._store.note(f"run:{trial.number}", run_id)
        path.unlink(missing_ok=True)
