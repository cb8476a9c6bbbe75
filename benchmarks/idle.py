"""A method that computes next to nothing, for timing the orchestration around it."""

import time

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

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray:
        time.sleep(self.sleep)
        return self.b * probes["frames"][:, 0].repeat(camera.scale, 1).repeat(camera.scale, 2)
