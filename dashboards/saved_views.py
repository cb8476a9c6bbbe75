"""The files in `views/` as MLflow's saved views: experiment tags in a format that only its UI defines."""

import base64
import json
import re
import time
import zlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined

from study.config.axis import Axis
from study.config.yaml_text import parse
from study.errors import Stopped
from study.metrics.description import PICTURE_QUALITY, RATE
from study.search.objective import TIME
from study.search.record import StudyRecord
from study.tracking.records import IMAGE_KEY
from study.tracking.tracker import LoggedRun, Tracker
from study.workflows.study_runs import MERIT, chart_param

STUDY_VIEWS = ("overview", "leaderboard", "controls")
LOADED_RUNS = 100
"""What MLflow's list and charts hold, until the user asks for more."""
_OLD_VIEW = "mlflow.sharedViewState.fsr-reconstructions"
"""Saved by release 0.1.0. Chosen in MLflow's menu it opened as a table, and it named its runs for good."""
LONGEST_TAG = 5000
"""What servers up to MLflow 3.15 accept."""
_FILES = Environment(
    loader=PackageLoader("dashboards", "views"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_GENERATED = {"uuid": "generated", "name": "Model metrics", "display": False, "isReordered": False}
"""The section that MLflow fills with a bar chart for every metric; kept last, and folded."""


@dataclass(frozen=True)
class View:
    key: str
    name: str
    mode: str
    """`TABLE` or `CHART`, which belongs to the link and not to the saved state."""
    state: dict[str, Any]


def study_views(record: StudyRecord) -> list[View]:
    axes, is_large = record.axes, max(record.config["search"]["trials"], len(record.trials)) > LOADED_RUNS
    facts = {
        "merit": MERIT,
        "others": _other_metrics(record),
        "searched": list(dict.fromkeys(axis.key for axis in axes if axis.owner)),
        "parallels": _parallels([axis for axis in axes if not (is_large and axis.contested)]),
        "is_large": is_large,
    }
    names = [*STUDY_VIEWS, *(["failures"] if record.counts["failed"] else [])]
    return [_view(name, **facts) for name in names] + _front_views(record, facts)


def _front_views(record: StudyRecord, facts: dict[str, Any]) -> list[View]:
    """A long front is thinned evenly to what a view's filter can name."""
    if not (runs := [trial.run_id for trial in record.front if trial.run_id]):
        return []
    names = [name if name == TIME.name else f"validation_{name}" for name in record.objective.names]
    shown = runs[:: -(-len(runs) // LOADED_RUNS)]
    return [_view("front", runs=shown, objectives=names, pairs=list(combinations(names, 2)), **facts)]


def _other_metrics(record: StudyRecord) -> list[str]:
    """Those of the tables that the trials have, besides the rate."""
    measured = {name for trial in record.trials for name in trial.metrics}
    return [m.name for m in record.metrics if m.in_tables and m.name != RATE and m.name in measured]


def single_run_views(runs: list[LoggedRun]) -> list[View]:
    """The columns are the params that vary among the `runs`."""
    values = Counter(key for key, _ in {item for run in runs for item in run.params.items()})
    varying = sorted(key for key, count in values.items() if count > 1 and not key.endswith(".name"))
    logged = sorted({name for run in runs for name in run.metrics})
    controls = [name for name in logged if name.endswith(f".{RATE}")]
    others = [name for name in logged if not re.fullmatch(rf".*\..*|.*seconds|{RATE}(_low|_high)?", name)]
    return [_view("runs", varying=varying, controls=controls, others=others, quality=PICTURE_QUALITY)]


def _parallels(axes: list[Axis]) -> dict[str, list[str]]:
    """Params by title. A chart draws only runs that have all its params, so each contestant gets one.

    A large study gives no contestant's axes, since a loser's runs may all be beyond those that are loaded.
    """
    charts = {"Parameters to rate": [axis for axis in axes if not axis.contested]}
    for section, owner in dict.fromkeys((axis.section, axis.owner) for axis in axes if axis.contested):
        own = [axis for axis in axes if axis.contested and (axis.section, axis.owner) == (section, owner)]
        shared = [axis for axis in axes if not axis.contested and axis.section != section]
        charts[f"Parameters of {owner}"] = own + shared
    return {title: [chart_param(axis) for axis in drawn] for title, drawn in charts.items()}


def _view(file: str, **facts: Any) -> View:
    spec, _ = parse(_FILES.get_template(f"{file}.yaml").render(image=IMAGE_KEY, **facts), file)
    return view_of(file, spec)


def view_of(key: str, spec: dict[str, Any]) -> View:
    """`spec` is as a file in `views/` gives it. Its `sort` is a metric's name, or any column's key."""
    columns = [f"{kind}.`{name}`" for kind in ("tags", "metrics", "params") for name in spec.get(kind, ())]
    widths = {f"params.`{name}`": 20 + 7 * len(name) for name in spec["params"]}
    sections, charts = [], []
    for number, section in enumerate(spec.get("sections", ())):
        uuid = f"{key}-{number}"
        for place, chart in enumerate(section.pop("charts")):
            charts.append({"uuid": f"{uuid}-{place}", "metricSectionId": uuid, "deleted": False} | chart)
        sections.append({"uuid": uuid, "display": True, "isReordered": True, "columns": 1} | section)
    state = {
        "searchFilter": spec.get("filter", ""),
        "orderByKey": spec["sort"] if "`" in spec["sort"] else f"metrics.`{spec['sort']}`",
        "orderByAsc": False,
        "selectedColumns": columns,
        "columnOrder": columns,
        "columnWidths": widths | {f"tags.`{name}`": 480 for name in spec.get("tags", ())},
        "runsHiddenMode": "SHOW_ALL",
        "compareRunCharts": charts,
        "compareRunSections": [*sections, _GENERATED],
        "isAccordionReordered": True,
    }
    return View(f"fsr-{key}", spec["name"], spec["mode"], state | spec.get("state", {}))


def view_tags(views: list[View]) -> dict[str, str]:
    return {tag_of(view): _tag_value(view) for view in views}


def tag_of(view: View) -> str:
    return f"mlflow.sharedViewState.{view.key}"


def _tag_value(view: View) -> str:
    """A long state is compressed as the UI itself compresses it."""
    saved = {"name": view.name, "createdAt": int(time.time() * 1000), "state": json.dumps(view.state)}
    if len(json.dumps(saved)) > LONGEST_TAG:
        saved["state"] = (
            "deflate;" + base64.b64encode(zlib.compress(json.dumps(view.state).encode())).decode()
        )
    return json.dumps(saved)


def study_view_tags(record: StudyRecord) -> dict[str, str]:
    """The study's views as the experiment tags that a sweep sets when it ends."""
    return view_tags(study_views(record))


def install(tracker: Tracker, experiment_id: str, views: list[View]) -> dict[str, str]:
    """Save the views in the experiment. Returns, by name, their links from the server's root."""
    tracker.tag_experiment(experiment_id, view_tags(views))
    with suppress(Stopped), tracker.errors():
        if _OLD_VIEW in tracker.client.get_experiment(experiment_id).tags:
            tracker.client.delete_experiment_tag(experiment_id, _OLD_VIEW)
    return {view.name: link(experiment_id, view) for view in views}


def link(experiment_id: str, view: View) -> str:
    return _runs_page(experiment_id, viewStateShareKey=view.key, compareRunsMode=view.mode)


def plain_link(experiment_id: str, view: View) -> str:
    """To a table with the view's runs in its order, for where the view is not saved."""
    return _runs_page(experiment_id, **{key: view.state[key] for key in ("searchFilter", "orderByKey")})


def _runs_page(experiment_id: str, **query: str) -> str:
    return f"/#/experiments/{experiment_id}/runs?{urlencode({'workflowType': 'machine_learning'} | query)}"
