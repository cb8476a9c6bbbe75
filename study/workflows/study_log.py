"""A study's MLflow runs, derived from its store: one a trial, however often the driver or server fails."""

import math
import re
import shlex
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from study.config.domain import Range
from study.config.space import Axis
from study.errors import InputError
from study.evaluation.outcome import Outcome
from study.files import write_whole
from study.search.store import StudyRecord, StudyStore
from study.search.trial import Trial
from study.tracking.courier import Courier
from study.tracking.records import measured, run_record
from study.tracking.tracker import RunRecord, Tracker
from study.workflows import verdict
from study.workflows.plan import Plan
from study.workspace import Workspace

STATUS = {"complete": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}
MERIT = "validation_rate_then_margin"
"""MLflow sorts by one metric. This one orders runs as `Trial.merit` does, so that the winner leads its ties."""


def chart_param(axis: Axis) -> str:
    """The param that draws `axis` in MLflow, whose charts have no log scale and take every run with the param."""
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


class StudyLog:
    """A trial's picture waits in the study's outbox until MLflow has its run."""

    def __init__(
        self,
        plan: Plan,
        record: StudyRecord,
        store: StudyStore,
        workspace: Workspace,
        tracker: Tracker,
        courier: Courier,
    ) -> None:
        self._plan, self._store, self._tracker, self._courier = plan, store, tracker, courier
        self._name, self._id = record.name, record.id
        self._outbox = workspace.folder(record.name) / "outbox"
        courier.send(lambda _: tracker.experiment(self._name))

    def hold(self, number: int, sheet: bytes | None) -> None:
        if sheet:
            write_whole(self._outbox / f"{number}.png", sheet)

    def lacks_picture(self, trial: Trial) -> bool:
        path = self._outbox / f"{trial.number}.png"
        return trial.state != "failed" and not (path.exists() and path.read_bytes()[-8:-4] == b"IEND")

    def send(self, trial: Trial, *, is_new: bool) -> None:
        self._courier.send(partial(self._deliver, trial, is_new))

    def crown(self, winner: Trial, judged: verdict.Verdict, controls: dict[str, Outcome]) -> None:
        """Give the winner its test results and its controls; `controls` has their validation outcomes."""
        self._courier.send(lambda _: self._dethrone(winner))
        for name, outcome in controls.items():
            self._courier.send(
                partial(self._put, self._control_record(winner, name, outcome, judged.result["scores"][name]))
            )
        self._courier.send(lambda _: self._deliver_winner(winner, judged))

    def _put(self, record: RunRecord, _: bool) -> None:
        self._tracker.put(self._name, record)

    def _deliver(self, trial: Trial, is_new: bool, first_try: bool) -> None:
        path = self._outbox / f"{trial.number}.png"
        record = self._trial_record(trial, None if trial.state == "failed" else path.read_bytes())
        self._store.note(
            f"run:{trial.number}", self._tracker.put(self._name, record, is_new=is_new and first_try)
        )
        path.unlink(missing_ok=True)

    def _trial_record(self, trial: Trial, sheet: bytes | None) -> RunRecord:
        plan = self._plan
        candidate = plan.candidate(plan.starts[0])
        with suppress(InputError):  # a trial can fail for a combination that its method refuses
            candidate = plan.candidate(trial.params)
        names = [candidate.config.method["name"]]
        names += [trial.params["recognizer.name"]] if "recognizer.name" in trial.params else []
        scope = "validation_" if trial.state == "complete" else "partial_"
        tags = {
            "fsr.study": self._id,
            "fsr.role": "trial",
            "fsr.trial": str(trial.number),
            "fsr.state": trial.state,
        }
        return run_record(
            plan.experiment,
            candidate,
            key=f"{self._id}-{trial.number}",
            name=f"#{trial.number} {' + '.join(names)}",
            metrics=_with_merit(
                {
                    name if name.endswith("seconds") else scope + name: value
                    for name, value in trial.metrics.items()
                    if name != "early_rate"
                }
            ),
            tags=tags
            | (
                {"fsr.reason": trial.reason, "mlflow.note.content": _code(trial.reason)}
                if trial.reason
                else {}
            ),
            sheet=sheet,
            params=trial.params | _chart_params(plan.axes, trial.params),
            status=STATUS[trial.state],
            started=trial.started.timestamp(),
            finished=trial.finished.timestamp(),
        )

    def _deliver_winner(self, winner: Trial, judged: verdict.Verdict) -> None:
        tracker, scores = self._tracker, judged.result["scores"]
        record = self._trial_record(winner, None)
        crowned = replace(
            record,
            name=f"winner {record.name}",
            metrics=measured(scores["method"], "test_"),
            tags={
                "fsr.study": self._id,
                "fsr.role": "winner",
                "mlflow.note.content": self._how_to_reproduce(winner),
            },
            files=judged.files | ({verdict.SHEET_FILE: judged.sheet} if judged.sheet else {}),
        )
        tracker.put(self._name, crowned)
        self._store.note("crowned", winner.number)

    def _dethrone(self, winner: Trial) -> None:
        """An extended study may have had another winner, with controls for its recogniser."""
        client = self._tracker.client
        for run in self._tracker.runs(self._name, study=self._id, role="winner"):
            if run.data.tags["fsr.trial"] != str(winner.number):
                client.update_run(run.info.run_id, name=run.info.run_name.removeprefix("winner "))
                client.set_tag(
                    run.info.run_id, "mlflow.note.content", "The winner until the study was extended."
                )
                client.set_tag(run.info.run_id, "fsr.role", "trial")
        for run in self._tracker.runs(self._name, study=self._id, role="control"):
            if run.data.tags["fsr.winner"] != str(winner.number):
                client.delete_run(run.info.run_id)

    def _control_record(self, winner: Trial, name: str, outcome: Outcome, test: dict[str, Any]) -> RunRecord:
        record = run_record(
            self._plan.experiment,
            self._plan.rivals(winner.params).get(name) or self._plan.candidate(winner.params),
            key=f"{self._id}-{winner.number}-{name}",
            name=f"control: {name}",
            metrics=_with_merit(measured(outcome.score, "validation_")) | measured(test, "test_"),
            tags={
                "fsr.study": self._id,
                "fsr.role": "control",
                "fsr.control": name,
                "fsr.winner": str(winner.number),
            },
            sheet=outcome.sheet,
            started=winner.finished.timestamp(),
            finished=winner.finished.timestamp(),
        )
        own = {k: v for k, v in record.params.items() if name == "defaults" or not k.startswith("method.")}
        return replace(record, params=own)

    def _how_to_reproduce(self, winner: Trial) -> str:
        name = shlex.quote(self._name)
        commands = f"fsr reproduce {name}\nfsr best {name} > best.yaml && fsr run best.yaml"
        return f"Trial {winner.number} won on validation. To recompute or run it:\n\n{_code(commands)}"


def _code(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return "\n".join(f"    {line}" for line in text.splitlines())
