"""Commands that put a winner to use: export, reconstruct, identify."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any

import typer

from study import api
from study.cli.display import show_table
from study.cli.options import WORKSPACE, Folder, Json, Overrides, Target, print_json
from study.results.phrases import small_percent

app = typer.Typer()

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL")]
Inputs = Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Images, folders of them, or clips.")]
Clips = Annotated[bool, typer.Option("--clips", help="Take each folder of images as the frames of one clip.")]
MethodFolder = Annotated[
    Path, typer.Option(metavar="DIR", help="Where the model's own method or recogniser is.")
]


@app.command()
def export(
    target: Target,
    overrides: Overrides = None,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The file to write.")] = Path("model.fsr"),
    probes: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write the test probes here.")
    ] = None,
    trial: Annotated[
        int | None, typer.Option(metavar="NUMBER", help="This trial of the study, in place of its winner.")
    ] = None,
    workspace: Folder = WORKSPACE,
    as_json: Json = False,
) -> None:
    """Write a study's winner as one model file."""
    from study.outputs import MODEL, OutputFile

    OutputFile(out, MODEL)  # refuse the place before the work
    with redirect_stdout(sys.stderr):
        model = api.export(target, *overrides or (), workspace=workspace, probes=probes, trial=trial)
    model.save(out)
    if as_json:
        return print_json({"model": str(out)} | model.about)
    parts = f"{model.about['method']['name']} and {model.about['recognizer']['name']}"
    height, width = model.camera.low_shape
    print(f"Wrote {out}: {parts}, for {len(model.people)} people and {height}×{width} frames")
    if model.threshold is not None:
        far = small_percent(model.about["far"])
        print(f'It answers "no match" from a distance of {model.threshold:.4g}, set for {far}% false accepts')


def _load(path: Path, paths: list[Path], clips: bool, method_folder: Path) -> tuple[Any, Any]:
    from study.data.inputs import read_inputs
    from study.model import Model

    model = Model.load(path, method_folder)
    inputs = read_inputs(paths, model.camera.frames, model.camera.low_shape, clips=clips, color=model.color)
    for note in inputs.notes:
        print(note)
    return model, inputs


@app.command()
def reconstruct(
    model: ModelFile,
    inputs: Inputs,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")] = Path("reconstructed"),
    clips: Clips = False,
    method_folder: MethodFolder = Path(),
    as_json: Json = False,
) -> None:
    """Estimate high-resolution faces with an exported model."""
    from study.workflows import apply

    with redirect_stdout(sys.stderr):
        written = apply.reconstruct(*_load(model, inputs, clips, method_folder), out)
    print_json(written) if as_json else print(f"Wrote {len(written)} faces to {out}")


@app.command()
def identify(
    model: ModelFile,
    inputs: Inputs,
    top: Annotated[int, typer.Option(min=1, help="Candidates for each input.")] = 5,
    clips: Clips = False,
    method_folder: MethodFolder = Path(),
    as_json: Json = False,
) -> None:
    """Rank an exported model's people for each input.

    A model that was scored with impostors also gives an answer: the person, or "no match".
    """
    from study.workflows import apply

    with redirect_stdout(sys.stderr):
        loaded, named = _load(model, inputs, clips, method_folder)
        answers = apply.identify(loaded, named, top)
    if as_json:
        return print_json(answers)
    headings, rows = ["input"] if loaded.threshold is None else ["input", "answer"], []
    for answer in answers:
        opening = [answer["source"], "no match" if answer["match"] is None else answer["match"]]
        for candidate in answer["candidates"]:
            cells = opening if candidate["rank"] == 1 else ["", ""]
            rows.append([*cells[: len(headings)], *candidate.values()])
    show_table([*headings, "rank", "person", "distance"], rows)
