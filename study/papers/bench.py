"""The points of a paper's figures: variations on one config, checked first and then scored together."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from study.config.messages import BadKey, validated
from study.config.schema import Config
from study.evaluation.outcome import Outcome
from study.evaluation.pipeline import Pipeline
from study.evaluation.problem import Candidate, Problem, load_faces
from study.evaluation.stages import unit
from study.execution.steps import Executor, Step

HIGH_RESOLUTION = "High resolution"
"""The curve whose points recognise the true faces."""


def vary(config: Config, **sections: dict[str, Any]) -> Config:
    """`config` with some keys changed. A section that gets a `name` is replaced whole."""
    tree = config.dump()
    for section, changes in sections.items():
        tree[section] = changes if "name" in changes else tree[section] | changes
    return validated(Config, tree)


@dataclass
class Point:
    """One configuration, at `x` on a curve of a figure."""

    figure: str
    curve: str
    x: float
    problem: Problem
    pipeline: Pipeline
    candidate: Candidate
    outcome: Outcome = field(init=False)

    def step(self) -> Step:
        if self.curve == HIGH_RESOLUTION:
            return self.pipeline.controls(self.candidate)["high_res"]
        return self.pipeline.score(self.candidate)

    def mean(self, measure: str) -> float:
        return float(self.values(measure).mean(dtype=float))

    def values(self, measure: str) -> np.ndarray:
        """`rate` or an image metric, for each probe."""
        return self.outcome.correct if measure == "rate" else self.outcome.probes[measure]

    def examples(self, count: int) -> np.ndarray:
        """The first probe of each of the first `count` people."""
        probes = self.problem.test.folds[0].fold.probes
        return probes[np.unique(self.problem.faces.labels[probes], return_index=True)[1][:count]]

    def truth(self, samples: np.ndarray) -> np.ndarray:
        return unit(self.problem.faces.pixels[samples, 0])

    def rebuilt(self, samples: np.ndarray, executor: Executor, method: str | None = None) -> np.ndarray:
        """The faces that this point makes of `samples`, or that another `method` would in its place."""
        candidate = self.candidate
        if method:
            candidate = self.problem.checked(vary(candidate.config, method={"name": method}))
        shard = self.problem.probe_sampler.shard(samples, 0)
        (made,) = executor.compute([self.pipeline.faces(candidate.method, self.problem.test.folds[0], shard)])
        return made["frames"][:, 0]


Curve = list[Point]


class Bench:
    """Collects points. Those with the same camera and protocol share their probes and cached stages."""

    def __init__(self, config: Config) -> None:
        if config.data.probes:
            raise BadKey("data.probes", "the papers compare with the true faces, which real probes lack")
        self.faces, _ = load_faces(config)
        self.points: list[Point] = []
        self._stills = replace(self.faces, pixels=self.faces.pixels[:, :1])
        self._pipelines: dict[tuple[Any, ...], tuple[Problem, Pipeline]] = {}

    def problem(self, config: Config, *, stills: bool = False) -> tuple[Problem, Pipeline]:
        """With `stills`, the simulated camera films a clip's first frame instead of the clip."""
        key = (config.camera, config.protocol, stills)
        if key not in self._pipelines:
            problem = Problem(config, tuning=False, data=(self._stills if stills else self.faces, None))
            self._pipelines[key] = problem, Pipeline(problem, problem.test)
        return self._pipelines[key]

    def add(self, figure: str, curve: str, x: float, config: Config, *, stills: bool = False) -> Point:
        problem, pipeline = self.problem(config, stills=stills)
        self.points.append(Point(figure, curve, x, problem, pipeline, problem.checked(config)))
        return self.points[-1]

    def measure(self, executor: Executor) -> None:
        """Give every point its outcome. A configuration that is in several figures is scored once."""
        steps = [point.step() for point in self.points]
        distinct = {step.key: step for step in steps}
        outcomes = dict(zip(distinct, executor.compute(list(distinct.values())), strict=True))
        for point, step in zip(self.points, steps, strict=True):
            point.outcome = outcomes[step.key]

    def curves(self, figure: str) -> dict[str, Curve]:
        curves: dict[str, Curve] = {}
        for point in self.points:
            if point.figure == figure:
                curves.setdefault(point.curve, []).append(point)
        return curves
