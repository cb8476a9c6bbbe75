"""Commands that only read: studies, trials, best, data."""

from pathlib import Path
from typing import Annotated

import typer

from study import api
from study.cli.display import percent, show_table
from study.cli.options import WORKSPACE, Folder, Json, Study, print_json
from study.workspace import workspace_for

app = typer.Typer()


@app.command()
def studies(workspace: Folder = WORKSPACE, as_json: Json = False) -> None:
    """List the workspace's studies."""
    rows = api.study_rows(workspace)
    if as_json:
        return print_json(rows)
    counts = ["study", "complete", "pruned", "failed"]
    cells = (
        [*map(row.get, counts), percent(row["validation_rate"]), percent(row["test_rate"])]
        for row in rows
        if not row.get("problem")
    )
    show_table([*counts, "validation", "test"], cells)
    for row in rows:
        if row.get("problem"):
            print(f"{row['study']} cannot be read: {row['problem']}")


@app.command()
def trials(
    study: Study,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every column as CSV.")] = False,
) -> None:
    """List a study's trials."""
    from study import tables
    from study.results import summaries
    from study.search.store import read_study

    record = read_study(workspace_for(workspace), study)
    found, first = record.trials, record.objective.metrics[0]
    if as_json:
        return print_json([summaries.trial_summary(trial) for trial in found])
    if as_csv:
        return print(tables.as_csv(map(summaries.trial_row, found)), end="")
    keys = list(dict.fromkeys(key for trial in found for key in trial.params))
    values = (percent(t.value) if first.is_share or t.value is None else first.show(t.value) for t in found)
    rows = (
        [t.number, t.state, value, *map(t.params.get, keys), t.reason or ""]
        for t, value in zip(found, values, strict=True)
    )
    show_table(["trial", "state", f"validation {first.name}", *keys, ""], rows)


@app.command()
def best(study: Study, workspace: Folder = WORKSPACE, as_json: Json = False) -> None:
    """Print the winner as a complete config for `fsr run`. STUDY may also be the winner's run id."""
    from study.config.yaml_text import render

    config = api.best(study, workspace=workspace)
    print_json(config) if as_json else print(render(config), end="")


@app.command()
def data(
    arguments: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH] [KEY=VALUE]...", show_default=False)
    ] = None,
    sheet: Annotated[Path | None, typer.Option(metavar="PNG", help="Write a contact sheet.")] = None,
    as_json: Json = False,
) -> None:
    """Say what a data set holds.

    Without PATH: the embedded ORL faces.
    """
    from study.config.reading import read_config
    from study.data.describe import contact_sheet, describe
    from study.data.listing import some
    from study.data.load import load
    from study.outputs import SHEET, OutputFile, sheet_png

    output = OutputFile(sheet, SHEET) if sheet else None
    paths = [item for item in arguments or () if "=" not in item or Path(item).exists()]
    keys = [item for item in arguments or () if item not in paths]
    overrides = [item if "." in item.partition("=")[0] else f"data.{item}" for item in keys]
    where = None if not paths or (paths == ["orl"] and not Path("orl").exists()) else paths
    config = read_config({"data": {"path": where}, "method": {"name": "bicubic"}}, overrides)
    faces = load(config.data, config.camera.frames)
    if output:
        output.write(sheet_png(contact_sheet(faces)))
    facts = describe(faces)
    if as_json:
        return print_json(facts)
    each = " to ".join(map(str, sorted({facts["min_per_subject"], facts["max_per_subject"]})))
    samples = "images" if facts["frames"] == 1 else f"runs of {facts['frames']} frames"
    print(f"{facts['images']} {samples} of {facts['subjects']} people ({each} each)")
    print(f"{facts['height']} high, {facts['width']} wide\nChecksum {facts['checksum']}")
    details = {
        "Conditions": facts["conditions"],
        "Splits": [f"{count} {split}" for split, count in facts["splits"].items()],
        f"{facts['duplicates']} repeat another image": [" = ".join(group) for group in facts["identical"]],
    }
    lines = [f"{title}: {some(items, 8)}" for title, items in details.items() if items]
    for line in lines + facts["notes"]:
        print(line)
