"""What a comparison needs of each of its studies. Hundreds of these fit in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from study.evaluation.controls import controls
from study.evaluation.scorecard import OWN
from study.metrics.description import MARGIN, RATE, MetricDescription
from study.results.findings import PRIORS, Finding, caveats
from study.search.objective import TIME, Objective
from study.search.record import StudyRecord


@dataclass(frozen=True)
class Scored:
    """One contender of one study, on its test probes."""

    study: str
    seed: int
    score: dict[str, Any]
    hits: np.ndarray
    """Whether each probe was recognised."""
    people: np.ndarray
    images: np.ndarray
    merit: tuple[float, ...]
    """On validation."""


@dataclass(frozen=True)
class Outcome:
    winner: Scored
    params: dict[str, Any]
    untuned: dict[str, Any] | None
    """The score of the same method and recogniser at their defaults."""
    milliseconds: float | None
    trials: int
    failed_trials: int
    objective: Objective
    controls: dict[str, Scored]
    metrics: list[MetricDescription]
    caveats: list[Finding]
    prior: str
    learns_prior: bool
    recognizer: str
    uses_method: bool
    is_second_look: bool


def outcome_of(record: StudyRecord) -> Outcome:
    card, best = record.result, record.best
    assert card and best
    people, images = np.array(card.probes["person"]), np.array(card.probes["source"])

    def scored(name: str, validation: dict[str, Any]) -> Scored:
        hits, merit = np.array(card.ranks[name]) == 1, (validation[RATE], validation[MARGIN])
        return Scored(record.name, card.config["seed"], card.scores[name], hits, people, images, merit)

    return Outcome(
        winner=scored(OWN, best.metrics),
        params=best.params,
        untuned=card.scores.get(card.untuned or ""),
        milliseconds=best.metrics.get(TIME.name),
        trials=len(record.trials),
        failed_trials=record.counts["failed"],
        objective=record.objective,
        controls={name: scored(name, card.validation[name]) for name in controls() if name in card.ranks},
        metrics=card.metrics,
        caveats=list(caveats(card, "test probe")),
        prior=PRIORS[card.prior],
        learns_prior=card.learns_prior,
        recognizer=card.config["recognizer"]["name"],
        uses_method=card.uses_method,
        is_second_look=bool(card.earlier_winners),
    )
