"""Interpolation, no enlargement at all, and no camera at all."""

from study.evaluation.controls.base import Control
from study.evaluation.pipeline import View
from study.evaluation.problem import Candidate


class Bicubic(Control):
    label = "bicubic"
    meaning = "interpolation instead of super-resolution"
    order = 0

    def train_on(self, candidate: Candidate) -> str:
        return "high_res" if candidate.recognizer.train_on == "high_res" else "method"


class LowRes(Control):
    label = "low resolution"
    meaning = "the gallery passed through the camera too"
    view = View.FILMED
    order = 1

    def train_on(self, candidate: Candidate) -> str:
        return "camera"


class HighRes(Control):
    label = "high resolution"
    meaning = "the probes before the camera"
    view = View.SHARP
    order = 2

    def train_on(self, candidate: Candidate) -> str:
        return "high_res"
