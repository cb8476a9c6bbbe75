"""Results as the plain values that `--json` prints and the Python API turns into frames."""

from typing import Any

from study.errors import InputError
from study.search.store import StudyRecord
from study.search.trial import Trial, best_of


def run_summary(result: dict[str, Any]) -> dict[str, Any]:
    summary = {name: result[name] for name in ("scores", "comparisons", "notes", "config")}
    repeats = result["probes"]["repeat"]
    counts = {"probes": repeats.count(0), "repeats": max(repeats) + 1, "people": len(result["people"])}
    return {
        "run_id": result.get("run_id"),
        **counts,
        "prior": result["config"]["protocol"]["prior"],
        **summary,
    }


def sweep_summary(record: StudyRecord) -> dict[str, Any]:
    best = record.best
    summary: dict[str, Any] = {"study": record.name, "trials": record.counts, "best": None, "scores": None}
    if best:
        summary["best"] = {"number": best.number, "run_id": best.run_id, "params": best.params}
        summary["best"]["validation_rate"] = best.value
    if record.result:
        summary |= {name: value for name, value in run_summary(record.result).items() if name != "run_id"}
        summary["scores"] = summary["scores"] | {"defaults": summary["scores"].get("defaults")}
    return summary | {f"{section}s": ranking(record, section) for section in ("method", "recognizer")}


def ranking(record: StudyRecord, section: str) -> list[dict[str, Any]]:
    """Each method or recogniser of the study by its best trial on validation, best first."""
    groups: dict[str, list[Trial]] = {}
    for trial in record.trials:
        groups.setdefault(trial.params.get(f"{section}.name", record.config[section]["name"]), []).append(
            trial
        )
    leaders = [(name, best) for name, trials in groups.items() if (best := best_of(trials))]
    return [
        {"name": name, "trials": len(groups[name]), "best": best.number}
        | {metric: best.metrics.get(metric) for metric in ("rate", "rate_low", "rate_high", "psnr")}
        for name, best in sorted(leaders, key=lambda leader: leader[1].merit, reverse=True)
    ]


def study_row(record: StudyRecord) -> dict[str, Any]:
    return {
        "study": record.name,
        **record.counts,
        "validation_rate": record.best and record.best.value,
        "test_rate": record.result and record.result["scores"]["method"]["rate"],
    }


def trial_summary(trial: Trial) -> dict[str, Any]:
    return {
        name: getattr(trial, name)
        for name in ("number", "state", "params", "value", "run_id", "metrics", "reason")
    }


def trial_row(trial: Trial) -> dict[str, Any]:
    head = {"number": trial.number, "state": trial.state, "value": trial.value}
    return head | trial.params | trial.metrics | {"run_id": trial.run_id, "reason": trial.reason}


def best_config(record: StudyRecord) -> dict[str, Any]:
    """The winner's complete config; while the study runs, that of the best trial so far."""
    if not record.best:
        raise InputError(f"the study {record.name} has no complete trial yet")
    if record.result:
        config = record.result["config"] | {key: record.config.get(key) for key in ("data", "method_folder")}
    else:
        from study.config.schema import Config
        from study.config.space import with_params

        config = with_params(Config.model_validate(record.config), record.best.params).dump()
    return {key: value for key, value in config.items() if key != "search" and value is not None}
