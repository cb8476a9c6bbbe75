"""A study as Optuna keeps it: the record of truth, from which MLflow's runs are derived.

Trials enter finished and in order, so none is ever left running.
"""

import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from study.errors import InputError
from study.formats import STUDY_FORMAT, check_format
from study.search.backends import JOURNAL, open_storage, sole_driver, storage_errors
from study.search.trial import Trial, best_of
from study.workspace import Workspace

if TYPE_CHECKING:
    from study.config.space import Axis

WINNER_LOGGED = "crowned"
"""The note that holds the number of the winner whose test results MLflow has."""


@dataclass(frozen=True)
class StudyRecord:
    """All that is known of a study, running or finished."""

    name: str
    id: str
    definition: dict[str, Any]
    """`config`, the data's `checksum`, a digest of its `split`, and one of each user's `method_code`."""
    trials: list[Trial]
    result: dict[str, Any] | None
    """The winner's test results, as `workflows.verdict` lays them out; None until the winner has them."""

    @property
    def config(self) -> dict[str, Any]:
        """Complete, with the search space spelt out."""
        return self.definition["config"]

    @property
    def best(self) -> Trial | None:
        return best_of(self.trials)

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(trial.state for trial in self.trials)
        return {state: counts[state] for state in ("complete", "failed", "pruned", "running")}  # type: ignore[index]


class StudyStore:
    def __init__(
        self, workspace: Workspace, name: str, check_lock: Callable[[], None] = lambda: None
    ) -> None:
        self._name, self._storage = name, open_storage(workspace, name)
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
        trials = [_trial(one, notes.get(f"run:{one.number}")) for one in stored]
        result, best = notes.get("result"), best_of(trials)
        result = result if result and best and result["winner"] == best.number else None
        return StudyRecord(self._name, about["id"], about["definition"], trials, result)

    def define(self, definition: dict[str, Any], *, keep: StudyRecord | None) -> None:
        """Start the study afresh, or update the one to `keep`."""
        about = {
            "format": STUDY_FORMAT,
            "id": keep.id if keep else uuid.uuid4().hex,
            "definition": definition,
        }
        with storage_errors():
            if not keep:
                if self._id >= 0:
                    self._storage.delete_study(self._id)
                self._id = self._storage.create_new_study([StudyDirection.MAXIMIZE], self._name)
            self._storage.set_study_user_attr(self._id, "fsr", about)

    def add(self, trial: Trial, axes: "list[Axis]") -> None:
        from study.search.translation import STATES, frozen

        notes = trial.metrics | ({"reason": trial.reason} if trial.reason else {})
        stored = frozen(axes, trial.params, STATES[trial.state], trial.value, trial.started, **notes)
        stored.datetime_complete = trial.finished
        self._check_lock()
        with storage_errors():
            self._storage.create_new_trial(self._id, stored)

    def note(self, key: str, value: Any) -> None:
        with storage_errors():
            self._storage.set_study_system_attr(self._id, key, value)

    def forget_runs(self, record: StudyRecord) -> None:
        """The best trial's goes last: as long as it is noted, a loss can be seen again."""
        self.note(WINNER_LOGGED, None)
        best = record.best
        for trial in sorted(record.trials, key=lambda trial: trial is best):
            self.note(f"run:{trial.number}", None)

    def noted(self, key: str) -> Any:
        with storage_errors():
            return self._storage.get_study_system_attrs(self._id).get(key)


def _trial(stored: FrozenTrial, run_id: str | None) -> Trial:
    params = {
        f"{name.partition('.')[0]}.{name.rpartition('.')[2]}": value for name, value in stored.params.items()
    }
    metrics = {name: value for name, value in stored.user_attrs.items() if name != "reason"}
    state: Any = {"FAIL": "failed"}.get(stored.state.name, stored.state.name.lower())
    assert stored.datetime_start and stored.datetime_complete
    times = stored.datetime_start, stored.datetime_complete
    return Trial(
        stored.number,
        state,
        dict(sorted(params.items())),
        *times,
        metrics,
        stored.user_attrs.get("reason"),
        run_id,
    )


@contextmanager
def writing(workspace: Workspace, name: str) -> Iterator[StudyStore]:
    workspace.create()
    with sole_driver(workspace, name) as check_lock:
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
