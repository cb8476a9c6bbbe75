"""Commands that show results: ui, report."""

import sys
import threading
from pathlib import Path
from typing import Annotated

import typer

from study import api
from study.cli.display import show_table
from study.cli.options import WORKSPACE, Folder, Json, print_json

app = typer.Typer()


@app.command()
def ui(
    study: Annotated[str | None, typer.Argument(metavar="[STUDY]", show_default=False)] = None,
    workspace: Folder = WORKSPACE,
    port: Annotated[
        int,
        typer.Option(min=0, max=65535, help="MLflow's; the page has the next. If busy, a free one is taken."),
    ] = 5000,
    serve: Annotated[
        bool, typer.Option("--serve", help="Serve the page also for a study on your own MLflow server.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Serve a live page of the studies, and MLflow.

    Without STUDY it opens on a running study, or else the latest.
    """
    from dashboards.ui import showing

    with showing(api.workspace_for(workspace), study, port, serve=serve) as shown:
        is_serving = bool(shown.server or shown.page)
        if as_json:
            start = {"study": shown.experiment, "url": shown.url, "mlflow": shown.mlflow}
            print_json(start | {"views": shown.links, "serving": is_serving})
        else:
            links = ({"Start here": shown.page} if shown.page else {}) | shown.links
            show_table([shown.experiment, ""], ([f"  {name}", link] for name, link in links.items()))
        sys.stdout.flush()
        if not is_serving:
            return print("For the live page of the studies, add --serve.", file=sys.stderr)
        print("Serving this machine only. Ctrl-C stops it.", file=sys.stderr)
        shown.server.wait() if shown.server else threading.Event().wait()


@app.command()
def report(
    studies: Annotated[list[str], typer.Argument(metavar="STUDY...", show_default=False)],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="HTML")] = Path("report.html"),
    export: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also write tables as CSV and LaTeX, and figures as SVG and PDF."),
    ] = None,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Write a study's findings, or compare several, in one HTML file."""
    written = api.report(*studies, workspace=workspace, out=out, export=export)
    for note in written.notes:
        print(note, file=sys.stderr)
    if as_json:
        return print_json(written.summary)
    print(written.answer, *written.warnings, sep="\n")
    print(f"\nWrote {written.path}" + (f", and {len(written.exported)} files in {export}" if export else ""))
