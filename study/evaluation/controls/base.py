"""The interface of a control. Each is named by its class, in lower case with underscores."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from study.evaluation.pipeline import View
from study.evaluation.problem import Candidate, Problem
from study.recognizers.embedding import adapts


class Control(ABC):
    label: ClassVar[str]
    """What sentences and figures call it."""
    meaning: ClassVar[str]
    view: ClassVar[View] = View.RECONSTRUCTED
    order: ClassVar[int] = 100
    method: ClassVar[dict[str, Any]] = {"name": "bicubic"}

    @abstractmethod
    def train_on(self, candidate: Candidate) -> str:
        """What the candidate's recogniser enrols for this control."""

    def applies(self, problem: Problem) -> bool:
        return problem.has_truth or self.view is not View.SHARP

    def derive(self, problem: Problem, candidate: Candidate) -> Candidate:
        recognizer = candidate.config.recognizer | {"train_on": self.train_on(candidate)}
        if adapts(candidate.recognizer) and self.view is not View.RECONSTRUCTED:
            recognizer["adapt"] = False  # gallery and probes are alike
        return problem.candidate(
            candidate.config.model_copy(update={"method": self.method, "recognizer": recognizer})
        )
