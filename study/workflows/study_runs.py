"""A study's trials, winner and controls as MLflow runs."""

import math
import re
from dataclasses import dataclass, replace
from typing import Any

from study.components.domain import Range
from study.config.space import Axis
from study.errors import InputError
from study.evaluation.outcome import Outcome
from study.names import study_arguments
from study.search.trial import Trial
from study.tracking.records import measured, run_record
from study.tracking.tracker import RunRecord
from study.workflows import verdict
from study.workflows.plan import Plan

STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
MERIT = "validation_rate_then_margin"
"""MLflow sorts by one metric. This one orders runs as `Trial.merit` does, ties included."""


def chart_param(axis: Axis) -> str:
    """The param that draws `axis` in MLflow, whose charts have no log scale and no conditions."""
    name = re.sub(r"\W", "_", f"{axis.owner}") + f".{axis.parameter}" if axis.contested else axis.key
    return f"log10.{name}" if _is_logarithmic(axis) else name


def _is_logarithmic(axis: Axis) -> bool:
    return isinstance(axis.domain, Range) and axis.domain.log


def _chart_params(axes: list[Axis], params: dict[str, Any]) -> dict[str, Any]:
    return {
        chart_param(axis): round(math.log10(params[axis.key]), 3)
        if _is_logarithmic(axis)
        else params[axis.key]
        for axis in axes
        if axis.applies(params)
    }


def _with_merit(metrics: dict[str, float]) -> dict[str, float]:
    if "validation_rate" not in metrics:
        return metrics
    return metrics | {MERIT: metrics["validation_rate"] + 1e-8 * metrics["validation_margin"]}


@dataclass(frozen=True)
class StudyRuns:
    plan: Plan
    study_id: str

    def trial(self, trial: Trial, sheet: bytes | None) -> RunRecord:
        try:
            candidate = self.plan.candidate(trial.params)
        except InputError:  # the trial failed for a combination that its method refuses
            candidate = self.plan.candidate(self.plan.starts[0])
        names = [candidate.config.method["name"]]
        names += [trial.params["recognizer.name"]] if "recognizer.name" in trial.params else []
        scope = "validation_" if trial.state == "complete" else "partial_"
        metrics = {
            name if name.endswith("seconds") else scope + name: value
            for name, value in trial.metrics.items()
            if name != "early_rate"
        }
        tags = self._tags("trial") | {"fsr.trial": str(trial.number), "fsr.state": trial.state}
        if trial.reason:
            tags |= {"fsr.reason": trial.reason, "mlflow.note.content": _code(trial.reason)}
        return run_record(
            self.plan.problem,
            candidate,
            key=f"{self.study_id}-{trial.number}",
            name=f"#{trial.number} {' + '.join(names)}",
            metrics=_with_merit(metrics),
            tags=tags,
            sheet=sheet,
            params=trial.params | _chart_params(self.plan.axes, trial.params),
            status=STATUS[trial.state],
            started=trial.started.timestamp(),
            finished=trial.finished.timestamp(),
        )

    def winner(self, winner: Trial, judged: verdict.Verdict) -> RunRecord:
        """What winning adds to the trial's run."""
        record, name = self.trial(winner, None), study_arguments(self.plan.config.name)
        commands = f"fsr reproduce {name}\nfsr best {name} > best.yaml && fsr run best.yaml"
        note = f"Trial {winner.number} won on validation. To recompute or run it:\n\n{_code(commands)}"
        nudged = {MERIT: record.metrics[MERIT] + 1e-12}  # above the trials that repeat its parameters
        return replace(
            record,
            name=f"winner {record.name}",
            metrics=measured(judged.result["scores"]["method"], "test_") | nudged,
            tags=self._tags("winner") | {"mlflow.note.content": note},
            files=record.files | judged.files | ({verdict.SHEET_FILE: judged.sheet} if judged.sheet else {}),
        )

    def control(self, winner: Trial, name: str, validation: Outcome, test: dict[str, Any]) -> RunRecord:
        record = run_record(
            self.plan.problem,
            self.plan.rivals(winner.params).get(name) or self.plan.candidate(winner.params),
            key=f"{self.study_id}-{winner.number}-{name}",
            name=f"control: {name}",
            metrics=_with_merit(measured(validation.score, "validation_")) | measured(test, "test_"),
            tags=self._tags("control") | {"fsr.control": name, "fsr.winner": str(winner.number)},
            sheet=validation.sheet,
            started=winner.finished.timestamp(),
            finished=winner.finished.timestamp(),
        )
        own = {k: v for k, v in record.params.items() if name == "defaults" or not k.startswith("method.")}
        return replace(record, params=own)

    def _tags(self, role: str) -> dict[str, str]:
        return {"fsr.study": self.study_id, "fsr.role": role}


def _code(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return "\n".join(f"    {line}" for line in text.splitlines())
