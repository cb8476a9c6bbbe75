"""The command `compare`."""

import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from study import api
from study.cli import display
from study.cli.options import WORKSPACE, Arguments, Folder, Json, config_and_overrides, print_json

if TYPE_CHECKING:
    from dashboards.compared.result import Comparison
    from study.config.design import Design
    from study.workflows.plan import Plan

app = typer.Typer()


@app.command()
def compare(
    arguments: Arguments = None,
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write tables as LaTeX, CSV and Markdown, and figures as PDF."),
    ] = None,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Tune every method under every camera with one budget, and make the table.

    For example: fsr compare orl 'compare.methods=[kim,posterior]' 'camera.scale=[4,8]' search.trials=20
    """
    from study.cli.progress import ProgressBar

    config, overrides = config_and_overrides(arguments)
    with redirect_stdout(sys.stderr), ProgressBar() as progress:  # a user's method may print
        comparison = api.observed_compare(config, overrides, workspace, export, progress)
    show(comparison, workspace, as_json)


def carry_out(design: "Design", plans: "list[Plan]", workspace: Path) -> None:
    """As a submitted job."""
    from study.cli.progress import ProgressBar

    with redirect_stdout(sys.stderr), ProgressBar() as progress:
        comparison = api.carry_out_comparison(design, plans, workspace, progress)
    show(comparison, workspace, as_json=False)


def show(comparison: "Comparison", workspace: Path, as_json: bool) -> None:
    """Exits 1 if a study has no result."""
    from dashboards.compared.as_text import WIDTH, as_markdown
    from dashboards.compared.logging import SUFFIX

    for note in comparison.notes:
        print(note, file=sys.stderr)
    if as_json:
        print_json(comparison.summary)
    else:
        print(f"\n{as_markdown(comparison.table, shutil.get_terminal_size((WIDTH, 0)).columns)}")
        files = comparison.exported
        print(
            f"Wrote {comparison.page}" + (f", and {len(files)} files in {files[0].parent}" if files else "")
        )
        display.show_next(comparison.table.design.name + SUFFIX, workspace, [["ui"]])
    if comparison.table.failures:
        raise typer.Exit(1)
