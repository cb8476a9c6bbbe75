"""Several studies' winners against each other, paired only where their test probes are the same."""

from collections.abc import Sequence
from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from study.evaluation.scorecard import OWN
from study.evaluation.statistics import compare
from study.metrics.description import RATE
from study.results.findings import Finding
from study.results.phrases import listed, percent, standing, with_interval
from study.search.record import StudyRecord


def by_test_rate(records: Sequence[StudyRecord]) -> list[StudyRecord]:
    return sorted(records, key=lambda r: -r.result.score[RATE] if r.result else 1)


def pairs(records: Sequence[StudyRecord]) -> list[dict[str, Any]]:
    """For every two studies, the better one's lead; or under `reason`, why they cannot be paired."""
    found = (_pair(first, second) for first, second in combinations(by_test_rate(records), 2))
    return sorted(found, key=lambda pair: not pair["paired"])


def _pair(first: StudyRecord, second: StudyRecord) -> dict[str, Any]:
    names = {"study": first.name, "other": second.name}
    if reason := why_unpaired(first, second):
        return names | {"paired": False, "verdict": "unpaired", "reason": reason}
    assert first.result and second.result
    correct = [np.equal(card.ranks[OWN], 1) for card in (first.result, second.result)]
    people, images = (np.array(first.result.probes[key]) for key in ("person", "source"))
    lead = compare(first.result.metric(RATE), correct[0], correct[1], people, images)
    return names | {"paired": True} | asdict(lead)


def why_unpaired(first: StudyRecord, second: StudyRecord) -> str | None:
    """Results without a digest of their probes are known only by their faces' checksum, after resizing."""
    ours, theirs = first.result, second.result
    if not (ours and theirs):
        return f"{(second if ours else first).name} has no test results yet"
    if ours.probes_digest and ours.probes_digest == theirs.probes_digest:
        return None
    is_alike = all(ours.probes[key] == theirs.probes[key] for key in ("source", "person", "repeat"))
    if first.definition["checksum"] != second.definition["checksum"]:
        is_known = ours.probes_digest and theirs.probes_digest
        return "their test probes differ" if is_known and not is_alike else "their faces differ"
    is_same = is_alike or first.definition["split"] == second.definition["split"]
    return None if is_same else "their test probes differ"


def pair_findings(records: Sequence[StudyRecord], compared: list[dict[str, Any]]) -> list[Finding]:
    """The answer, and a warning for each study that cannot be paired with the best."""
    ranked = by_test_rate(records)
    own = [pair for pair in compared if pair["study"] == ranked[0].name]
    warnings = [
        Finding("unpaired", f"{pair['study']} and {pair['other']} cannot be paired: {pair['reason']}.", True)
        for pair in own
        if not pair["paired"]
    ]
    verdicts = {pair["other"]: pair["verdict"] for pair in own if pair["paired"]}
    return [Finding("answer", _answer(ranked, verdicts)), *warnings]


def _answer(ranked: list[StudyRecord], verdicts: dict[str, str]) -> str:
    if not (top := ranked[0].result):
        return "None of these studies has test results yet, so they cannot be compared."
    tied = [one.name for one in ranked if one.result and one.result.score[RATE] == top.score[RATE]]
    if len(tied) > 1:
        opening = f"The studies {listed(tied)} tie at a test rate of {percent(top.score[RATE])}%"
        if verdicts:
            return f"{opening}: on the same probes {tied[0]} {standing(verdicts)}."
        return f"{opening}, but no other study was tested on the same probes as {tied[0]}."
    opening = f"The study {tied[0]} has the highest test rate, {with_interval(top.score)}"
    if verdicts:
        return f"{opening}: on the same probes it {standing(verdicts)}."
    return f"{opening}, but no other study was tested on the same probes, so that does not show it is better."
