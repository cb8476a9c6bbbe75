"""Every method, untuned, on every preset whose faces are at hand: the table of docs/accuracy.md."""

from collections.abc import Iterator
from pathlib import Path

from study.config.catalog import built_in_parts
from study.config.reading import read_config
from study.evaluation.contenders import Contender, controls_of, evaluate_all
from study.evaluation.evaluation import Evaluation
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Problem
from study.execution.choice import executor_for

FILES = {
    "pie-kim": "pie-frontal",
    "pie-gunturk": "pie-c27-32x32.mat",
    "pie-tiny": "jiang/CMUPIE_Originalfaces.mat",
    "yaleb-tiny": "jiang/ExtYaleB_Originalfaces.mat",
    "video": "grid/landmarks.csv",
}


def _column(preset: str, *overrides: str) -> dict[str, Evaluation]:
    """What `fsr run` would score for each method, with the controls computed once."""
    overrides += ("recognizer.train_on=method",) * preset.endswith("tiny")
    problem = Problem(read_config(preset, overrides), tuning=False)
    pipeline = Pipeline(problem, problem.test)
    configs = {
        name: read_config(preset, [*overrides, f"method.name={name}"]) for name in built_in_parts("method")
    }
    contenders = {name: Contender(name, "", problem.checked(config)) for name, config in configs.items()}
    with executor_for(problem.config, None) as executor:
        return evaluate_all(pipeline, executor, contenders | controls_of(problem, problem.checked()))[0]


def _cell(evaluation: Evaluation) -> str:
    score = evaluation.score()
    rate, low, high = (100 * (score[name] or 0) for name in ("rate", "rate_low", "rate_high"))
    psnr = f"<br>{score['psnr']:.1f} dB" if score["psnr"] else ""
    return f"{rate:.1f} ({low:.1f}–{high:.1f}){psnr}"


def table(data: Path | None) -> Iterator[str]:
    columns = {"orl": _column("orl")}
    for preset, name in FILES.items():
        if data and (data / name).exists():
            columns[preset] = _column(preset, f"data.path={data / name}")
    yield f"| | {' | '.join(f'`{preset}`' for preset in columns)} |"
    for row in columns["orl"]:
        yield f"| `{row}` | {' | '.join(_cell(column[row]) for column in columns.values())} |"
