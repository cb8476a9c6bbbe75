"""Scores as cells of text, for a terminal and a notebook alike. A cell without meaning is None."""

from collections.abc import Callable
from typing import Any

from study.evaluation.scorecard import OWN, Scorecard
from study.metrics.description import RATE, MetricDescription, far_of
from study.results import phrases
from study.results.verification import verification_metrics

Table = tuple[list[str], list[list[str | None]]]
"""The headings, and a row for each contender."""


def score_tables(card: Scorecard) -> list[Table]:
    return [table for table in (_recognition(card), _verification(card)) if len(table[0]) > 1]


def _recognition(card: Scorecard) -> Table:
    rows = []
    for name in card.contenders:
        found = card.comparisons.get(name)
        lead = f"{phrases.lead(found)}: {found['verdict']}" if found else ""
        rows.append([_label(card, name), *score_cells(card, card.scores[name]), lead])
    return ["", "rate", *score_headings(card), f"{card.label(OWN)}'s lead"], rows


def _verification(card: Scorecard) -> Table:
    """Each rate at a threshold stands beside the false accepts that it really got."""
    columns: list[tuple[str, str, Callable[[float], str]]] = []
    for metric in verification_metrics(card):
        columns.append((metric.heading, metric.name, metric.show))
        if far_of(metric.name) in card.score:
            columns.append(("at false accepts (%)", far_of(metric.name), phrases.small_percent))
    rows: list[list[str | None]] = [
        [_label(card, name), *(show(card.scores[name][key]) for _, key, show in columns)]
        for name in card.contenders
    ]
    return ["", *(heading for heading, _, _ in columns)], rows


def _label(card: Scorecard, contender: str) -> str:
    return card.label(contender) if contender in (OWN, "start") else contender


def score_headings(card: Scorecard) -> list[str]:
    """Of the `score_cells` after the rate."""
    return ["95% interval", *(metric.heading for metric in _other_metrics(card))]


def score_cells(card: Scorecard, score: dict[str, Any]) -> list[str | None]:
    interval = f"{phrases.percent(score['rate_low'])} to {phrases.percent(score['rate_high'])}"
    others = [None if score[m.name] is None else m.show(score[m.name]) for m in _other_metrics(card)]
    return [f"{score[RATE]:.1%}", interval, *others]


def _other_metrics(card: Scorecard) -> list[MetricDescription]:
    return [metric for metric in card.metrics if metric.in_tables and metric.name != RATE]
