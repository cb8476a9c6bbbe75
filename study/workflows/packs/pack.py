"""Writing a pack."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from study.config.paths import PATH_KEYS
from study.config.schema import flatten
from study.config.yaml_text import render
from study.errors import InputError
from study.outputs import PACK, OutputFile
from study.results.study_findings import study_findings
from study.results.summaries import trial_row
from study.search.backends import JOURNAL
from study.search.record import StudyRecord
from study.search.store import read_study
from study.search.whole_study import Journal
from study.tables import as_csv
from study.tracking.records import CONFIG_FILE, recorded_provenance
from study.tracking.run_copies import RunCopy, read_files, read_runs
from study.tracking.tracker import Tracker
from study.urls import address, without_password
from study.workflows.packs import sources
from study.workflows.packs.archive import ABOUT, CODE, FILES, FILES_MARK, RUNS, About, write_archive
from study.workflows.packs.folder import CODE_FOLDER, CONFIG, REQUIREMENTS
from study.workflows.packs.pins import pins_of, requirements
from study.workflows.packs.rewriting import Rewriter, described, is_packed_file, strings_in
from study.workflows.recorded import study_key
from study.workspace import Workspace

_README = """\
The study {name}, packed by fsr.

{findings}

trials.csv has its trials, config.yaml its settings, and code/ any code of its author's.
To report, reproduce or extend it with your own copy of the faces, install the packages
in requirements.txt and fsr, and run `fsr unpack` on this file.
"""


@dataclass(frozen=True)
class Packed:
    path: Path
    study: str
    notes: list[str]
    """What the pack holds or lacks that its sender should know."""


def pack(name: str, workspace: Workspace, out: str | Path, *, with_faces: bool, with_files: bool) -> Packed:
    output = OutputFile(out, PACK)
    read_study(workspace, name)
    own = workspace.of(name)
    if note := own.note(name):
        note.check_finished()
    journal = Journal.of(own, name)  # a sweep may be adding to the study
    record, tracker = journal.record(), Tracker(own)
    runs = _runs(record, tracker)
    files = [read_files(tracker, run, lambda n: is_packed_file(n, with_faces=with_faces)) for run in runs]
    if CONFIG_FILE not in files[0]:
        raise InputError(f"MLflow has lost files of {name}; repeating its `fsr sweep` logs them again")

    recorded = recorded_provenance(runs[0].tags)
    code, versions = _code(record, runs, files[0], own)
    configs = [record.config, *(json.loads(one[CONFIG_FILE]) for one in files if CONFIG_FILE in one)]
    configs += [record.last_scorecard.config] if record.last_scorecard else []
    paths = {Path(text) for text in strings_in(configs) if text.startswith("/")}
    file_paths = {file: sorted(path for path in paths if path.name == file) for file in recorded.files}
    rewriter = Rewriter(_replacements(configs, file_paths, own), with_faces)
    pins, notes = pins_of(versions)
    packed = journal.copy(name, rewriter.values)

    def members() -> Iterator[tuple[str, bytes]]:
        about = About(study=name, with_faces=with_faces, files=recorded.files, pins=pins)
        yield ABOUT, about.model_dump_json(indent=2).encode()
        yield REQUIREMENTS, requirements(pins).encode()
        yield from _study_members(packed)
        shown = packed.record()
        yield from ((CODE + path, text) for path, text in code.items())
        for file, digest in recorded.files.items() if with_files else ():
            yield FILES + file, sources.read_file(file_paths[file] or [Path(file)], digest)
        for run, own_files in zip(runs, files, strict=True):
            yield f"{RUNS}{run.id}.json", json.dumps(asdict(described(rewriter.run(run), shown))).encode()
            yield from ((f"{RUNS}{run.id}/{n}", rewriter.file(n, text)) for n, text in own_files.items())

    with output.open() as file:
        write_archive(file, members())
    return Packed(output.path, name, _what_it_holds(list(recorded.files), with_faces, with_files) + notes)


def _runs(record: StudyRecord, tracker: Tracker) -> list[RunCopy]:
    """The best trial's first."""
    if not (best := record.best):
        raise InputError(f"the study {record.name} has no complete trial yet")
    found = [] if tracker.is_empty else read_runs(tracker, study_key(record))
    runs = [run for run in found if int(run.tags.get("fsr.trial", 0)) < len(record.trials)]
    runs.sort(key=lambda run: run.tags.get("fsr.trial") != str(best.number))
    if not runs or runs[0].tags.get("fsr.trial") != str(best.number):
        raise InputError(
            f"MLflow at {tracker.place} has no run for the best trial of {record.name}; "
            "repeating its `fsr sweep` logs it"
        )
    return runs


def _code(
    record: StudyRecord, runs: list[RunCopy], best_files: dict[str, bytes], workspace: Workspace
) -> tuple[dict[str, bytes], dict[str, str]]:
    """The user's source files, and the versions of the packages that the study ran on."""
    recorded = recorded_provenance(runs[0].tags)
    code = {path.removeprefix(CODE): text for path, text in best_files.items() if path.startswith(CODE)}
    if not sources.own_parts(record.config) or sources.is_recorded_code(code, recorded):
        return code, recorded.versions
    folder = Path(record.config.get("method_folder") or workspace.unpacked(record.id) / CODE_FOLDER)
    code, now = sources.read_code(record, runs, folder if folder.is_dir() else Path.cwd())
    return code, now.versions | recorded.versions


def _replacements(configs: list[dict], file_paths: dict[str, list[Path]], own: Workspace) -> dict[str, str]:
    """For what says where the sender keeps things."""
    data_keys = [key for key in PATH_KEYS if key.startswith("data.")]
    data = strings_in([flatten(config).get(key) for config in configs for key in data_keys])
    found = {path: Path(path).name for path in data if Path(path).is_absolute() and Path(path).name}
    found |= {str(path): f"{FILES_MARK}/{name}" for name, paths in file_paths.items() for path in paths}
    for url in filter(None, (own.storage, own.tracking)):
        host = address(url)[0]
        words = [url, without_password(url), host if "." in host or ":" in host else None]  # not a plain word
        found |= dict.fromkeys(filter(None, words), "SERVER")
    return found


def _study_members(journal: Journal) -> Iterator[tuple[str, bytes]]:
    """The journal, and for a reader without fsr what it says."""
    record = journal.record()
    findings = "\n".join(f"{'Warning: ' * one.is_warning}{one.text}" for one in study_findings(record))
    yield JOURNAL, journal.content
    yield "README.txt", _README.format(name=record.name, findings=findings).encode()
    yield CONFIG, render(record.config).encode()
    yield "trials.csv", as_csv(map(trial_row, record.trials)).encode()


def _what_it_holds(files: list[str], with_faces: bool, with_files: bool) -> list[str]:
    faces = "It holds pictures of faces: pass it on only as their licence allows."
    notes = [faces if with_faces else "It holds no picture, and nothing that your code printed."]
    if files and with_files:
        notes.append(f"It holds {', '.join(files)}, from which faces may be made if they were fitted on any.")
    elif files:
        notes.append(f"It lacks {', '.join(files)}, which reproducing needs; --with-files adds them.")
    return notes
