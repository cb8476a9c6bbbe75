"""A study's Optuna records as a whole, whatever they hold: copying, renaming and removing them."""

import copy
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from optuna.distributions import distribution_to_json, json_to_distribution
from optuna.storages import BaseStorage
from optuna.storages.journal import BaseJournalBackend, JournalStorage

from study.errors import InputError
from study.files import write_whole
from study.search.backends import JOURNAL, open_storage, rename_in_postgres, storage_errors
from study.search.quiet import quieten_optuna
from study.search.record import StudyRecord
from study.search.store import StudyStore
from study.workspace import Workspace

Edit = Callable[[dict[str, Any]], dict[str, Any]]
"""Changes the attributes or parameters of a study or of a trial, as plain values."""


class _Lines(BaseJournalBackend):
    def __init__(self, content: bytes) -> None:
        self.lines = content.splitlines()

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return list(map(json.loads, self.lines[log_number_from:]))

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self.lines += [json.dumps(log, separators=(",", ":")).encode() for log in logs]


class Journal:
    """One study in memory, in the format of Optuna's journal files."""

    def __init__(self, name: str, content: bytes = b"") -> None:
        quieten_optuna()
        self.name, self._backend = name, _Lines(content)
        self._storage = JournalStorage(self._backend)
        self.store = StudyStore(self._storage, name)

    @classmethod
    def of(cls, workspace: Workspace, name: str) -> "Journal":
        with storage_errors():
            return _copied(open_storage(workspace, name), name, name, dict)

    @property
    def content(self) -> bytes:
        return b"".join(line + b"\n" for line in self._backend.lines)

    def record(self) -> StudyRecord:
        if not (record := self.store.read()):
            raise InputError(f"the journal holds no study {self.name}")
        return record

    def copy(self, name: str, edit: Edit = dict) -> "Journal":
        """It holds only the latest value of each attribute."""
        return _copied(self._storage, self.name, name, edit)

    def save(self, workspace: Workspace) -> None:
        write_whole(workspace.folder(self.name) / JOURNAL, self.content)


def _copied(source: BaseStorage, old: str, new: str, edit: Edit) -> Journal:
    number, lines = source.get_study_id_from_name(old), _Lines(b"")
    target = JournalStorage(lines)
    made = target.create_new_study(source.get_study_directions(number), new)
    for key, value in edit(_named(source.get_study_user_attrs(number), new)).items():
        target.set_study_user_attr(made, key, value)
    for key, value in edit(_named(source.get_study_system_attrs(number), new)).items():
        target.set_study_system_attr(made, key, value)
    for trial in source.get_all_trials(number):
        trial.user_attrs, trial.system_attrs = edit(trial.user_attrs), edit(trial.system_attrs)
        spaces = {name: json.loads(distribution_to_json(one)) for name, one in trial.distributions.items()}
        trial.distributions = {
            name: json_to_distribution(json.dumps(one)) for name, one in edit(spaces).items()
        }
        trial.params = edit(trial.params)
        target.create_new_trial(made, trial)
    return Journal(new, b"\n".join(lines.lines))


def _named(attributes: dict[str, Any], name: str) -> dict[str, Any]:
    """The study's config and its winner's each repeat the name."""
    attributes = copy.deepcopy(attributes)
    for holder in (attributes.get("fsr", {}).get("definition"), attributes.get("result")):
        if holder:
            holder["config"]["name"] = name
    return attributes


def is_stored(workspace: Workspace, name: str) -> bool:
    """Whether Optuna has a study of this name, be it another program's."""
    if not workspace.storage:
        return (workspace.folder(name) / JOURNAL).exists()
    with storage_errors(), suppress(KeyError):
        open_storage(workspace).get_study_id_from_name(name)
        return True
    return False


def rename_records(workspace: Workspace, old: str, new: str) -> None:
    """Can be repeated. An old journal stays, and goes with its folder."""
    if not workspace.storage:
        if not is_stored(workspace, new):
            Journal.of(workspace, old).copy(new).save(workspace)
        return
    if not is_stored(workspace, new):
        rename_in_postgres(workspace.storage, old, new)
    with storage_errors():
        storage = open_storage(workspace)
        number = storage.get_study_id_from_name(new)
        storage.set_study_user_attr(number, "fsr", _named(storage.get_study_user_attrs(number), new)["fsr"])
        if result := _named(storage.get_study_system_attrs(number), new).get("result"):
            storage.set_study_system_attr(number, "result", result)


def delete_records(workspace: Workspace, name: str) -> None:
    """From PostgreSQL, unless the study is another program's. A journal goes with its folder."""
    if workspace.storage:
        with storage_errors(), suppress(KeyError):
            storage = open_storage(workspace)
            if "fsr" in storage.get_study_user_attrs(number := storage.get_study_id_from_name(name)):
                storage.delete_study(number)
