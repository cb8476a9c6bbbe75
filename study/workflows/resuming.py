"""Whether a plan may continue a stored study: the same question, and code that gives the same answers."""

from collections.abc import Mapping, Sequence
from typing import Any

from study.config.parameter_name import SEARCHABLE
from study.config.paths import without_files
from study.config.reading import read_config
from study.config.schema import Config, flatten
from study.config.space import declared_domains
from study.errors import EvaluationFailed, InputError
from study.evaluation.pipeline import Pipeline
from study.evaluation.provenance import SPLIT_CAUSE, Provenance, with_causes
from study.execution.executor import Executor
from study.metrics.description import disagreements
from study.search.record import StudyRecord
from study.search.revisions import REVISABLE, Revision
from study.search.store import read_study
from study.search.trial import Trial
from study.tracking.experiments import STUDY_TAG
from study.tracking.tracker import UNPACKED_TAG
from study.workflows.packs.folder import check_trusted
from study.workflows.plan import Plan
from study.workspace import Workspace

FREE = ("data.", "method_folder", "search.trials", "search.budget", "search.timeout", "search.ablate")
"""Keys that may change between two commands on one study. The data's checksum stands in for `data`."""
_CHECKSUM, _SPLIT, _CONCURRENCY = "data checksum", "split of the data", "search.concurrency"


def stored_config(name: str, overrides: Sequence[str], workspace: Workspace) -> Config:
    """A study's own config with `overrides`, to go on without its file or preset."""
    record = read_study(workspace, name)
    tree: dict[str, Any] = record.config | {"name": name}
    search = tree["search"]
    if workspace.unpacked(record.id).exists():
        check_trusted({UNPACKED_TAG: "", STUDY_TAG: record.id}, tree, overrides, workspace)
    # A contestant brings its default space, so what the study left out of that has to be said again.
    declared = declared_domains(read_config(tree, overrides))
    owners = {
        one for key, entry in search["space"].items() if key.endswith(".name") for one in entry["choices"]
    }
    left_out = [axis.name for axis in declared if axis.owner in owners and axis.contested and not axis.given]
    space = dict.fromkeys(left_out) | search["space"]
    return read_config(tree | {"search": search | {"space": space}}, overrides)


def revisions(plan: Plan, record: StudyRecord) -> list[Revision]:
    """The study's revisions, with one more if the plan changes its search.

    Raises InputError, with the differences, unless the plan has the study's data and its other settings.
    """
    stored = _in_todays_terms(plan, record.config)
    before, now = (
        _settings(stored, record.definition),
        _settings(without_files(plan.config), plan.definition()),
    )
    if now[_CONCURRENCY] == "auto":
        now[_CONCURRENCY] = before[_CONCURRENCY]
    changed = [key for key in before | now if before.get(key) != now.get(key)]
    revised = [key for key in changed if key.startswith(tuple(f"search.{name}" for name in REVISABLE))]
    _refuse([key for key in changed if key not in revised], before, now, record)
    if not revised:
        return record.revisions
    revision = {
        "trial": len(record.trials),
        "before": {name: stored["search"][name] for name in REVISABLE},
        "changes": [f"{key}: {_show(before, key)} → {_show(now, key)}" for key in revised],
    }
    return [*record.revisions, revision]


def _refuse(changed: list[str], before: dict[str, Any], now: dict[str, Any], record: StudyRecord) -> None:
    binding = [key for key in changed if not key.startswith(FREE)]
    if binding == [_SPLIT]:
        raise InputError(
            f"the faces of the study {record.name} now split differently: {SPLIT_CAUSE}; "
            "add name=NEW to start another"
        )
    if binding:
        shown = [
            key for key in changed if key in binding or (_CHECKSUM in binding and key.startswith("data."))
        ]
        lines = [f"  {key}: {_show(before, key)} → {_show(now, key)}" for key in shown]
        opening = f"the study {record.name} exists with other settings; add name=NEW to start another"
        raise InputError("\n".join([opening, *lines]))


def _in_todays_terms(plan: Plan, stored: dict[str, Any]) -> dict[str, Any]:
    """Without files' paths, and with what has been added since: keys at their defaults, parameters as now."""
    config = Config.model_validate(stored).with_loader(plan.config.loader)
    if _part_names(config) != _part_names(plan.config):
        return config.dump()
    tree, now = without_files(config), without_files(plan.config)
    return tree | {section: now[section] | tree[section] for section in SEARCHABLE}


def _part_names(config: Config) -> list[tuple[str, str]]:
    return [(section, values["name"]) for section, values in config.parts]


def _settings(config: dict[str, Any], definition: dict[str, Any]) -> dict[str, Any]:
    return flatten(config) | {_CHECKSUM: definition["checksum"], _SPLIT: definition["split"]}


def _show(values: Mapping[str, Any], key: str) -> str:
    value = values.get(key)
    return "unset" if value is None else str(value)[: 12 if key == _CHECKSUM else 80]


def may_behave_differently(plan: Plan, record: StudyRecord) -> bool:
    """Users' code can read anything, so only recomputing can tell."""
    return (
        bool(plan.config.loader.modules) or plan.definition()["provenance"] != record.definition["provenance"]
    )


def check_behaviour(plan: Plan, record: StudyRecord, pipeline: Pipeline, executor: Executor) -> None:
    """Recompute some of the study's trials. Raises InputError, with likely causes, unless they agree."""
    trials = _telling_trials(record)
    started = [executor.submit(pipeline.evaluate(plan.candidate(trial.params))) for trial in trials]
    for trial, submission in zip(trials, started, strict=True):
        try:
            evaluation = executor.result(submission).value
            lines = disagreements(
                evaluation.metrics, trial.metrics, evaluation.score(), len(evaluation.ranks)
            )
        except EvaluationFailed as failure:
            lines = [f"it now fails: {failure}"]
        if lines:
            causes = Provenance(**record.definition["provenance"]).causes(Provenance.of(plan.config.loader))
            opening = f"the study {record.name} cannot go on: trial {trial.number} scores differently"
            advice = "Undo the change, or add name=NEW to start another study."
            raise InputError(f"{with_causes(opening, lines, causes)}\n{advice}")


def _telling_trials(record: StudyRecord) -> list[Trial]:
    """The best, the first and the last, and the best with each named choice, which may run other code."""
    ranked = record.objective.ranked(record.trials)
    chosen = [ranked[0], min(ranked, key=lambda t: t.number), max(ranked, key=lambda t: t.number)]
    for axis in record.axes:
        for value in () if axis.is_numeric else axis.ends:
            having = [t for t in chosen + ranked if axis.applies(t.params) and t.params[axis.key] == value]
            chosen += having[:1]
    return list({trial.number: trial for trial in chosen}.values())
