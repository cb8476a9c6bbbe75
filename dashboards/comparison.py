"""Several studies side by side: paired where their test probes are the same, and only there."""

from dataclasses import asdict
from itertools import combinations
from typing import Any

import numpy as np

from dashboards.page import Chapter, Exhibit
from dashboards.probe_charts import interval_chart, match_chart, match_curve
from dashboards.tables import LEAD, Row, Table, column, score_columns
from study.config.schema import flatten
from study.evaluation.scorecard import OWN
from study.evaluation.statistics import compare
from study.metrics.description import RATE
from study.results.phrases import plain, standing, with_interval
from study.search.record import StudyRecord


def pairs(records: list[StudyRecord]) -> list[dict[str, Any]]:
    """For every two studies, the better one's lead; or under `reason`, why they cannot be paired."""
    found = (_pair(first, second) for first, second in combinations(_ranked(records), 2))
    return sorted(found, key=lambda pair: not pair["paired"])


def _ranked(records: list[StudyRecord]) -> list[StudyRecord]:
    return sorted(records, key=lambda r: -r.result.score[RATE] if r.result else 1)


def _pair(first: StudyRecord, second: StudyRecord) -> dict[str, Any]:
    names = {"study": first.name, "other": second.name}
    if not (first.result and second.result):
        reason = f"{(second if first.result else first).name} has no test results yet"
    elif first.definition["checksum"] != second.definition["checksum"]:
        reason = "their faces differ"
    elif first.definition["split"] != second.definition["split"] and _probes(first) != _probes(second):
        reason = "their test probes differ"
    else:
        correct = [np.equal(card.ranks[OWN], 1) for card in (first.result, second.result)]
        people, images = (np.array(first.result.probes[key]) for key in ("person", "source"))
        return (
            names
            | {"paired": True}
            | asdict(compare(first.result.metric(RATE), correct[0], correct[1], people, images))
        )
    return names | {"paired": False, "verdict": "unpaired", "reason": reason}


def _probes(record: StudyRecord) -> list[list[Any]]:
    assert record.result
    return [record.result.probes[key] for key in ("source", "person", "repeat")]


def comparison_chapter(records: list[StudyRecord], compared: list[dict[str, Any]]) -> Chapter:
    records = _ranked(records)
    results = {record.name: record.result for record in records if record.result}
    metrics = {metric.name: metric for record in records for metric in record.metrics}.values()
    columns = [column("study"), column("method"), column("recogniser", "recognizer"), *score_columns(metrics)]
    caveat = "The first study's winner minus the other's. Intervals go by person"
    caveat += ", and are not widened for the number of pairs." if len(compared) > 1 else "."
    paired = [
        column("study"),
        column("against", "other"),
        *LEAD,
        column("verdict"),
        column("because", "reason"),
    ]
    exhibits = [
        Exhibit("Each study's winner", Table("studies", columns, [_winner(record) for record in records])),
        Exhibit("Paired comparisons", Table("pairs", paired, [*compared]), caveat),
    ]
    if results:
        scores = {name: result.score for name, result in results.items()}
        curves = {name: match_curve(r.ranks[OWN], len(r.people)) for name, r in results.items()}
        exhibits.append(Exhibit("Recognition rates", interval_chart(scores)))
        exhibits.append(Exhibit("Cumulative match (CMC)", match_chart(curves)))
    if (settings := _settings(records)).rows:
        exhibits.append(Exhibit("Where their settings differ", settings))
    warnings = [
        f"{pair['study']} and {pair['other']} cannot be paired: {pair['reason']}."
        for pair in compared
        if not pair["paired"] and pair["study"] == records[0].name
    ]
    sections = {"On the test probes": exhibits}
    title = f"{len(records)} studies compared"
    return Chapter(title, "", _answer(records[0], compared), warnings, sections=sections)


def _answer(top: StudyRecord, compared: list[dict[str, Any]]) -> str:
    if not top.result:
        return "None of these studies has test results yet, so they cannot be compared."
    opening = f"The study {top.name} has the highest test rate, {with_interval(top.result.score)}"
    if verdicts := {p["other"]: p["verdict"] for p in compared if p["paired"] and p["study"] == top.name}:
        return f"{opening}: on the same probes it {standing(verdicts)}."
    return f"{opening}, but no other study was tested on the same probes, so that does not show it is better."


def _winner(record: StudyRecord) -> Row:
    row = {"study": record.name}
    if record.best and record.result:
        row |= {section: record.part(record.best, section) for section in ("method", "recognizer")}
        row |= record.result.score
    return row


def _settings(records: list[StudyRecord]) -> Table:
    """A row for each fixed setting that differs, and a column for each study."""
    fixed = [flatten({key: r.config[key] for key in ("seed", "data", "protocol", "camera")}) for r in records]
    keys = [f"in {record.name}" for record in records]
    rows: list[Row] = []
    for setting in dict.fromkeys(key for each in fixed for key in each):
        values = [plain("default" if each.get(setting) is None else each[setting]) for each in fixed]
        if any(each.get(setting) != fixed[0].get(setting) for each in fixed):
            rows.append({"setting": setting} | dict(zip(keys, values, strict=True)))
    return Table("settings", [column("setting"), *map(column, keys)], rows)
