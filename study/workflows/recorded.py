"""A logged run, read back from MLflow alone."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from study.config.reading import read_config
from study.config.schema import Config
from study.errors import InputError
from study.formats import STUDY_FORMAT, check_format
from study.search.listing import RUN_ID, study_with_run
from study.search.store import StudyRecord, find_study, read_study
from study.search.trial import Trial
from study.tracking.experiments import StudyKey
from study.tracking.records import CONFIG_FILE
from study.tracking.tracker import LoggedRun, Tracker
from study.workflows.packs.folder import check_trusted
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


def study_key(record: StudyRecord) -> StudyKey:
    """What finds the study's experiment."""
    run_ids = (trial.run_id for trial in [record.best, *record.trials] if trial and trial.run_id)
    return StudyKey(record.name, record.id, next(run_ids, None))


def read_recorded(
    target: str, overrides: Sequence[str], workspace: Workspace, trial: int | None = None
) -> Recorded:
    """`target` is a run's id, or a study's name for its `trial`, by default the best."""
    elsewhere = (name for name in workspace.studies() if _has_own_server(workspace, name))
    record = (find_study if trial is None else read_study)(workspace, target)
    owner, wanted = study_with_run(workspace, target, elsewhere), _trial_of(record, trial) if record else None
    tracker = Tracker(workspace.of(owner.name if owner else target))
    if tracker.is_empty or not (run := _find(target, record, wanted, tracker)):
        lack = f"no study with a winner, or run, {target}"
        if wanted:
            which = "the best trial" if trial is None else f"trial {trial}"
            lack = f"no run for {which} of {target}; repeating its `fsr sweep` logs it"
        raise InputError(f"MLflow at {tracker.place} has {lack}")
    if "fsr.format" not in run.tags:
        raise InputError(f"the run {run.id} was not logged by fsr")
    check_format(int(run.tags["fsr.format"]), f"the run {run.id}", STUDY_FORMAT)
    if not tracker.has_files({run.id: [CONFIG_FILE]}):
        remedy = (
            "repeating its `fsr sweep` logs it again" if "fsr.study" in run.tags else "restore it from a copy"
        )
        raise InputError(
            f"the run {run.id} has lost its {CONFIG_FILE} in MLflow at {tracker.place}; {remedy}"
        )
    tree = json.loads(tracker.fetch(run.id, CONFIG_FILE))
    tree["search"].pop("space", None)  # the other contestants' code and files are not needed
    check_trusted(run.tags, tree, overrides, workspace)
    return Recorded(run.id, read_config(tree, overrides), run.tags, run.metrics)


def _has_own_server(workspace: Workspace, name: str) -> bool:
    with suppress(InputError, OSError):  # a damaged study must not stand in another's way
        return workspace.of(name).tracking != workspace.tracking
    return False


def _trial_of(record: StudyRecord, number: int | None) -> Trial | None:
    if number is not None and number not in range(len(record.trials)):
        raise InputError(f"{record.name} has no trial {number}; its last is {len(record.trials) - 1}")
    return record.best if number is None else record.trials[int(number)]


def _find(target: str, record: StudyRecord | None, trial: Trial | None, tracker: Tracker) -> LoggedRun | None:
    if record:
        if not trial:
            return None
        if trial.run_id and (run := tracker.find_run(trial.run_id)):
            return run
        # Workspaces that share a storage each have their own MLflow, and the noted id is another's.
        return next(iter(tracker.find_runs(study_key(record), {"trial": str(trial.number)})), None)
    if winners := tracker.find_runs(target, {"role": "winner"}):
        return winners[0]
    return tracker.find_run(target) if RUN_ID.fullmatch(target) else None
