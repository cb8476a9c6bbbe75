"""A logged run, read back from MLflow alone."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from study.config.reading import read_config
from study.config.schema import Config
from study.errors import InputError
from study.formats import STUDY_FORMAT, check_format
from study.search.store import StudyRecord, find_study
from study.tracking.records import CONFIG_FILE
from study.tracking.tracker import Tracker
from study.workspace import Workspace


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
        record = find_study(workspace, target)
        if tracker.is_empty or not (run_id := _find(target, record, tracker)):
            lack = f"no study with a winner, or run, {target}"
            if record and record.best:
                lack = f"no run for the best trial of {target}; repeating its `fsr sweep` logs it"
            raise InputError(f"MLflow at {tracker.database or tracker.uri} has {lack}")
        run = tracker.client.get_run(run_id).data
        if "fsr.format" not in run.tags:
            raise InputError(f"the run {run_id} was not logged by fsr")
        check_format(int(run.tags["fsr.format"]), f"the run {run_id}", STUDY_FORMAT)
        tree = json.loads(tracker.fetch(run_id, CONFIG_FILE))
    return Recorded(run_id, read_config(tree, overrides), run.tags, run.metrics)


def _find(target: str, record: StudyRecord | None, tracker: Tracker) -> str | None:
    if record and (best := record.best):
        if best.run_id and tracker.has(best.run_id):
            return best.run_id
        twins = tracker.runs(target, study=record.id, trial=str(best.number))  # the id is another MLflow's
        return twins[0].info.run_id if twins else None
    if winners := tracker.runs(target, role="winner"):
        return winners[0].info.run_id
    return target if re.fullmatch("[0-9a-f]{32}", target) and tracker.has(target) else None
