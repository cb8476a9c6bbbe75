"""Reading a pack into a workspace's own stores. None of its code is run."""

import json
import re
import uuid
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from shlex import join
from typing import Any

from pydantic import TypeAdapter

from study.config.paths import PATH_KEYS
from study.config.schema import Config, flatten
from study.errors import InputError, Stopped
from study.files import make_folder, write_whole
from study.names import study_arguments
from study.outputs import as_path
from study.results.summaries import study_row, sweep_summary
from study.search.backends import JOURNAL
from study.search.record import StudyRecord
from study.search.store import WINNER_LOGGED, read_study
from study.search.whole_study import Journal
from study.tracking.experiments import STUDY_TAG, StudyKey
from study.tracking.run_copies import RunCopy, write_run
from study.tracking.study_experiment import check_name_is_free
from study.tracking.tracker import UNPACKED_TAG, Tracker
from study.workflows.commands import write_commands
from study.workflows.delete import held, remove_study
from study.workflows.packs import folder
from study.workflows.packs.archive import CODE, FILES, FILES_MARK, RUNS, Archive
from study.workflows.packs.pins import requirements
from study.workflows.packs.rewriting import MACHINE_KEYS, Rewriter, config_in, described, is_packed_file
from study.workflows.packs.sources import own_parts
from study.workflows.rename import check_is_free, checked_name
from study.workspace import DEFAULT, Workspace


@dataclass(frozen=True)
class Unpacked:
    study: str
    config: Path
    """With it, `sweep` extends the study."""
    requirements: Path
    code: Path | None
    """The `method_folder` that lets the pack's code run, if it has any."""
    notes: list[str]
    commands: list[str]
    """Those that report, reproduce and extend it."""


def unpack(file: str | Path, workspace: Workspace, name: str | None = None) -> Unpacked:
    """The study gets a new id, so that it shares nothing with its original."""
    path = as_path(file, "pack")
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    own = Workspace(workspace.path)  # on no server, whatever the environment names
    with ExitStack() as stack:
        with _as_damage(path):
            archive = Archive(stack.enter_context(zipfile.ZipFile(path)), path)
            contents = _Contents(archive, own, checked_name(archive.about.study if name is None else name))
        record = contents.journal.record()
        own.create()
        with held(own, record.name):
            _make_way(record.name, own)
            try:
                _store(contents, own)
            except (InputError, Stopped, OSError):
                remove_study(own, record.name)
                raise
    return _summary(record, contents, own)


@contextmanager
def _as_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:  # zipfile, JSON, Optuna and pydantic each have their own
        reason = " ".join(str(error).split()) or type(error).__name__
        raise InputError(f"{path} is not an fsr pack, or is damaged: {reason!a:.200}") from None


class _Contents:
    """All of a pack, checked, and rewritten for its place in the workspace."""

    def __init__(self, archive: Archive, workspace: Workspace, name: str) -> None:
        self.about, study_id = archive.about, uuid.uuid4().hex
        packed = Journal(self.about.study, archive.read(JOURNAL))
        if not re.fullmatch("[0-9a-f]{32}", old_id := packed.record().id):
            raise ValueError("its study has no id")
        self.folder = workspace.unpacked(study_id)
        replacements = {old_id: study_id, FILES_MARK: str(self.folder / folder.FILES_FOLDER)}
        rewriter = Rewriter(replacements, self.about.with_faces)
        self.journal = packed.copy(name, rewriter.values)
        _check_record(self.journal.record())
        self.files = {f"{folder.FILES_FOLDER}/{n}": archive.read(FILES + n) for n in archive.names(FILES)}
        for path in archive.names(CODE):
            if path.endswith(".py"):
                self.files[f"{folder.CODE_FOLDER}/{path}"] = archive.read(CODE + path)
        self.files[folder.REQUIREMENTS] = requirements(self.about.pins).encode()
        self.runs = [
            (replace(run, tags=run.tags | {STUDY_TAG: study_id, UNPACKED_TAG: "true"}), files)
            for run, files in _runs(archive, rewriter)
        ]


def _runs(archive: Archive, rewriter: Rewriter) -> Iterator[tuple[RunCopy, dict[str, bytes]]]:
    files: dict[str, dict[str, bytes]] = defaultdict(dict)
    for path in archive.names(RUNS):
        run_id, _, name = path.partition("/")
        if is_packed_file(name, with_faces=rewriter.with_faces):
            files[run_id][name] = content = rewriter.file(name, archive.read(RUNS + path))
            if (tree := config_in(name, content)) is not None:
                _check_config(tree)
    reader = TypeAdapter(RunCopy)
    for path in archive.names(RUNS):
        if "/" not in path:
            run = reader.validate_python(json.loads(archive.read(RUNS + path)))
            yield rewriter.run(run), files.pop(run.id, {})


def _check_record(record: StudyRecord) -> None:
    """A study that cannot be shown must not get into the workspace."""
    study_row(record.name, record)
    sweep_summary(record)
    _check_config(record.config)
    if record.last_scorecard:
        _check_config(record.last_scorecard.config)


def _check_config(tree: Any) -> None:
    config = Config.model_validate(tree)
    if config.search.storage or tree.keys() & MACHINE_KEYS:
        raise ValueError("a config in it names a server or a folder of code")


def _make_way(name: str, workspace: Workspace) -> None:
    if (note := workspace.note(name)) and note.unfinished[:1] == ("unpack",):
        remove_study(workspace, name)
    try:
        check_is_free(name, workspace)
        check_name_is_free(Tracker(workspace), None, name)
    except InputError as error:
        raise InputError(f"{error} with --name, or another --workspace") from None


def _store(contents: _Contents, workspace: Workspace) -> None:
    """The journal comes first, since its id is what finds the rest after an interruption."""
    journal, tracker = contents.journal, Tracker(workspace)
    record = journal.record()
    workspace.enrol(record.name, ("unpack", "FILE"))
    winner = journal.store.noted(WINNER_LOGGED)
    journal.store.forget_runs(record)
    journal.save(workspace)
    for path, content in contents.files.items():
        write_whole(contents.folder / path, content, private=True)
    if contents.about.files:
        make_folder(contents.folder / folder.FILES_FOLDER, private=True)
    folder.write_config(record, workspace)
    record = read_study(workspace, record.name)  # which knows its workspace
    for run, files in contents.runs:
        run_id = write_run(tracker, StudyKey(record.name, record.id), described(run, record), files)
        if "fsr.trial" in run.tags:
            journal.store.note(f"run:{run.tags['fsr.trial']}", run_id)
        if run.tags.get("fsr.role") == "winner":
            write_commands(tracker, run_id)
    journal.store.note(WINNER_LOGGED, winner)
    journal.save(workspace)
    workspace.enrol(record.name)


def _summary(record: StudyRecord, contents: _Contents, workspace: Workspace) -> Unpacked:
    code = contents.folder / folder.CODE_FOLDER if own_parts(record.config) else None
    config, packages = (contents.folder / name for name in (folder.CONFIG, folder.REQUIREMENTS))
    pins, settings = contents.about.pins, flatten(record.config)
    data = {key: settings[key] for key in PATH_KEYS if key in settings}
    notes = [f"It ran on fsr {pins.fsr} and Python {pins.python}, with the packages in {packages}."]
    notes += [f"For {key}, give the path of your own copy of {value}." for key, value in data.items()]
    for name in contents.about.files:
        if f"{folder.FILES_FOLDER}/{name}" not in contents.files:
            notes.append(
                f"It needs {name}, which the pack lacks: put it in {contents.folder / folder.FILES_FOLDER}."
            )
    if code:
        notes.append(
            f"Its code is in {code}. Read it first: with method_folder it runs with all your rights."
        )
    place = [] if workspace.path == DEFAULT.resolve() else ["--workspace", str(workspace.path)]
    overrides = [f"{key}=PATH" for key in data] + ([folder.trusting(code)] if code else [])
    more = f"search.trials={2 * len(record.trials)}"
    commands = [
        f"fsr report {study_arguments(record.name, *place)}",
        " ".join([f"fsr reproduce {study_arguments(record.name, *place)}", *overrides]),
        " ".join([join(["fsr", "sweep", str(config), *place, more]), *overrides]),
    ]
    return Unpacked(record.name, config, packages, code, notes, commands)
