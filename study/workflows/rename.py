"""Giving a study another name in Optuna, MLflow and the workspace.

Both names' notes say that the command is unfinished while the study moves. Meanwhile no other command
changes either, and the same one goes on from wherever it was interrupted.
"""

from shlex import quote

from study.config.messages import validated
from study.config.schema import Config
from study.errors import InputError
from study.results.description import escaped
from study.search.record import StudyRecord
from study.search.store import read_study, study_names
from study.search.whole_study import is_stored, rename_records
from study.tracking.records import DESCRIPTION
from study.tracking.study_experiment import check_name_is_free, rename_experiment
from study.tracking.tracker import Tracker
from study.workflows.commands import write_commands
from study.workflows.delete import held, remove_folder
from study.workflows.packs.folder import write_config
from study.workflows.recorded import study_key
from study.workspace import Workspace


def rename(old: str, new: str, workspace: Workspace) -> None:
    command = ("rename", old, new)
    checked_name(new)
    if old == new:
        raise InputError(f"the study is already called {new}")
    own = workspace.of(new if _unfinished(workspace, new) == command else old)
    if _unfinished(own, new) != command:
        read_study(workspace, old)
    own.create()
    with held(own, old), held(own, new):
        if _unfinished(own, new) != command:
            if _unfinished(own, old) == command:  # it was interrupted before it had changed anything
                own.enrol(old)
            _check(old, new, workspace)
            _rename_in_mlflow(read_study(own, old), new, Tracker(own))
            own.enrol(old, command)
            own.enrol(new, command)
        if _unfinished(own, old) == command:
            _move(old, new, own)
        own.enrol(new)


def checked_name(name: str) -> str:
    return validated(Config, {"name": name}).name


def check_is_free(name: str, workspace: Workspace) -> None:
    if name in study_names(workspace) or is_stored(workspace, name):
        raise InputError(f"there is already a study {name}; choose another name")


def _unfinished(workspace: Workspace, name: str) -> tuple[str, ...]:
    return note.unfinished if (note := workspace.note(name)) else ()


def _check(old: str, new: str, workspace: Workspace) -> None:
    if note := workspace.note(old):
        note.check_finished()
    for place in {workspace, workspace.of(old)}:
        check_is_free(new, place)


def _rename_in_mlflow(record: StudyRecord, new: str, tracker: Tracker) -> None:
    """This comes first, since it may be refused, and the study finds its experiment under either name."""
    if not tracker.is_empty:
        check_name_is_free(tracker, key := study_key(record), new)
        rename_experiment(tracker, key, new)
        before, after = (escaped(quote(f"--study={name}")) + " " for name in (record.name, new))
        for run in tracker.find_runs(key, {"role": "winner"}):  # the commands in its description
            with tracker.errors():
                tracker.client.set_tag(
                    run.id, DESCRIPTION, run.tags.get(DESCRIPTION, "").replace(before, after)
                )
            write_commands(tracker, run.id, only_update=True)


def _move(old: str, new: str, workspace: Workspace) -> None:
    rename_records(workspace, old, new)
    record = read_study(workspace, new)
    if (outbox := workspace.folder(old) / "outbox").exists():
        outbox.rename(workspace.folder(new) / "outbox")
    if workspace.unpacked(record.id).exists():
        write_config(record, workspace)
    remove_folder(workspace, old)
