"""What `study.compare` returns, once the page is written and logged."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dashboards.compared.as_text import as_markdown
from dashboards.compared.files import NAMES, Exhibits, flat_rows
from dashboards.compared.logging import log_comparison
from study.errors import Stopped
from study.files import write_whole
from study.names import slug
from study.outputs import FolderKind, OutputFolder
from study.results.compared.table import ComparisonTable
from study.results.result import frame
from study.tracking.tracker import Tracker
from study.workspace import Workspace

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class Comparison:
    table: ComparisonTable
    page: Path
    exported: list[Path]
    notes: list[str]
    """What MLflow could not take."""

    def __repr__(self) -> str:
        return as_markdown(self.table)

    @property
    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        places = {"page": str(self.page), "exported": list(map(str, self.exported)), "notes": self.notes}
        return self.table.summary() | places

    @property
    def cells(self) -> pd.DataFrame:
        """A row for each method or control under each camera, with its mean scores and marks."""
        return frame(flat_rows(self.table.cells))

    @property
    def differences(self) -> pd.DataFrame:
        """Each cell's rate against that of its camera's best method, and against bicubic's."""
        return frame(flat_rows(self.table.differences))

    @property
    def studies(self) -> pd.DataFrame:
        """A row for each study, with its winner's parameters and test scores."""
        return frame(flat_rows(self.table.studies))


def export_folder(place: object) -> OutputFolder | None:
    return (
        None if place is None else OutputFolder(place, FolderKind("comparison's tables and figures"), NAMES)
    )


def publish(table: ComparisonTable, workspace: Workspace, folder: OutputFolder | None) -> Comparison:
    design, exhibits, notes = table.design, Exhibits(table), []
    page = workspace.path / "comparisons" / f"{slug(design.name)}.html"
    write_whole(page, exhibits.page, private=True)
    exported = folder.write(exhibits.files) if folder else []
    try:
        log_comparison(Tracker(workspace.of(design.study_name(*design.studies[0]))), table, exhibits.files)
    except Stopped as error:
        notes.append(f"The table is not in MLflow, and the same command logs it. {error}")
    return Comparison(table, page, exported, notes)
