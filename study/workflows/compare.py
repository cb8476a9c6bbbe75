"""A comparison: a study for each method, camera and seed, and the table of them all."""

from collections.abc import Callable
from functools import partial

from study.config.design import Design
from study.config.schema import Config
from study.errors import InputError, Stopped
from study.evaluation.face_sets import face_sets_for
from study.results.compared.table import ComparisonTable, tabulate
from study.search.record import StudyRecord
from study.search.store import find_study, read_study
from study.workflows.plan import Plan
from study.workflows.side_by_side import sweep_all
from study.workflows.sweep import Observer
from study.workspace import Workspace


def plan_studies(configs: list[Config]) -> list[Plan]:
    """All are checked before any starts. A mistake names the study that it is in."""
    plans = []
    for config, sets in zip(configs, face_sets_for(configs), strict=True):
        try:
            plans.append(Plan(config, sets))
        except InputError as error:
            raise InputError(f"{error}\nThis is in the study {config.name}.") from None
    return plans


def compare(
    design: Design,
    plans: list[Plan],
    workspace: Workspace,
    observer: Observer,
    experiment_tags: Callable[[StudyRecord], dict[str, str]],
) -> ComparisonTable:
    """A method that fails leaves its cells empty. Raises Stopped if all are."""
    _check_budgets(plans, workspace)
    failures = sweep_all(plans, workspace, observer, experiment_tags)
    if all(
        any(design.study_name(method, camera, seed) in failures for seed in design.seeds)
        for method in design.methods
        for camera in design.cameras
    ):
        raise Stopped("no method has a result. {}: {}".format(*next(iter(failures.items()))))
    return tabulate(design, partial(read_study, workspace), failures)


def _check_budgets(plans: list[Plan], workspace: Workspace) -> None:
    for config in (plan.config for plan in plans):
        earlier = find_study(workspace, config.name)
        if earlier and earlier.counts["complete"] and (count := len(earlier.trials)) > config.search.trials:
            raise InputError(
                f"the study {config.name} already has {count} trials, so the budgets would differ; "
                f"set search.trials={count}, or add name=NEW to start another comparison"
            )
