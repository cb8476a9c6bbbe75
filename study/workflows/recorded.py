"""A logged run, read back from MLflow alone."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from study.config.reading import read_config
from study.config.schema import Config
from study.errors import InputError
from study.search.store import find_study
from study.tracking.records import CONFIG_FILE
from study.tracking.tracker import Tracker
from study.workspace import Workspace, check_format


@dataclass(frozen=True)
class Recorded:
    run_id: str
    config: Config
    tags: dict[str, str]
    metrics: dict[str, float]

    @property
    def tuning(self) -> bool:
        """Whether its probes were split into validation and test."""
        return self.tags["fsr.role"] != "run"


def read_recorded(target: str, overrides: Iterable[str], workspace: Workspace) -> Recorded:
    """`target` is a run's id, or a study's name for its best trial."""
    tracker = Tracker(workspace.of(target))
    with tracker.errors():
        if tracker.is_empty or not (run_id := _find(target, workspace, tracker)):
            raise InputError(
                f"MLflow at {tracker.database or tracker.uri} has no study with a winner, or run, {target}"
            )
        run = tracker.client.get_run(run_id).data
        if "fsr.format" not in run.tags:
            raise InputError(f"the run {run_id} was not logged by fsr")
        check_format(int(run.tags["fsr.format"]), f"the run {run_id}")
        tree = json.loads(tracker.fetch(run_id, CONFIG_FILE))
    if not Path(tree.get("method_folder", ".")).is_dir():
        del tree["method_folder"]  # so that it is looked for in the current folder
    return Recorded(run_id, read_config(tree, overrides), run.tags, run.metrics)


def _find(target: str, workspace: Workspace, tracker: Tracker) -> str | None:
    if (record := find_study(workspace, target)) and record.best:
        return record.best.run_id
    if winners := tracker.runs(target, role="winner"):
        return winners[0].info.run_id
    if re.fullmatch("[0-9a-f]{32}", target):
        try:
            return tracker.client.get_run(target).info.run_id
        except Exception as error:
            if getattr(error, "error_code", None) != "RESOURCE_DOES_NOT_EXIST":
                raise
    return None
