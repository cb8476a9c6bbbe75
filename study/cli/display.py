"""Results for a terminal. Users' text is never read as markup."""

import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.names import study_arguments
from study.results import phrases
from study.workspace import DEFAULT

if TYPE_CHECKING:
    from study.results.result import Result


def show_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Plain columns, so that nothing wraps or is cut off, and 5,000 rows print at once."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))


def _cell(value: Any) -> str:
    text = "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
    return text if text.isprintable() else repr(text)[1:-1]


def percent(rate: float | None) -> str | None:
    return None if rate is None else f"{rate:.1%}"


def show_scores(result: "Result") -> None:
    """The table of contenders, with the findings around it."""
    from study.results.score_table import score_tables  # `fsr --help` does without numpy

    card = result.scorecard
    findings = result.summary["findings"]
    print(*(finding["text"] for finding in findings if finding["topic"] == "scope"), end="\n\n")
    for table in score_tables(card):
        show_table(*table)
        print()
    for finding in findings:
        if finding["topic"] not in ("answer", "scope"):
            print(f"{'Warning: ' if finding['is_warning'] else ''}{phrases.printable(finding['text'])}")


def show_sweep(result: "Result", workspace: Path) -> None:
    from study.results.score_table import score_cells, score_headings

    summary, card = result.summary, result.scorecard
    best, counts = summary["best"], ", ".join(f"{n} {state}" for state, n in summary["trials"].items() if n)
    print(f"\n{summary['study']}: {counts}.\n{summary['answer']}")
    print(f"It had {best['validation_rate']:.1%} on validation, with")
    print("  " + " ".join(f"{key}={_cell(value)}" for key, value in best["params"].items()) + "\n")
    for section in ("method", "recognizer"):
        if len(ranked := summary[f"{section}s"]) > 1:
            rows = [[r["name"], *score_cells(card, r), r["trials"]] for r in ranked]
            show_table([section, "best on validation", *score_headings(card), "trials"], rows)
            print()
    _show_front(result)
    show_scores(result)
    commands = [["ui"], ["report"], ["reproduce"], ["export", "--out", "model.fsr"]]
    show_next(summary["study"], workspace, commands)


def show_next(name: str, workspace: Path, commands: list[list[str]]) -> None:
    print("\nNext:")
    place = [] if workspace == DEFAULT else ["--workspace", str(workspace)]
    for verb, *options in commands:
        print(f"  {_program()} {verb} {study_arguments(name, *options, *place)}")


def _show_front(result: "Result") -> None:
    from study.search.objective import TIME

    known = {metric.name: metric for metric in (TIME, *result.scorecard.metrics)}
    metrics = [known[name] for name in result.summary["objective"]]
    if front := result.summary["front"]:
        keys = list(dict.fromkeys(key for trial in front for key in trial["params"]))
        rows = (
            [t["number"], *(m.show(t["metrics"][m.name]) for m in metrics), *map(t["params"].get, keys)]
            for t in front
        )
        print("The Pareto front, on validation:")
        show_table(["trial", *(metric.heading for metric in metrics), *keys], rows)
        print()


def _program() -> str:
    """How the user can call fsr: by its path while its environment is not active."""
    return "fsr" if shutil.which("fsr") or Path(sys.argv[0]).name != "fsr" else shlex.quote(sys.argv[0])
