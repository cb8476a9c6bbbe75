"""A method that computes next to nothing, for timing the orchestration around it."""

import os
import time
from pathlib import Path

import numpy as np

from fsr_core.camera import Camera
from study.components.base import Arrays
from study.components.domain import Range
from study.components.parameters import parameter
from study.methods.base import Method


class Idle(Method):
    """Its four searched parameters and the recogniser's dimension give TPE as much to do as Kim's five."""

    a: float = parameter(0.05, search=Range(low=0.001, high=1, log=True), stage="reconstruct")
    b: float = parameter(0.7, search=Range(low=0, high=1), stage="reconstruct")
    c: float = parameter(0.3, search=Range(low=0.05, high=1.5), stage="reconstruct")
    d: float = parameter(1.5, search=Range(low=0.5, high=3, step=0.1), stage="reconstruct")
    sleep: float = parameter(0.0, stage="reconstruct")
    """Seconds for each shard."""
    spread: float = parameter(0.0, stage="reconstruct")
    """The σ of a log-normal factor on that, which is the same for all of a trial's shards."""
    diary: str = parameter("", stage="reconstruct")
    """A folder in which each worker writes down when it slept."""

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray:
        if self.sleep:
            self._rest()
        return self.b * probes["frames"][:, 0].repeat(camera.scale, 1).repeat(camera.scale, 2)

    def _rest(self) -> None:
        start, rng = time.time(), np.random.default_rng(abs(hash((self.a, self.b, self.c))))
        time.sleep(self.sleep * rng.lognormal(0, self.spread))
        if self.diary:
            with Path(self.diary, str(os.getpid())).open("a") as file:
                print(start, time.time(), file=file)
