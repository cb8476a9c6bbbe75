"""A study's trials, winner and controls as MLflow runs."""

import math
import re
import time
from dataclasses import replace
from typing import Any

from study.config.axis import Axis
from study.errors import InputError
from study.evaluation.assessment import Assessment
from study.evaluation.contenders import RIVALS, Contender
from study.evaluation.evaluation import Evaluation
from study.results.best_config import best_config
from study.results.description import description
from study.results.study_findings import study_findings
from study.search.record import StudyRecord
from study.search.trial import Trial
from study.tracking import records
from study.tracking.records import DESCRIPTION, as_code, measured, run_record
from study.tracking.tracker import RunRecord
from study.workflows.plan import Plan

STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
MERIT = "validation_rate_then_margin"
"""MLflow sorts by one metric. This one orders runs as the study's objective does, ties included."""


def chart_param(axis: Axis) -> str:
    """The param that draws `axis` in MLflow, whose charts have no log scale and no conditions."""
    name = re.sub(r"\W", "_", f"{axis.owner}") + f".{axis.parameter}" if axis.contested else axis.key
    return f"log10.{name}" if axis.is_logarithmic else name


def _chart_params(axes: list[Axis], params: dict[str, Any]) -> dict[str, Any]:
    return {
        chart_param(axis): round(math.log10(params[axis.key]), 3) if axis.is_logarithmic else params[axis.key]
        for axis in axes
        if axis.applies(params)
    }


class StudyRuns:
    def __init__(self, plan: Plan, study_id: str) -> None:
        self._plan, self._id = plan, study_id
        self._shared_tags = records.problem_tags(plan.problem) | {"fsr.study": study_id}

    def trial(self, trial: Trial, sheet: bytes | None) -> RunRecord:
        try:
            config = self._plan.candidate(trial.params).config
        except InputError:  # the trial failed for a combination that its method refuses
            config = self._plan.config
        names = [trial.params.get("method.name", config.method["name"])]
        names += [trial.params["recognizer.name"]] if "recognizer.name" in trial.params else []
        scope = "validation_" if trial.state == "complete" else "partial_"
        metrics = {
            name if name.endswith("seconds") else scope + name: value
            for name, value in trial.metrics.items()
            if name != "early_rate"
        }
        if trial.state == "complete":
            metrics[MERIT] = self._plan.objective.as_number(trial.metrics)
        tags = self._tags("trial") | {"fsr.trial": str(trial.number), "fsr.state": trial.state}
        if trial.reason:
            told = f"{trial.reason}\n{(trial.output or '')[-3000:]}"
            tags |= {"fsr.reason": trial.reason, DESCRIPTION: as_code(told)}
        return run_record(
            config,
            key=f"{self._id}-{trial.number}",
            name=f"#{trial.number} {' + '.join(names)}",
            metrics=metrics,
            tags=tags,
            sheet=sheet,
            curves=trial.curves,
            params=trial.params | _chart_params(self._plan.axes, trial.params),
            files={records.OUTPUT_FILE: trial.output.encode()} if trial.output else None,
            status=STATUS[trial.state],
            started=trial.started.timestamp(),
            finished=trial.finished.timestamp(),
        )

    def winner(self, record: StudyRecord, assessment: Assessment) -> RunRecord:
        """What winning adds to the best trial's run."""
        assert record.best
        run = self.trial(record.best, None)
        nudged = {MERIT: run.metrics[MERIT] + 1e-12}  # above the trials that repeat its parameters
        return replace(
            run,
            name=f"winner {run.name}",
            metrics=measured(assessment.scorecard.score, "test_") | nudged,
            tags=self._tags("winner")
            | {DESCRIPTION: description(study_findings(record), record.best.params)},
            curves={},  # the run has them
            files=run.files | records.result_files(assessment, best_config(record)),
            finished=time.time(),  # MLflow shows the latest value of a metric
        )

    def control(
        self, winner: Trial, name: str, own: Contender, validation: Evaluation, test: Assessment
    ) -> RunRecord:
        """A control has the winner's config, from which `reproduce` derives it; a rival has its own."""
        score = measured(validation.score())
        run = run_record(
            (own.candidate if name in RIVALS else self._plan.candidate(winner.params)).config,
            key=f"{self._id}-{winner.number}-{name}",
            name=f"control: {name}",
            metrics=measured(score, "validation_")
            | {MERIT: self._plan.objective.as_number(score)}
            | measured(test.scorecard.scores[name], "test_"),
            tags=self._tags("control")
            | {
                "fsr.control": name,
                "fsr.winner": str(winner.number),
                DESCRIPTION: f"{own.label}: {own.meaning}.",
            },
            sheet=validation.sheet,
            files={records.DISTANCES_FILE: test.distances(name)},
            started=winner.finished.timestamp(),
        )
        params = {
            key: value for key, value in run.params.items() if name in RIVALS or not key.startswith("method.")
        }
        return replace(run, params=params)

    def _tags(self, role: str) -> dict[str, str]:
        return self._shared_tags | {"fsr.role": role}
