"""Removing a study from MLflow, Optuna and the workspace, in the order that lets a repeat find the rest."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path

from study.errors import InputError, Stopped
from study.notebook import in_notebook
from study.results.phrases import counted
from study.search.backends import sole_driver
from study.search.listing import all_studies
from study.search.record import StudyRecord
from study.search.store import find_study, read_study, study_names
from study.search.whole_study import delete_records
from study.study_note import NOTE
from study.tracking import study_experiment
from study.tracking.tracker import Tracker
from study.workflows.recorded import study_key
from study.workspace import Workspace

_LOCK_FILES = ("driver.txt", "driver.lock")


def delete(name: str, workspace: Workspace, *, yes: bool) -> list[str]:
    """Asks first, unless `yes`. Returns notes on what stays."""
    if name not in study_names(workspace):
        read_study(workspace, name)  # which says what studies there are
    own = workspace.of(name)
    own.create()
    with held(own, name):
        if (note := own.note(name)) and note.unfinished[:1] == ("rename",):
            note.check_finished()
        record = _readable(own, name)
        if not yes:
            trials = counted(len(record.trials), "trial") if record else "trials"
            _ask(f"the study {name}, with its {trials}, runs and pictures")
        notes = _what_stays(own, name, record)
        remove_study(own, name)
        for path in own.cache.glob("*.npz"):  # priors fitted on faces, which name no study
            path.unlink(missing_ok=True)
    return notes


def _ask(what: str) -> None:
    if not (in_notebook() or (sys.stdin and sys.stdin.isatty())):
        raise InputError(
            f"this would delete {what}, and there is no terminal to ask on; add --yes (in Python, yes=True)"
        )
    with suppress(EOFError), redirect_stdout(sys.stderr):
        if input(f"Delete {what}, for good? [y/N] ").strip().lower() in ("y", "yes"):
            return
    raise Stopped("nothing was deleted")


def remove_study(workspace: Workspace, name: str) -> None:
    """The caller holds the study's lock."""
    record, tracker = _readable(workspace, name), Tracker(workspace)
    if not tracker.is_empty:
        others = [
            other
            for other in all_studies(Workspace(workspace.path)).values()
            if isinstance(other, StudyRecord) and other.name != name
        ]
        key = study_key(record) if record else None
        if record:
            shown = [run_id for other in others for run_id in _reported_runs(other)]
            study_experiment.delete_comparisons(tracker, _reported_runs(record), shown)
        elif tracker.database:  # on a server, the experiment of this name may be a colleague's
            key = study_experiment.owner_of(tracker, name)
        if key and all(other.id != key.id for other in others):
            study_experiment.delete_experiment(tracker, key)
    if tracker.database:
        study_experiment.delete_orphans(tracker, name)
    if record:
        _remove(workspace.unpacked(record.id))
    delete_records(workspace, name)
    remove_folder(workspace, name)


def _readable(workspace: Workspace, name: str) -> StudyRecord | None:
    with suppress(InputError):  # a damaged study can be deleted too
        return find_study(workspace, name)
    return None


def _reported_runs(record: StudyRecord) -> list[str]:
    """Those that a report may show, or be logged with."""
    card = record.last_scorecard
    winners = [*card.earlier_winners, card.winner] if card else []
    trials = record.leaders() + [trial for trial in record.trials if trial.number in winners]
    return list({trial.run_id for trial in trials if trial.run_id})


def _what_stays(workspace: Workspace, name: str, record: StudyRecord | None) -> list[str]:
    tracker, notes = Tracker(workspace), []
    if not tracker.is_empty and tracker.find_experiment(single := f"{name} (single runs)"):
        notes.append(f"The experiment {single} is no part of the study, and keeps its pictures.")
    if not tracker.database and record:
        notes.append("The server keeps the runs' settings and scores in its bin until `mlflow gc` is run.")
    if not tracker.database and not record and tracker.find_experiment(name):
        notes.append(
            f"The server keeps its experiment {name}: a damaged study cannot show that it is its own."
        )
    return notes


@contextmanager
def held(workspace: Workspace, name: str) -> Iterator[None]:
    """The study's lock. A folder that ends up holding nothing else is removed."""
    folder = workspace.folder(name)
    with sole_driver(workspace, name):
        try:
            yield
        finally:
            if all(path.name in _LOCK_FILES for path in folder.iterdir()):
                for file in _LOCK_FILES:
                    _remove(folder / file)
                with suppress(OSError):  # another driver has just taken the name
                    folder.rmdir()


def remove_folder(workspace: Workspace, name: str) -> None:
    """All but the lock. The note goes last: while it is there, the study is listed."""
    for path in sorted(workspace.folder(name).iterdir(), key=lambda path: path.name == NOTE):
        if path.name not in _LOCK_FILES:
            _remove(path)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
