"""Which MLflow experiment holds a study's runs. Each study has its own, whatever either is called."""

from dataclasses import dataclass, field
from typing import Any

from study.names import slug
from study.tracking.artifacts import RELATIVE

STUDY_TAG = "fsr.study"
"""On an experiment and on each of its runs: the study's id."""
DISCARDED = "discarded"
"""The `fsr.role` of a run that fsr has deleted."""


@dataclass(frozen=True)
class StudyKey:
    name: str
    id: str
    run_id: str | None = field(default=None, compare=False)
    """Any run of the study. It leads to a renamed experiment of release 0.1.0, which has no tag."""


ExperimentKey = str | StudyKey
"""A study, or the name of an experiment that belongs to none."""


def find(client: Any, key: ExperimentKey) -> Any:
    """MLflow's experiment, deleted or not; None if there is none."""
    from mlflow.entities import ViewType

    if isinstance(key, str):
        return client.get_experiment_by_name(_name(key))
    if tagged := client.search_experiments(ViewType.ALL, 1, f"tags.`{STUDY_TAG}` = '{key.id}'"):
        return tagged[0]
    if key.run_id and (run := get_run(client, key.run_id)):
        return client.get_experiment(run.info.experiment_id)
    named = client.get_experiment_by_name(_name(key.name))
    return named if named and owner(client, named) in (key.id, None) else None


def ensure(client: Any, key: ExperimentKey, *, is_local: bool) -> str:
    """The id of the experiment, which is made or restored if need be."""
    name, tags = (key, {}) if isinstance(key, str) else (key.name, {STUDY_TAG: key.id})
    if found := find(client, key):
        if found.lifecycle_stage != "active":
            _restore(client, found.experiment_id)
        for tag in tags.keys() - found.tags.keys():
            client.set_experiment_tag(found.experiment_id, tag, tags[tag])
        return found.experiment_id
    if namesake := client.get_experiment_by_name(_name(name)):
        if isinstance(key, str) or (other := owner(client, namesake)) in (key.id, None):
            return namesake.experiment_id  # another process has just made it
        _set_aside(client, namesake, str(other))
    location = RELATIVE + slug(name) if is_local else None
    tags["mlflow.experimentKind"] = "custom_model_development"
    return client.create_experiment(_name(name), location, tags)


def rename(client: Any, number: str, name: str) -> None:
    """A deleted experiment still holds its name, and is set aside."""
    namesake = client.get_experiment_by_name(_name(name))
    if namesake and namesake.experiment_id != number:
        _set_aside(client, namesake, owner(client, namesake) or namesake.experiment_id)
    client.rename_experiment(number, _name(name))


def get_run(client: Any, run_id: str) -> Any:
    """None if MLflow has no such run."""
    from mlflow import MlflowException

    try:
        return client.get_run(run_id)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        return None


def owner(client: Any, experiment: Any) -> str | None:
    """The id of the study that logged to the experiment last."""
    from mlflow.entities import ViewType

    if STUDY_TAG in experiment.tags:
        return experiment.tags[STUDY_TAG]
    runs = client.search_runs([experiment.experiment_id], f"tags.`{STUDY_TAG}` != ''", ViewType.ALL, 1)
    return runs[0].data.tags[STUDY_TAG] if runs else None


def _set_aside(client: Any, experiment: Any, study_id: str) -> None:
    """Free the name. If the other study still exists, it finds its experiment by the tag."""
    number, is_deleted = experiment.experiment_id, experiment.lifecycle_stage != "active"
    if is_deleted:  # MLflow changes only active experiments
        client.restore_experiment(number)
    client.set_experiment_tag(number, STUDY_TAG, study_id)
    client.rename_experiment(number, f"{experiment.name:.450} (earlier study {study_id[:8]})")
    if is_deleted:
        client.delete_experiment(number)


def _restore(client: Any, number: str) -> None:
    """MLflow restores every run with its experiment, those that fsr deleted too."""
    client.restore_experiment(number)
    for run in client.search_runs([number], f"tags.`fsr.role` = '{DISCARDED}'"):
        client.delete_run(run.info.run_id)


def _name(name: str) -> str:
    """MLflow's own `Default` keeps artifacts in the current folder."""
    return "Default (fsr)" if name == "Default" else name
