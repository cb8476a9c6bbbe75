"""How much each parameter mattered to a search."""

import warnings
from dataclasses import replace

import optuna

from study.config.axis import Axis
from study.search.objective import Objective
from study.search.quiet import quieten_optuna
from study.search.translation import STATES, frozen
from study.search.trial import Trial

LEAST_TRIALS = 10


def importances(axes: list[Axis], trials: list[Trial], objective: Objective) -> dict[str, float]:
    """Shares that add up to 1, by axis name and largest first; none if the trials cannot tell.

    This is Optuna's PED-ANOVA: how far a parameter's values in the best tenth of the complete trials
    differ from its values in all of them. It allows for parameters that only some contestants have.
    """
    complete = [trial for trial in trials if trial.state == "complete"]
    if len(complete) < LEAST_TRIALS or len({objective.value(trial.metrics) for trial in complete}) < 2:
        return {}
    axes = [
        replace(axis, whole=all(type(t.params[axis.key]) is int for t in complete if axis.applies(t.params)))
        for axis in axes
    ]
    quieten_optuna()
    study = optuna.create_study(direction="maximize")
    for trial in complete:
        # With the tie-break: where most rates tie, the best tenth would be nearly all trials.
        merit = objective.as_number(trial.metrics)
        study.add_trial(frozen(axes, trial.params, STATES["complete"], merit))
    with warnings.catch_warnings(action="ignore"):
        return optuna.importance.get_param_importances(study)
