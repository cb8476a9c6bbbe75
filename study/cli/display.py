"""Results for a terminal. Users' text is never read as markup."""

import shlex
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.metrics.description import RATE, MetricDescription, far_of
from study.names import study_arguments
from study.results import phrases
from study.workspace import DEFAULT

if TYPE_CHECKING:
    from study.evaluation.scorecard import Scorecard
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


def _interval(score: dict[str, Any]) -> str:
    return f"{phrases.percent(score['rate_low'])} to {phrases.percent(score['rate_high'])}"


def _other_metrics(result: "Result") -> list[MetricDescription]:
    return [metric for metric in result.scorecard.metrics if metric.in_tables and metric.name != RATE]


def _shown(metrics: list[MetricDescription], score: dict[str, Any]) -> list[str | None]:
    return [None if score[metric.name] is None else metric.show(score[metric.name]) for metric in metrics]


def _label(card: "Scorecard", contender: str) -> str:
    return card.label(contender) if contender in ("method", "start") else contender


def _show_verification(card: "Scorecard") -> None:
    """Each rate at a threshold stands beside the false accepts that it really got."""
    from study.results.verification import verification_metrics  # `fsr --help` does without numpy

    columns: list[tuple[str, str, Callable[[float], str]]] = []
    for metric in verification_metrics(card):
        columns.append((metric.heading, metric.name, metric.show))
        if far_of(metric.name) in card.score:
            columns.append(("at false accepts (%)", far_of(metric.name), phrases.small_percent))
    if columns:
        rows = (
            [_label(card, name), *(show(card.scores[name][key]) for _, key, show in columns)]
            for name in card.contenders
        )
        show_table(["", *(heading for heading, _, _ in columns)], rows)
        print()


def show_scores(result: "Result") -> None:
    """The table of contenders, with the findings around it."""
    card, metrics, rows = result.scorecard, _other_metrics(result), []
    findings = result.summary["findings"]
    print(*(finding["text"] for finding in findings if finding["topic"] == "scope"), end="\n\n")
    for name in card.contenders:
        score, found = card.scores[name], card.comparisons.get(name)
        lead = f"{phrases.lead(found)}: {found['verdict']}" if found else ""
        rows.append(
            [_label(card, name), percent(score[RATE]), _interval(score), *_shown(metrics, score), lead]
        )
    headings = [metric.heading for metric in metrics]
    show_table(["", "rate", "95% interval", *headings, f"{card.label('method')}'s lead"], rows)
    print()
    _show_verification(card)
    for finding in findings:
        if finding["topic"] not in ("answer", "scope") + (() if card.impostors else ("verification",)):
            print(f"{'Warning: ' if finding['is_warning'] else ''}{phrases.printable(finding['text'])}")


def show_sweep(result: "Result", workspace: Path) -> None:
    summary, metrics = result.summary, _other_metrics(result)
    best, counts = summary["best"], ", ".join(f"{n} {state}" for state, n in summary["trials"].items() if n)
    print(f"\n{summary['study']}: {counts}.\n{summary['answer']}")
    print(f"It had {best['validation_rate']:.1%} on validation, with")
    print("  " + " ".join(f"{key}={_cell(value)}" for key, value in best["params"].items()) + "\n")
    for section in ("method", "recognizer"):
        if len(ranked := summary[f"{section}s"]) > 1:
            rows = [
                [r["name"], percent(r[RATE]), _interval(r), *_shown(metrics, r), r["trials"]] for r in ranked
            ]
            show_table(
                [section, "best on validation", "95% interval", *(m.heading for m in metrics), "trials"], rows
            )
            print()
    show_scores(result)
    commands = [["ui"], ["report"], ["reproduce"], ["export", "--out", "model.fsr"]]
    show_next(summary["study"], workspace, commands)


def show_next(name: str, workspace: Path, commands: list[list[str]]) -> None:
    print("\nNext:")
    place = [] if workspace == DEFAULT else ["--workspace", str(workspace)]
    for verb, *options in commands:
        print(f"  {_program()} {verb} {study_arguments(name, *options, *place)}")


def _program() -> str:
    """How the user can call fsr: by its path while its environment is not active."""
    return "fsr" if shutil.which("fsr") or Path(sys.argv[0]).name != "fsr" else shlex.quote(sys.argv[0])
