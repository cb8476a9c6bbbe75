"""What the page shows of one study, from the report's parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dashboards.charts import Chart
from dashboards.report import winner_commands
from dashboards.search_charts import SearchCharts
from dashboards.study_chapter import failures, opening, scores_table, trials_table
from dashboards.tables import column, score_columns
from study.results.summaries import trial_row
from study.search.record import StudyRecord
from study.search.trial import Trial
from study.workspace import Workspace

PICTURES, MOST_PICTURES, ROWS = 3, 24, 200
CHARTS = {"history": "Search history", "slices": "Rate against each parameter"}


@dataclass(frozen=True)
class Sheet:
    """A trial, and what to write around its picture."""

    trial: Trial
    title: str
    scores: str
    settings: str


def study_content(
    record: StudyRecord, workspace: Workspace, numbers: Sequence[int], *, all_rows: bool
) -> dict[str, Any]:
    """`numbers` are the trials whose pictures were asked for."""
    ranked = record.objective.ranked(record.trials)
    asked = {trial.number: trial for trial in ranked if trial.number in numbers}
    chosen = [asked[number] for number in dict.fromkeys(numbers) if number in asked][:MOST_PICTURES]
    rows = [trial for at, trial in enumerate(ranked) if all_rows or at < ROWS or trial.number in asked]
    return {
        "chapter": opening(record),
        "scores": record.result and scores_table(record.result),
        "failures": failures(record),
        "chosen": [trial.number for trial in chosen],
        "sheets": [_sheet(record, trial) for trial in chosen or _leaders(record, ranked)],
        "trials": trials_table(record, rows),
        "complete": len(ranked),
        "charts": CHARTS if record.best else {},
        "commands": record.best and winner_commands(record, workspace),
    }


def chart_of(record: StudyRecord, name: str) -> Chart | None:
    return getattr(SearchCharts(record), name)() if name in CHARTS and record.best else None


def _leaders(record: StudyRecord, ranked: list[Trial]) -> list[Trial]:
    """The best of each method, made up to a full row with the next best."""
    leaders = record.leaders()
    trials = {trial.number: trial for trial in leaders + ranked[:PICTURES]}
    return list(trials.values())[: max(PICTURES, len(leaders))]


def _sheet(record: StudyRecord, trial: Trial) -> Sheet:
    role = "" if trial is not record.best else ", the winner" if record.result else ", the best so far"
    row = trial_row(trial)
    scores = score_columns(record.metrics, with_interval=False)
    settings = [column(key) for key in trial.params if key != "method.name"]
    return Sheet(
        trial,
        f"#{trial.number} {record.part(trial)}{role}",
        ", ".join(f"{one.title} {one.cell(row)}" for one in scores if one.cell(row)),
        ", ".join(f"{one.title.removeprefix('method.')} = {one.cell(row)}" for one in settings),
    )
