"""All of a workspace's studies, the damaged ones too."""

import re
from collections.abc import Iterable

from study.errors import InputError, Stopped
from study.search.backends import JOURNAL
from study.search.store import StudyRecord, find_study, read_study, study_names
from study.workspace import Workspace

RUN_ID = re.compile("[0-9a-f]{32}")


def all_studies(workspace: Workspace) -> dict[str, StudyRecord | str]:
    """By name: the study's record, or the reason why it cannot be read."""
    return {name: record_or_problem(workspace, name) for name in study_names(workspace)}


def study_with_run(workspace: Workspace, run_id: str, names: Iterable[str]) -> StudyRecord | None:
    """Of the named studies, the one that has a trial with this MLflow run."""
    for name in names if RUN_ID.fullmatch(run_id) else ():
        record = record_or_problem(workspace, name)
        if isinstance(record, StudyRecord) and any(trial.run_id == run_id for trial in record.trials):
            return record
    return None


def study_or_its_winner(workspace: Workspace, target: str) -> StudyRecord:
    """`target` is a study's name, or the run id of its best trial."""
    if not RUN_ID.fullmatch(target) or not (
        record := study_with_run(workspace, target, study_names(workspace))
    ):
        return read_study(workspace, target)
    if not (record.best and record.best.run_id == target):
        raise InputError(f"the run {target} is not the best of the study {record.name}; name the study")
    return record


def record_or_problem(workspace: Workspace, name: str) -> StudyRecord | str:
    try:
        if record := find_study(workspace, name):
            return record
        if workspace.of(name).storage:
            return "its PostgreSQL storage no longer has it"
        return f"{workspace.folder(name) / JOURNAL} is missing or empty; restore it from a copy"
    except (InputError, Stopped, OSError) as error:
        return str(error)
