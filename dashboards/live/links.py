"""Addresses in MLflow of a study's views and runs."""

import json
from pathlib import Path
from urllib.parse import quote

from dashboards.saved_views import View, link, plain_link, tag_of
from study.errors import InputError
from study.search.record import StudyRecord
from study.tracking.tracker import LoggedExperiment, Tracker
from study.workflows.recorded import study_key


class Links:
    """`served` has the address of each database that has a server."""

    def __init__(self, tracker: Tracker, record: StudyRecord, served: dict[Path, str]) -> None:
        root = served.get(tracker.database) if tracker.database else tracker.uri.rstrip("/")
        if not root:
            raise InputError(f"no server shows {tracker.place}; run `fsr ui` with the name {record.name}")
        if not (experiment := tracker.find_experiment(study_key(record))):
            raise InputError(f"MLflow at {tracker.place} has no runs of the study {record.name}")
        self._root = root
        self._experiment: LoggedExperiment = experiment

    def view(self, view: View) -> str:
        """A sweep saves its views when it ends. Until then the link itself filters and sorts."""
        is_saved = tag_of(view) in self._experiment.tags
        return self._root + (link if is_saved else plain_link)(self._experiment.id, view)

    def runs(self, ids: list[str]) -> str:
        """The page of one run, or the comparison of several."""
        number = self._experiment.id
        if len(ids) == 1:
            return f"{self._root}/#/experiments/{number}/runs/{ids[0]}?workflowType=machine_learning"
        runs, experiments = (quote(json.dumps(values)) for values in (ids, [number]))
        return (
            f"{self._root}/#/compare-runs?runs={runs}&experiments={experiments}&workflowType=machine_learning"
        )
