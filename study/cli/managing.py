"""Commands that take a study as a whole: rename, delete, pack, unpack."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from study import api
from study.cli.options import WORKSPACE, Folder, Json, Study, print_json
from study.results.phrases import printable

app = typer.Typer()


@app.command()
def rename(
    old: Annotated[str, typer.Argument(metavar="OLD")],
    new: Annotated[str, typer.Argument(metavar="NEW")],
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Rename a study in Optuna, MLflow and the workspace."""
    api.rename(old, new, workspace=workspace)
    if as_json:
        return print_json({"study": new, "was": old})
    print(f"{old} is now {new}. To extend it, give its config that name.")


@app.command()
def delete(
    study: Study,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Delete a study for good, with its runs and pictures."""
    notes = api.delete(study, yes=yes, workspace=workspace)
    print_json({"study": study, "notes": notes}) if as_json else print(f"Deleted {study}.", *notes, sep="\n")


@app.command()
def pack(
    study: Study,
    out: Annotated[Path, typer.Option("--out", "-o", metavar="FILE", help="A zip file.", show_default=False)],
    with_faces: Annotated[
        bool, typer.Option("--with-faces", help="Add the runs' pictures, and what your code printed.")
    ] = False,
    with_files: Annotated[
        bool, typer.Option("--with-files", help="Add the files that parameters name, such as weights.")
    ] = False,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Write a study as one file for a co-author or reviewer.

    It has the config, trials, results, your code and pinned packages, and no face.
    """
    packed = api.pack(study, out, with_faces=with_faces, with_files=with_files, workspace=workspace)
    print_json(_plain(packed)) if as_json else print(f"Wrote {packed.path}", *packed.notes, sep="\n")


@app.command()
def unpack(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="By default its own.")] = None,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Add a packed study to the workspace.

    Its code runs only in a later command that is given method_folder=FOLDER.
    """
    unpacked = api.unpack(file, name=name, workspace=workspace)
    if as_json:
        return print_json(_plain(unpacked))
    lines = [f"Unpacked {unpacked.study}.", *unpacked.notes, "", "Next:"]
    print(*map(printable, lines + [f"  {command}" for command in unpacked.commands]), sep="\n")


def _plain(outcome: Any) -> dict[str, Any]:
    return {key: str(value) if isinstance(value, Path) else value for key, value in asdict(outcome).items()}
