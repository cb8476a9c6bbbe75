"""The arguments and options that commands share."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

Arguments = Annotated[list[str] | None, typer.Argument(metavar="[CONFIG] [KEY=VALUE]...", show_default=False)]
Overrides = Annotated[list[str] | None, typer.Argument(metavar="[KEY=VALUE]...", show_default=False)]
Study = Annotated[str, typer.Argument(metavar="STUDY")]
Target = Annotated[str, typer.Argument(metavar="STUDY_OR_RUN_ID")]
Folder = Annotated[
    Path, typer.Option("--workspace", "-w", metavar="DIR", help="The folder that holds the studies.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
WORKSPACE = Path("fsr-runs")


def config_and_overrides(arguments: list[str] | None) -> tuple[str, list[str]]:
    """Without a first argument that names one, the config is the `orl` preset."""
    first, *rest = arguments or ["orl"]
    return ("orl", [first, *rest]) if "=" in first and not Path(first).is_file() else (first, rest)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))
