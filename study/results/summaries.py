"""Results as the plain values that `--json` prints and the Python API turns into frames."""

from dataclasses import asdict
from typing import Any

from study.evaluation.scorecard import Scorecard
from study.metrics.description import RATE
from study.results.findings import Finding, run_findings
from study.search.record import StudyRecord
from study.search.trial import Trial


def run_summary(card: Scorecard, run_id: str | None) -> dict[str, Any]:
    return {"run_id": run_id} | _said(run_findings(card)) | _scored(card)


def _said(findings: list[Finding]) -> dict[str, Any]:
    warnings = [finding.text for finding in findings if finding.is_warning]
    return {"answer": findings[0].text, "warnings": warnings, "findings": list(map(asdict, findings))}


def _scored(card: Scorecard) -> dict[str, Any]:
    return {
        "probes": card.probes["repeat"].count(0),
        "repeats": card.repeats,
        "people": len(card.people),
        "people_probed": len(set(card.probes["person"])),
        "impostors": len(set(card.impostors.get("person", ()))),
        "impostor_probes": card.impostors.get("repeat", []).count(0),
        "prior": card.prior,
        "scores": card.scores,
        "comparisons": card.comparisons,
        "differences": card.differences,
        "notes": card.notes + card.warnings,
        "config": card.config,
    }


def sweep_summary(record: StudyRecord) -> dict[str, Any]:
    from study.results.study_findings import study_findings  # listing the studies does without pydantic

    summary: dict[str, Any] = {"study": record.name, "trials": record.counts, "best": None, "scores": None}
    summary |= _said(study_findings(record))
    if best := record.best:
        summary["best"] = {"number": best.number, "run_id": best.run_id, "params": best.params}
        summary["best"]["validation_rate"] = best.metrics[RATE]
    summary["objective"] = record.objective.names
    summary["front"] = [_front_trial(trial) for trial in record.front] or None
    summary["revisions"] = [{key: one[key] for key in ("trial", "changes")} for one in record.revisions]
    if card := record.result:
        summary["contributions"] = card.contributions
        summary |= _scored(card) | {"scores": card.scores | {"defaults": card.scores.get("defaults")}}
    return summary | {f"{section}s": ranking(record, section) for section in ("method", "recognizer")}


def _front_trial(trial: Trial) -> dict[str, Any]:
    return {name: getattr(trial, name) for name in ("number", "run_id", "params", "metrics")}


def ranking(record: StudyRecord, section: str) -> list[dict[str, Any]]:
    """Each method or recogniser of the study by its best trial on validation, best first."""
    groups, fields = (
        record.by_part(section),
        [RATE, "rate_low", "rate_high", *(m.name for m in record.metrics)],
    )
    return [
        {"name": (name := record.part(best, section)), "trials": len(groups[name]), "best": best.number}
        | {field: best.metrics.get(field) for field in fields}
        for best in record.leaders(section)
    ]


def study_row(name: str, record: StudyRecord | str) -> dict[str, Any]:
    """`record` may be the reason why the study cannot be read."""
    if isinstance(record, str):
        unknown = ("complete", "failed", "pruned", "running", "validation_rate", "test_rate")
        return {"study": name, **dict.fromkeys(unknown), "problem": record}
    return {
        "study": name,
        **record.counts,
        "validation_rate": record.best and record.best.metrics[RATE],
        "test_rate": record.result and record.result.score[RATE],
        "problem": None,
    }


def trial_summary(trial: Trial) -> dict[str, Any]:
    fields = ("number", "state", "params", "value", "run_id", "metrics", "reason", "output", "curves")
    return {name: getattr(trial, name) for name in fields}


def trial_row(trial: Trial) -> dict[str, Any]:
    head = {"number": trial.number, "state": trial.state, "value": trial.value}
    tail = {"run_id": trial.run_id, "reason": trial.reason, "output": trial.output}
    return head | trial.params | trial.metrics | tail
