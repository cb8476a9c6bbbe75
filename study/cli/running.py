"""Commands that compute: sweep, run, reproduce, check, paper."""

import sys
import textwrap
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from study import api
from study.cli import comparing, display
from study.cli.options import (
    WORKSPACE,
    Arguments,
    Folder,
    Json,
    Overrides,
    Target,
    config_and_overrides,
    print_json,
)

if TYPE_CHECKING:
    from study.results.result import Result
    from study.workflows.plan import Plan

app = typer.Typer()
app.add_typer(comparing.app)


@app.command()
def sweep(
    arguments: Arguments = None,
    study: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Go on with this study's own config, in place of CONFIG."),
    ] = None,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Run, resume or extend a study.

    CONFIG is a YAML file or a preset: orl (the default), auto, pie-kim, pie-gunturk, pie-lights,
    pie-poses, pie-tiny, yaleb-tiny, video.
    """
    from study.config.reading import read_configs
    from study.workflows.resuming import stored_config
    from study.workflows.side_by_side import plans_for
    from study.workspace import workspace_for

    with redirect_stdout(sys.stderr):  # a user's method may print
        if study is None:
            plans = plans_for(read_configs(*config_and_overrides(arguments)))
        else:
            plans = plans_for([stored_config(study, arguments or (), workspace_for(workspace))])
    carry_out(plans, workspace, as_json)


def carry_out(plans: "list[Plan]", workspace: Path, as_json: bool) -> None:
    from study.cli.progress import ProgressBar

    def show(results: "Sequence[Result]") -> None:
        if as_json:
            return print_json([one.summary for one in results] if len(results) > 1 else results[0].summary)
        for result in results:
            display.show_sweep(result, workspace)

    with _despite_refusal(show), redirect_stdout(sys.stderr), ProgressBar() as progress:
        results = api.carry_out_all(plans, workspace, progress)
    show(results)


@contextmanager
def _despite_refusal(show: "Callable[[Sequence[Result]], None]") -> Iterator[None]:
    """Scores that MLflow refuses to log are still shown, before the command fails."""
    from study.tracking.failures import Refused

    try:
        yield
    except Refused as refusal:
        if refusal.results:
            show(refusal.results)
        raise


@app.command()
def run(arguments: Arguments = None, workspace: Folder = WORKSPACE, as_json: Json = False) -> None:
    """Score one configuration on all probes, beside its controls."""
    config, overrides = config_and_overrides(arguments)
    with _despite_refusal(lambda results: _show_run(results[0], as_json)), redirect_stdout(sys.stderr):
        result = api.run(config, *overrides, workspace=workspace)
    _show_run(result, as_json)


def _show_run(result: "Result", as_json: bool) -> None:
    summary = result.summary
    for note in result.scorecard.notes:
        print(note, file=sys.stderr)
    if as_json:
        return print_json(summary)
    print(summary["answer"])
    display.show_scores(result)
    if summary["run_id"]:
        print(f"\nLogged as run {summary['run_id']}")


@app.command()
def reproduce(
    target: Target, overrides: Overrides = None, workspace: Folder = WORKSPACE, as_json: Json = False
) -> None:
    """Recompute a winner or a run, and compare with the record.

    Exits 1 if the data or the metrics differ. data.path=PATH says where the faces are now.
    """
    with redirect_stdout(sys.stderr):
        outcome = api.reproduce(target, *overrides or (), workspace=workspace)
    if as_json:
        print_json({"match": outcome.match} | asdict(outcome))
    else:
        rows = [[name, *pair] for name, pair in outcome.metrics.items()]
        display.show_table(["", "recorded", "recomputed"], rows)
        print(f"\nRun {outcome.run_id} {'matches' if outcome.match else 'does not match'} its record.")
        for kind, lines in outcome.differences.items():
            print(f"Different {kind}:", *lines, sep="\n  ")
        if outcome.causes:
            print("Likely causes:", *outcome.causes, sep="\n  ")
        elif outcome.notes:
            print(
                "Changed since it ran:",
                *(line for lines in outcome.notes.values() for line in lines),
                sep="\n  ",
            )
    raise typer.Exit(0 if outcome.match else 1)


@app.command()
def check(
    target: Annotated[str, typer.Argument(metavar="CONFIG|MODULE:CLASS")],
    overrides: Overrides = None,
    as_json: Json = False,
) -> None:
    """Try your own method, recogniser, metric or degradation against what every part promises.

    Exits 1 if a promise is broken.
    """
    with redirect_stdout(sys.stderr):
        promises = api.check(target, *overrides or ())
    if as_json:
        print_json(list(map(asdict, promises)))
    for one in () if as_json else promises:
        print(f"{'FAILED' if one.problem else 'ok':6}  {one.part} {one.promise}")
        if one.problem:
            print(textwrap.indent(one.problem, " " * 8))
    raise typer.Exit(1 if any(one.problem for one in promises) else 0)


@app.command()
def paper(
    name: Annotated[str, typer.Argument(metavar="gunturk|kim")],
    overrides: Overrides = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="By default in the workspace.")] = None,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Regenerate a paper's figures and tables.

    On ORL, or on data.path=PATH.
    """
    from rich.console import Console

    with redirect_stdout(sys.stderr), Console(stderr=True).status("Measuring every point of every curve"):
        result = api.paper(name, *overrides or (), workspace=workspace, out=out)
    if as_json:
        return print_json(result)
    for claim in result["claims"]:
        print("{source}: {claim}\n  {verdict}: {measured}".format(**claim))
    print(*result["notes"], f"\nFigures and tables are in {result['folder']}", sep="\n")
