"""A study as Optuna keeps it: the record of truth, from which MLflow's runs are derived.

Trials enter finished and in order, so none is ever left running.
"""

import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from optuna.storages import BaseStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from study.config.parameter_name import ParameterName
from study.errors import InputError
from study.evaluation.scorecard import Scorecard
from study.formats import STUDY_FORMAT, check_format
from study.metrics.description import MetricDescription
from study.search.backends import JOURNAL, open_storage, sole_driver, storage_errors
from study.search.objective import Objective
from study.search.record import StudyRecord
from study.search.revisions import MARK, stored_names
from study.search.trial import Trial
from study.workspace import DEFAULT, Workspace

if TYPE_CHECKING:
    from study.config.axis import Axis

WINNER_LOGGED = "crowned"
"""The note that holds the number of the winner whose test results MLflow has."""
_NOTES = ("reason", "output", "timeout", "curves")
"""The fields of a trial that Optuna keeps beside its metrics."""


class StudyStore:
    def __init__(
        self, place: Workspace | BaseStorage, name: str, check_lock: Callable[[], None] = lambda: None
    ) -> None:
        self._name = name
        self._storage = open_storage(place, name) if isinstance(place, Workspace) else place
        is_elsewhere = isinstance(place, Workspace) and place.path != DEFAULT.resolve()
        self._place = (
            ("--workspace", str(place.path)) if isinstance(place, Workspace) and is_elsewhere else ()
        )
        self._names: dict[str, str] = {}
        self._id, self._check_lock = -1, check_lock
        with storage_errors(), suppress(KeyError):
            self._id = self._storage.get_study_id_from_name(name)

    def read(self) -> StudyRecord | None:
        if self._id < 0:
            return None
        with storage_errors():
            about = self._storage.get_study_user_attrs(self._id).get("fsr")
            stored = self._storage.get_all_trials(self._id, deepcopy=False)
            notes = self._storage.get_study_system_attrs(self._id)
        if not about:
            if stored:
                raise InputError(f"the storage's study {self._name} was not made by fsr; choose another name")
            return None
        check_format(about["format"], f"the study {self._name}", STUDY_FORMAT)
        trials: list[Trial] = []
        for one in stored:
            number = one.user_attrs.get("replaces", len(trials))
            trials[number : number + 1] = [_trial(one, number, notes.get(f"run:{number}"))]
        definition, result = about["definition"], notes.get("result")
        if about["format"] == 1:
            definition = _format_1().definition(definition)
        if result and "differences" not in result:  # it outlasts its format, until a winner is scored again
            result = _format_1().scorecard(result)
        return StudyRecord(
            self._name, about["id"], definition, trials, result and Scorecard.from_stored(result), self._place
        )

    def define(self, definition: dict[str, Any], *, keep: StudyRecord | None) -> None:
        """Start the study afresh, or update the one to `keep`."""
        about = {
            "format": STUDY_FORMAT,
            "id": keep.id if keep else uuid.uuid4().hex,
            "definition": definition,
        }
        search = definition["config"]["search"]
        self._names = stored_names(search["space"], definition.get("revisions", []))
        first = Objective.of(search, (MetricDescription(**one) for one in definition["metrics"])).metrics[0]
        direction = StudyDirection.MAXIMIZE if first.higher_is_better else StudyDirection.MINIMIZE
        with storage_errors():
            if not keep:
                if self._id >= 0:
                    self._storage.delete_study(self._id)
                self._id = self._storage.create_new_study([direction], self._name)
            self._storage.set_study_user_attr(self._id, "fsr", about)

    def add(self, trial: Trial, axes: "list[Axis]", *, is_rerun: bool = False) -> None:
        """Optuna cannot change a finished trial, so a rerun is one more, which says what it `replaces`."""
        from study.search.translation import STATES, frozen

        notes = {name: getattr(trial, name) for name in _NOTES if getattr(trial, name) is not None}
        notes |= trial.metrics | ({"replaces": trial.number} if is_rerun else {})
        stored = frozen(
            axes, trial.params, STATES[trial.state], trial.value, trial.started, notes, self._names
        )
        stored.datetime_complete = trial.finished
        self._check_lock()
        with storage_errors():
            self._storage.create_new_trial(self._id, stored)

    def note(self, key: str, value: Any) -> None:
        with storage_errors():
            self._storage.set_study_system_attr(self._id, key, value)

    def forget_runs(self, record: StudyRecord) -> None:
        """Clear the winner's run id last: a loss is detected by it, so an interrupted reset is retried."""
        self.note(WINNER_LOGGED, None)
        best = record.best
        for trial in sorted(record.trials, key=lambda trial: trial is best):
            self.note(f"run:{trial.number}", None)

    def noted(self, key: str) -> Any:
        with storage_errors():
            return self._storage.get_study_system_attrs(self._id).get(key)


def _trial(stored: FrozenTrial, number: int, run_id: str | None) -> Trial:
    params = {
        ParameterName.parse(name).key.partition(MARK)[0]: value for name, value in stored.params.items()
    }
    attributes = stored.user_attrs
    metrics = {name: value for name, value in attributes.items() if name not in (*_NOTES, "replaces")}
    notes: dict[str, Any] = {name: attributes.get(name) for name in _NOTES}
    if "search.timeout" in attributes.get("reason", "") and "timeout" not in attributes:
        notes["timeout"] = _format_1().timeout(attributes["reason"])
    state: Any = {"FAIL": "failed"}.get(stored.state.name, stored.state.name.lower())
    assert stored.datetime_start and stored.datetime_complete
    times = stored.datetime_start, stored.datetime_complete
    return Trial(
        number,
        state,
        dict(sorted(params.items())),
        *times,
        metrics,
        run_id=run_id,
        value=stored.value,
        **notes,
    )


def _format_1() -> Any:
    from study.search import (
        format_1,  # it loads the metrics and controls, which listing otherwise does without
    )

    return format_1


@contextmanager
def writing(workspace: Workspace, name: str) -> Iterator[StudyStore]:
    workspace.create()
    with sole_driver(workspace, name) as check_lock:
        if note := workspace.note(name):
            note.check_finished()
        yield StudyStore(workspace, name, check_lock)


def find_study(workspace: Workspace, name: str) -> StudyRecord | None:
    workspace = workspace.of(name)
    exists = workspace.storage or (workspace.folder(name) / JOURNAL).exists()
    return StudyStore(workspace, name).read() if exists else None


def read_study(workspace: Workspace, name: str) -> StudyRecord:
    if record := find_study(workspace, name):
        return record
    known = ", ".join(study_names(workspace)) or "none yet"
    raise InputError(f"there is no study {name} in {workspace.path} (its studies: {known})")


def study_names(workspace: Workspace) -> list[str]:
    names = set(workspace.studies())
    if workspace.storage:
        with storage_errors():
            names |= {
                s.study_name for s in open_storage(workspace).get_all_studies() if "fsr" in s.user_attrs
            }
    return sorted(names)
