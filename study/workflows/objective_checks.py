"""A config's objectives and constraints, checked against what its trials will measure."""

from study.components.base import short_name
from study.config.catalog import built_in_parts, find
from study.config.messages import BadKey, suggestion
from study.config.schema import Config
from study.evaluation.problem import Problem
from study.metrics.description import RATE
from study.search.objective import TIME, Objective


def with_objective_metrics(config: Config) -> Config:
    """Adds to `metrics` what the search names and would not be scored, and calls each by its scores' name."""
    search, metrics, names = config.search, list(config.metrics or ()), {}
    for name in (*search.objective, *search.constraints):
        is_on_request = name in built_in_parts("metrics") and built_in_parts("metrics")[name].on_request
        if ":" in name:
            names[name] = short_name(find("metrics", name, config.loader))
            config = config.model_copy(update={"method_folder": config.loader.folder})
        if (":" in name or is_on_request) and all(name != one["name"] for one in metrics):
            metrics.append({"name": name})
    renamed = {
        "objective": tuple(dict.fromkeys(names.get(name, name) for name in search.objective)),
        "constraints": {names.get(name, name): bounds for name, bounds in search.constraints.items()},
    }
    return config.model_copy(
        update={"metrics": tuple(metrics) or None, "search": search.model_copy(update=renamed)}
    )


def checked_objective(problem: Problem) -> Objective:
    search = problem.config.search
    known = {TIME.name: TIME} | {(one := metric.describe()).name: one for metric in problem.metrics}
    keys = {name: f"search.constraints.{name}" for name in search.constraints}
    for name, key in (keys | dict.fromkeys(search.objective, "search.objective")).items():
        if name not in known:
            raise BadKey(key, f"unknown metric {name!r}; {suggestion(name, known)}")
        if name in picture_metrics(problem) and not problem.has_truth:
            raise BadKey(key, f"{name} compares with the true faces, and data.probes has none")
        if name == "open_set_rate" and not problem.splits.has_impostors:
            raise BadKey(key, f"{name} needs people who are not enrolled; set protocol.impostors")
    for name, bounds in search.constraints.items():
        if known[name].is_share and max(bounds.min or 0, bounds.max or 0) > 1:
            raise BadKey(keys[name], f"{name} is a share, from 0 to 1: write 0.9 for 90%")
    objective = Objective.of(problem.config.dump()["search"], known.values())
    if search.prune and objective.reads != [RATE]:
        raise BadKey("search.prune", "goes by the rate alone, so it suits no other objective or constraint")
    if search.sampler == "cmaes" and len(objective.metrics) > 1:
        raise BadKey("search.sampler", "cmaes follows one objective; for several, use tpe")
    return objective


def picture_metrics(problem: Problem) -> set[str]:
    return {metric.describe().name for metric in problem.metrics if metric.needs_truth}
