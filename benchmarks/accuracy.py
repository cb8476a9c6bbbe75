"""Every method, untuned, on every preset whose faces are at hand: the table of docs/accuracy.md."""

from collections.abc import Iterator
from pathlib import Path

from study.config.reading import read_config
from study.evaluation.outcome import Outcome
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.execution.choice import executor_for
from study.methods import METHODS

FILES = {
    "pie-kim": "pie-frontal",
    "pie-gunturk": "pie-c27-32x32.mat",
    "pie-tiny": "jiang/CMUPIE_Originalfaces.mat",
    "yaleb-tiny": "jiang/ExtYaleB_Originalfaces.mat",
    "video": "grid/landmarks.csv",
}


def _column(preset: str, *overrides: str) -> dict[str, Outcome]:
    """What `fsr run` would score for each method, with the controls computed once."""
    overrides += ("recognizer.train_on=method",) * preset.endswith("tiny")
    problem = Problem(read_config(preset, overrides), tuning=False)
    pipeline = Pipeline(problem, problem.test)
    configs = {name: read_config(preset, [*overrides, f"method.name={name}"]) for name in METHODS}
    steps = {name: pipeline.score(problem.checked(config)) for name, config in configs.items()}
    steps |= pipeline.controls(problem.checked())
    with executor_for(problem.config, None) as executor:
        return dict(zip(steps, executor.compute(list(steps.values())), strict=True))


def _cell(outcome: Outcome) -> str:
    rate, low, high = (100 * (outcome.score[name] or 0) for name in ("rate", "rate_low", "rate_high"))
    psnr = f"<br>{outcome.score['psnr']:.1f} dB" if outcome.score["psnr"] else ""
    return f"{rate:.1f} ({low:.1f}–{high:.1f}){psnr}"


def table(data: Path | None) -> Iterator[str]:
    columns = {"orl": _column("orl")}
    for preset, name in FILES.items():
        if data and (data / name).exists():
            columns[preset] = _column(preset, f"data.path={data / name}")
    yield f"| | {' | '.join(f'`{preset}`' for preset in columns)} |"
    for row in columns["orl"]:
        yield f"| `{row}` | {' | '.join(_cell(column[row]) for column in columns.values())} |"
