"""Results for a terminal. Users' text is never read as markup."""

import shlex
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from study.names import study_arguments
from study.workspace import DEFAULT

LABELS = {"start": "trial 0"}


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
    return f"{100 * score['rate_low']:.1f} to {100 * score['rate_high']:.1f}"


def _lead(comparison: dict[str, Any]) -> str:
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(
        *(100 * comparison[key] for key in ("difference", "low", "high"))
    )


def show_scores(summary: dict[str, Any], own: str, probes: str) -> None:
    repeats = f", mean of {summary['repeats']} splits" if summary["repeats"] > 1 else ""
    print(f"{summary['probes']} {probes} of {summary['people']} people{repeats};", end=" ")
    print(f"prior from {summary['prior']}")
    if summary["config"]["recognizer"]["train_on"] == "camera":
        print("Recognition is from the camera's own frames: the method only makes the pictures.")
    print()
    rows = []
    for name, score in summary["scores"].items():
        if score and score["rate"] is not None:
            comparison = summary["comparisons"].get(name)
            quality = [
                score[key] and f"{score[key]:.{digits}f}" for key, digits in (("psnr", 2), ("ssim", 3))
            ]
            lead = f"{_lead(comparison)}, {comparison['verdict']}" if comparison else ""
            label = own if name == "method" else LABELS.get(name, name)
            rows.append([label, percent(score["rate"]), _interval(score), *quality, lead])
    show_table(["", "rate", "95% interval", "PSNR", "SSIM", f"{own}'s lead, in points"], rows)


def show_sweep(summary: dict[str, Any], workspace: Path) -> None:
    best, counts = summary["best"], ", ".join(f"{n} {state}" for state, n in summary["trials"].items() if n)
    print(f"\n{summary['study']}: {counts}.", end=" ")
    print(f"Trial {best['number']} wins, with {best['validation_rate']:.1%} on validation:")
    print("  " + " ".join(f"{key}={_cell(value)}" for key, value in best["params"].items()) + "\n")
    for section in ("method", "recognizer"):
        if len(ranked := summary[f"{section}s"]) > 1:
            rows = [[r["name"], percent(r["rate"]), _interval(r), r["psnr"], r["trials"]] for r in ranked]
            show_table([section, "best on validation", "95% interval", "PSNR", "trials"], rows)
            print()
    show_scores(summary, "winner", "test probes")
    if tuning := summary["comparisons"].get("start") or summary["comparisons"].get("defaults"):
        finding = {"better": "made a real difference", "worse": "did harm"}.get(
            tuning["verdict"], "made no clear difference"
        )
        print(f"\nTuning {finding}: {_lead(tuning)} points over trial 0.")
    print("\nNext:")
    place = [] if workspace == DEFAULT else ["--workspace", str(workspace)]
    for verb, *options in (["ui"], ["report"], ["reproduce"], ["export", "--out", "model.fsr"]):
        print(f"  {_program()} {verb} {study_arguments(summary['study'], *options, *place)}")


def _program() -> str:
    """How the user can call fsr: by its path while its environment is not active."""
    return "fsr" if shutil.which("fsr") or Path(sys.argv[0]).name != "fsr" else shlex.quote(sys.argv[0])
