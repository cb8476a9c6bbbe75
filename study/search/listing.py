"""All of a workspace's studies, the damaged ones too."""

from study.errors import InputError, Stopped
from study.search.backends import JOURNAL
from study.search.store import StudyRecord, find_study, study_names
from study.workspace import Workspace


def all_studies(workspace: Workspace) -> dict[str, StudyRecord | str]:
    """By name: the study's record, or the reason why it cannot be read."""
    return {name: _record_or_problem(workspace, name) for name in study_names(workspace)}


def _record_or_problem(workspace: Workspace, name: str) -> StudyRecord | str:
    try:
        if record := find_study(workspace, name):
            return record
        if workspace.of(name).storage:
            return "its PostgreSQL storage no longer has it"
        return f"{workspace.folder(name) / JOURNAL} is missing or empty; restore it from a copy"
    except (InputError, Stopped, OSError) as error:
        return str(error)
