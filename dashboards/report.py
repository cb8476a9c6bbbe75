"""Writing the report of one study or several, and logging it with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dashboards.charts import styled
from dashboards.comparison import comparison_chapter
from dashboards.page import Chapter, render
from dashboards.study_chapter import study_chapter
from study.errors import InputError, Stopped
from study.outputs import REPORT, REPORT_EXPORTS, OutputFile, OutputFolder
from study.results.study_pairs import pairs
from study.search.record import StudyRecord
from study.search.store import read_study
from study.tracking.records import MISTAKES_FILE, SHEET_FILE, TEST_SHEET_FILE
from study.tracking.tracker import Tracker
from study.workflows.commands import commands
from study.workspace import Workspace


@dataclass(frozen=True)
class Report:
    path: Path
    answer: str
    """The sentence that it opens with."""
    warnings: list[str]
    comparisons: list[dict[str, Any]] = field(repr=False)
    """One for every two studies."""
    exported: list[Path] = field(repr=False)
    notes: list[str]
    """What MLflow could not give or take."""

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return vars(self) | {"path": str(self.path), "exported": [str(path) for path in self.exported]}


class StudyFiles:
    """The files of a study's MLflow runs. The report does without them, and says so."""

    def __init__(self, tracker: Tracker, record: StudyRecord) -> None:
        self.record, self._tracker = record, tracker
        self.problem: str | None = None

    def pictures(self) -> dict[str, bytes]:
        record, wanted = self.record, {}
        if record.best and record.result:
            wanted["test"] = record.best, TEST_SHEET_FILE
            wanted |= {"mistakes": (record.best, MISTAKES_FILE)} if record.result.mistakes else {}
        if len(leaders := record.leaders()) > 1 or not record.result:
            wanted |= {f"trial {one.number}": (one, SHEET_FILE) for one in leaders}
        found = {
            name: self._try(self._tracker.fetch, trial.run_id, file) for name, (trial, file) in wanted.items()
        }
        return {name: png for name, png in found.items() if png}

    def attach(self, name: str, page: bytes) -> None:
        if self.record.best and not self._tracker.is_read_only:
            self._try(self._tracker.attach, self.record.best.run_id, {name: page})

    def _try(self, method: Callable[[str, Any], Any], run_id: str | None, what: Any) -> Any:
        """After a server has failed once it is not asked again, since each try may take long."""
        if self.problem and not self._tracker.database:
            return None
        if not run_id or self._tracker.is_empty:
            self.problem = "MLflow lacks some of its runs."
            return None
        try:
            return method(run_id, what)
        except Stopped as error:
            self.problem = str(error)
            return None


def chapters_of(
    workspace: Workspace, runs: list[StudyFiles], compared: list[dict[str, Any]]
) -> list[Chapter]:
    with styled():
        chapters = [comparison_chapter([own.record for own in runs], compared)] if compared else []
        for own in runs:
            chapters.append(study_chapter(own.record, own.pictures(), winner_commands(own.record, workspace)))
            if own.problem:
                chapters[-1].facts["Missing pictures"] = own.problem
    return chapters


def write_report(
    workspace: Workspace, names: Sequence[str], out: str | Path, export: str | Path | None = None
) -> Report:
    if not names:
        raise InputError("name at least one study to report on")
    output = OutputFile(out, REPORT)
    folder = None if export is None else OutputFolder(export, REPORT_EXPORTS)
    records = [read_study(workspace, name) for name in dict.fromkeys(names)]
    runs = [StudyFiles(Tracker(workspace.of(record.name)), record) for record in records]
    compared = pairs(records)
    chapters = chapters_of(workspace, runs, compared)
    page = render(chapters).encode()
    exported = []
    if folder:  # first, since it may still refuse a name
        exported = folder.write(
            {
                str(Path(chapter.folder if compared else "", name)): content
                for chapter in chapters
                for name, content in chapter.files()
            }
        )
    output.write(page)
    for own in runs:
        own.attach("comparison.html" if compared else "report.html", page)
    notes = [
        f"The report of {record.name} may lack pictures, or not be logged. {own.problem}"
        for record, own in zip(records, runs, strict=True)
        if own.problem
    ]
    return Report(output.path, chapters[0].answer, chapters[0].warnings, compared, exported, notes)


def winner_commands(record: StudyRecord, workspace: Workspace) -> str:
    """Until MLflow has the best trial's run, they go by the study's name."""
    run_id = record.best and record.best.run_id
    reproduce, run = commands([run_id] if run_id else ["--", record.name], workspace.path)
    lines = [
        "# Recompute the best trial without caches, and compare it with its record",
        reproduce,
        "# Score its config on all probes",
        run,
    ]
    return "\n".join(lines)
