"""A study's MLflow experiment as a whole: renaming it, and removing it with its files."""

import base64
import shutil
from collections.abc import Iterable
from typing import Any

from study.errors import InputError
from study.names import slug
from study.tracking import experiments, internals
from study.tracking.artifacts import RELATIVE, artifacts_folder, run_files
from study.tracking.experiments import DISCARDED, STUDY_TAG, StudyKey
from study.tracking.records import SHEET_FILE, TEST_SHEET_FILE
from study.tracking.tracker import Tracker

COMPARISON_FILE = "comparison.html"
"""A report of several studies, as it is logged with each."""


def check_name_is_free(tracker: Tracker, study: StudyKey | None, name: str) -> None:
    if namesake := None if tracker.is_empty else tracker.find_experiment(name):
        own = study and tracker.find_experiment(study)
        if not own or own.id != namesake.id:
            raise InputError(f"MLflow at {tracker.place} has another experiment {name}; choose another name")


def rename_experiment(tracker: Tracker, study: StudyKey, name: str) -> None:
    """Its files stay where they are, since MLflow cannot change an experiment's location."""
    if not tracker.find_experiment(study):
        return
    with tracker.errors():
        experiments.rename(tracker.client, tracker.experiment(study), name)


def owner_of(tracker: Tracker, name: str) -> StudyKey | None:
    """The study whose experiment has this name."""
    with tracker.errors():
        found = experiments.find(tracker.client, name)
        owner = found and experiments.owner(tracker.client, found)
    return StudyKey(name, owner) if owner else None


def delete_comparisons(tracker: Tracker, run_ids: Iterable[str], others: Iterable[str]) -> None:
    """From the `others` runs, the logged reports that show a picture of one of `run_ids`."""
    with tracker.errors():
        holders = [files for files in _files_of(tracker, others) if files.has(COMPARISON_FILE)]
        pictures = [
            base64.b64encode(files.read(name))
            for files in (_files_of(tracker, run_ids) if holders else ())
            for name in (SHEET_FILE, TEST_SHEET_FILE)
            if files.has(name)
        ]
        for files in holders:
            page = files.read(COMPARISON_FILE)
            if any(picture in page for picture in pictures):
                files.delete(COMPARISON_FILE)


def _files_of(tracker: Tracker, run_ids: Iterable[str]) -> list[Any]:
    runs = (experiments.get_run(tracker.client, run_id) for run_id in run_ids)
    return [run_files(tracker, run.info.artifact_uri) for run in runs if run]


def delete_experiment(tracker: Tracker, study: StudyKey) -> None:
    """The study's files and runs, those in MLflow's bin too, and the experiment if it holds no others.

    A server only moves runs and experiments to its bin. Can be repeated.
    """
    with tracker.errors():
        client = tracker.client
        if not (found := experiments.find(client, study)):
            return
        number, runs = found.experiment_id, _all_runs(client, found.experiment_id)
        own = [run for run in runs if run.data.tags.get(STUDY_TAG) == study.id]
        for run in own:  # the files first: only the runs say where they are
            run_files(tracker, run.info.artifact_uri).delete()
        if found.lifecycle_stage != "active":  # MLflow changes only active experiments
            client.restore_experiment(number)
        if len(own) == len(runs):
            if tracker.database:
                _delete_orphans(tracker, found.artifact_location)
            else:
                client.set_experiment_tag(number, STUDY_TAG, study.id)
                client.rename_experiment(number, f"{study.name} (deleted study {study.id[:8]})")
            client.delete_experiment(number)
            if tracker.database:
                internals.purge_experiment(client, number)
            return
        for run in own:
            if tracker.database:
                internals.purge_run(client, run.info.run_id)
            elif run.info.lifecycle_stage == "active":
                client.set_tag(run.info.run_id, "fsr.role", DISCARDED)
                client.delete_run(run.info.run_id)
        if found.lifecycle_stage != "active":
            client.delete_experiment(number)


def delete_orphans(tracker: Tracker, name: str) -> None:
    """The files under a study's name whose runs a local database has lost."""
    with tracker.errors():
        _delete_orphans(tracker, RELATIVE + slug(name))


def _delete_orphans(tracker: Tracker, location: str) -> None:
    assert tracker.database
    root = artifacts_folder(tracker.database)
    folder = root / location.removeprefix(RELATIVE)
    if not (location.startswith(RELATIVE) and folder.parent == root and folder.is_dir()):
        return
    for run in folder.glob("[0-9a-f]" * 32):
        is_empty = not any(run.iterdir())
        if is_empty or tracker.is_empty or not experiments.get_run(tracker.client, run.name):
            shutil.rmtree(run)
    if not any(folder.iterdir()):
        folder.rmdir()


def _all_runs(client: Any, number: str) -> list[Any]:
    from mlflow.entities import ViewType

    runs = list(page := client.search_runs([number], "", ViewType.ALL))
    while page.token:
        runs += (page := client.search_runs([number], "", ViewType.ALL, page_token=page.token))
    return runs
