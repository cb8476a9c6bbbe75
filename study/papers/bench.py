"""The points of a paper's figures: variations on one config, checked first and then scored together."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from study.config.messages import BadKey, validated
from study.config.schema import Config
from study.evaluation.contenders import controls_of
from study.evaluation.evaluation import Evaluation
from study.evaluation.face_sets import load_face_sets
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Candidate, Problem
from study.evaluation.stages.filming import unit
from study.execution.executor import Executor
from study.execution.steps import Step

HIGH_RESOLUTION = "High resolution"
"""The curve whose points recognise the true faces."""


def vary(config: Config, **sections: dict[str, Any]) -> Config:
    """`config` with some keys changed. A section that gets a `name` is replaced whole."""
    tree = config.dump()
    for section, changes in sections.items():
        tree[section] = changes if "name" in changes else tree[section] | changes
    return validated(Config, tree).with_loader(config.loader)


@dataclass
class Point:
    """One configuration, at `x` on a curve of a figure."""

    figure: str
    curve: str
    x: float
    problem: Problem
    pipeline: Pipeline
    candidate: Candidate
    evaluation: Evaluation = field(init=False)

    def step(self) -> Step:
        if self.curve == HIGH_RESOLUTION:
            sharp = controls_of(self.problem, self.candidate)["high_res"]
            return self.pipeline.evaluate(sharp.candidate, sharp.view)
        return self.pipeline.evaluate(self.candidate)

    def mean(self, measure: str) -> float:
        return float(self.values(measure).mean(dtype=float))

    def values(self, measure: str) -> np.ndarray:
        """A metric, for each probe."""
        return self.evaluation.values[measure]

    def examples(self, count: int) -> np.ndarray:
        """The first probe of each of the first `count` people."""
        probes = self.problem.splits.test[0].probes.numbers
        return probes[np.unique(self.problem.sets.main.labels[probes], return_index=True)[1][:count]]

    def truth(self, samples: np.ndarray) -> np.ndarray:
        return unit(self.problem.sets.main.pixels[samples, 0])

    def rebuilt(self, samples: np.ndarray, executor: Executor, method: str | None = None) -> np.ndarray:
        """The faces that this point makes of `samples`, or that another `method` would in its place."""
        candidate = self.candidate
        if method:
            candidate = self.problem.checked(vary(candidate.config, method={"name": method}))
        split = self.problem.test.splits[0]
        return executor.compute(
            [self.pipeline.reconstructed(candidate.method, split, split.shard_of(samples))]
        )[0].faces


Curve = list[Point]


class Bench:
    """Collects points. Those with the same camera and protocol share their probes and cached stages."""

    def __init__(self, config: Config) -> None:
        if config.data.probes:
            raise BadKey("data.probes", "the papers compare with the true faces, which real probes lack")
        self.sets = load_face_sets(config)
        self.points: list[Point] = []
        self._stills = replace(self.sets, main=replace(self.sets.main, pixels=self.sets.main.pixels[:, :1]))
        self._pipelines: dict[tuple[Any, ...], tuple[Problem, Pipeline]] = {}

    def problem(self, config: Config, *, stills: bool = False) -> tuple[Problem, Pipeline]:
        """With `stills`, the simulated camera films a clip's first frame instead of the clip."""
        key = (config.camera.model_dump_json(), config.protocol, stills)
        if key not in self._pipelines:
            problem = Problem(config, tuning=False, sets=self._stills if stills else self.sets)
            self._pipelines[key] = problem, Pipeline(problem, problem.test)
        return self._pipelines[key]

    def add(self, figure: str, curve: str, x: float, config: Config, *, stills: bool = False) -> Point:
        problem, pipeline = self.problem(config, stills=stills)
        self.points.append(Point(figure, curve, x, problem, pipeline, problem.checked(config)))
        return self.points[-1]

    def measure(self, executor: Executor) -> None:
        """Give every point its evaluation. A configuration that is in several figures is scored once."""
        steps = [point.step() for point in self.points]
        distinct = {step.key: step for step in steps}
        evaluations = dict(zip(distinct, executor.compute(list(distinct.values())), strict=True))
        for point, step in zip(self.points, steps, strict=True):
            point.evaluation = evaluations[step.key]

    def curves(self, figure: str) -> dict[str, Curve]:
        curves: dict[str, Curve] = {}
        for point in self.points:
            if point.figure == figure:
                curves.setdefault(point.curve, []).append(point)
        return curves
