"""The chapter that puts several studies side by side."""

from typing import Any

from dashboards.names import short_names
from dashboards.page import Chapter, Exhibit
from dashboards.probe_charts import interval_chart, match_chart, match_curve
from dashboards.tables import LEAD, Row, Table, column, score_columns
from study.config.parameter_name import ParameterName
from study.config.schema import flatten
from study.evaluation.scorecard import OWN
from study.results.phrases import listed, plain
from study.results.study_pairs import by_test_rate, pair_findings, why_unpaired
from study.search.record import StudyRecord


def comparison_chapter(records: list[StudyRecord], compared: list[dict[str, Any]]) -> Chapter:
    records = by_test_rate(records)
    sets = _probe_sets(records)
    metrics = {metric.name: metric for record in records for metric in record.metrics}.values()
    columns = [column("study"), column("probe set", "probe_set"), column("method")]
    columns += [column("recogniser", "recognizer"), *score_columns(metrics)]
    caveat = "The first study's winner minus the other's. Intervals go by person"
    caveat += ", and are not widened for the number of pairs." if len(compared) > 1 else "."
    paired = [
        column("study"),
        column("against", "other"),
        *LEAD,
        column("verdict"),
        column("because", "reason"),
    ]
    apart = "Only studies with the same letter were tested on the same probes." if sets else ""
    winners = Table("studies", columns, [_winner(record, sets) for record in records])
    exhibits = [
        Exhibit("Each study's winner", winners, apart),
        Exhibit("Paired comparisons", Table("pairs", paired, [*compared]), caveat),
    ]
    labels = {record.name: record.name for record in records}
    if sets:  # shortened here, since a chart would cut the letter off
        labels = {
            name: f"[{sets[name]}] {text}" for name, text in zip(sets, short_names(sets, 23), strict=True)
        }
    if results := {labels[record.name]: record.result for record in records if record.result}:
        scores = {name: result.score for name, result in results.items()}
        curves = {name: match_curve(r.ranks[OWN], len(r.people)) for name, r in results.items()}
        for title, chart in (
            ("Recognition rates", interval_chart(scores)),
            ("Cumulative match (CMC)", match_chart(curves)),
        ):
            if apart:  # within the figure, which may be exported without its caption
                chart.figure.suptitle(apart, fontsize="medium")
            exhibits.append(Exhibit(title, chart))
    if (settings := _settings(records)).rows:
        exhibits.append(Exhibit("Where their settings differ", settings))
    answer, *warnings = (finding.text for finding in pair_findings(records, compared))
    sections = {"On the test probes": exhibits}
    return Chapter(f"{len(records)} studies compared", "", answer, warnings, sections=sections)


def _probe_sets(records: list[StudyRecord]) -> dict[str, str]:
    """By study, a letter that those on the same test probes share. Empty if all of them do."""
    groups: list[list[StudyRecord]] = []
    for record in (one for one in records if one.result):
        if own := next((group for group in groups if not why_unpaired(group[0], record)), None):
            own.append(record)
        else:
            groups.append([record])
    letters = {
        r.name: chr(ord("A") + at % 26) * (1 + at // 26) for at, group in enumerate(groups) for r in group
    }
    return letters if len(groups) > 1 else {}


def _winner(record: StudyRecord, sets: dict[str, str]) -> Row:
    row = {"study": record.name}
    if record.best and record.result:
        row |= {section: record.part(record.best, section) for section in ("method", "recognizer")}
        row |= record.result.score
    return row | ({"probe_set": sets[record.name]} if record.name in sets else {})


def _settings(records: list[StudyRecord]) -> Table:
    """A row for each setting that differs, and a column for each study."""
    settings = list(map(_settings_of, records))
    keys = [f"in {record.name}" for record in records]
    rows: list[Row] = []
    for name in sorted({key for each in settings for key in each}):
        values = [each.get(name, "not set") for each in settings]
        if any(value != values[0] for value in values):
            shown = (plain("default" if value is None else value) for value in values)
            rows.append({"setting": name} | dict(zip(keys, shown, strict=True)))
    return Table("settings", [column("setting"), *map(column, keys)], rows)


def _settings_of(record: StudyRecord) -> dict[str, Any]:
    """By key. A searched parameter has its range in place of the value that the search began with."""
    config = {key: value for key, value in record.config.items() if key not in ("name", "tuned")}
    search = dict(config.pop("search"))
    space = search.pop("space")
    settings = flatten(config | {"search": search})
    for name, domain in space.items():
        parameter = ParameterName.parse(name)
        if parameter.contestant == config[parameter.section]["name"]:
            settings.pop(parameter.key, None)
        settings[name] = _searched(domain)
    return settings


def _searched(domain: dict[str, Any]) -> Any:
    if choices := domain.get("choices"):
        return f"searched: {listed(list(map(plain, choices)), 'or')}" if len(choices) > 1 else choices[0]
    scale = ", log" if domain.get("log") else f", by {domain['step']:g}" if domain.get("step") else ""
    return f"searched: {domain['low']:g} to {domain['high']:g}{scale}"
