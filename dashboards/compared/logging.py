"""A comparison in MLflow: a run for each row of its table, a metric for each column, and one view of them."""

import hashlib
import json
import re
from statistics import fmean

from dashboards.saved_views import View, view_of, view_tags
from study.metrics.description import PICTURE_QUALITY, RATE
from study.results.compared.cameras import camera_labels
from study.results.compared.table import ComparisonTable, Row
from study.results.description import description
from study.search.objective import TIME
from study.tracking.records import DESCRIPTION
from study.tracking.tracker import LoggedRun, RunRecord, Tracker

SUFFIX = " (comparison)"
"""After the comparison's name, in that of its experiment."""
MEAN, UNTUNED = "mean_rate", "untuned_rate"
MOST_CAMERAS = 24
"""In the view, which must fit in a tag."""


def log_comparison(tracker: Tracker, table: ComparisonTable, files: dict[str, bytes]) -> None:
    """In place of the last table of that name."""
    name, note = table.design.name + SUFFIX, {DESCRIPTION: description(table.findings)}
    runs = [_row_run(table, method) for method in table.rows]
    runs.append(
        RunRecord(
            _key(b"".join(files.values())), "tables and figures", {}, {}, note | {"fsr.role": "files"}, files
        )
    )
    for run in runs:
        tracker.put(name, run)
    tracker.keep_only(name, {run.key for run in runs})
    tracker.tag_experiment(tracker.experiment(name), note | view_tags(views(tracker.find_runs(name, {}))))


def _row_run(table: ComparisonTable, method: str) -> RunRecord:
    cameras = table.design.cameras
    cells = {
        _metric_part(label, place): cell
        for place, (label, camera) in enumerate(zip(camera_labels(cameras), cameras, strict=True))
        if (cell := table.cell(method, camera))
    }
    metrics = {
        f"{name}/{camera}": value
        for camera, cell in cells.items()
        for name, value in _figures(table, cell).items()
        if value is not None
    }
    if len(cells) == len(cameras):
        metrics[MEAN] = fmean(cell[RATE] for cell in cells.values())
    is_control = method not in table.design.methods
    params = {
        "trials": max((cell["trials"] for cell in cells.values()), default=0),
        "seeds": len(table.design.seeds),
    }
    key = _key(json.dumps([method, params, metrics]).encode())  # params and metrics can never be removed
    tags = {"fsr.role": "row", "fsr.cameras": json.dumps(list(cells)[:MOST_CAMERAS])}
    return RunRecord(key, f"control: {method}" if is_control else method, params, metrics, tags)


def _figures(table: ComparisonTable, cell: Row) -> dict[str, float | None]:
    names = [*(metric.name for metric in table.metrics), "rate_low", "rate_high", TIME.name]
    return {name: cell[name] for name in names} | {UNTUNED: cell["untuned"] and cell["untuned"][RATE]}


def _metric_part(label: str, place: int) -> str:
    """MLflow takes few characters in a metric's name. A label that loses some gets its number."""
    plain = label.replace(",", "")
    return plain if re.fullmatch(r"[\w. -]{1,40}", plain, re.ASCII) else f"camera {place + 1}"


def _key(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def views(runs: list[LoggedRun]) -> list[View]:
    cameras: list[str] = max(
        (json.loads(run.tags.get("fsr.cameras", "[]")) for run in runs), key=len, default=[]
    )
    logged = {name for run in runs for name in run.metrics}
    measures = {
        measure: [name for camera in cameras if (name := f"{measure}/{camera}") in logged]
        for measure in (RATE, UNTUNED, PICTURE_QUALITY, TIME.name)
    }
    charts = [{"type": "BAR", "metricKey": name} for name in measures[RATE]]
    columns = [MEAN, *(name for names in measures.values() for name in names)]
    spec = {
        "name": "Methods by cameras",
        "mode": "TABLE",
        "sort": MEAN,
        "metrics": columns,
        "params": ["trials", "seeds"],
        "sections": [{"name": "Rate on the test probes", "columns": 3, "charts": charts}],
        "state": {"columnWidths": {f"metrics.`{name}`": 50 + 7 * len(name) for name in columns}},
    }
    return [view_of("comparison", spec)]
