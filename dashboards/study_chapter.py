"""One study's chapter of the report."""

from dataclasses import replace

import numpy as np
from natsort import natsorted

from dashboards.front import front_exhibits
from dashboards.page import Chapter, Exhibit, Picture
from dashboards.probe_charts import MOST_GROUPS, group_chart, interval_chart, match_chart, match_curve
from dashboards.search_charts import SearchCharts
from dashboards.tables import LEAD, Row, Table, column, score_columns
from dashboards.verification import verification_exhibits
from study.config.schema import flatten
from study.config.yaml_text import render
from study.evaluation.scorecard import Scorecard
from study.names import slug
from study.results.best_config import best_config
from study.results.failures import failure_causes
from study.results.findings import sheet_caption
from study.results.phrases import counted, listed, percent, plain
from study.results.study_findings import study_findings
from study.results.summaries import ranking, trial_row
from study.search.importance import LEAST_TRIALS
from study.search.record import StudyRecord
from study.search.trial import Trial

LEADERS = 10


def study_chapter(record: StudyRecord, pictures: dict[str, bytes], commands: str) -> Chapter:
    """`pictures` may hold `test` and `mistakes`, and under `trial N` a trial's validation sheet."""
    sections, card = {}, record.result
    if card:
        sections["On the test probes"] = _test_results(card)
        sections["Verification"] = verification_exhibits(card)
    if record.best:
        sections["Faces"] = _faces(record, pictures)
        sections["The search, on validation"] = _search(record)
    sections["Failed trials"] = failures(record)
    if card:
        sections["People and conditions"] = _groups(card)
    if record.best:
        config = render(best_config(record))
        sections["Reproduce"] = [Exhibit("Commands", commands), Exhibit("Its config", config, folded=True)]
    return replace(opening(record), sections={title: found for title, found in sections.items() if found})


def opening(record: StudyRecord) -> Chapter:
    """The answer, the warnings and the facts, without any section."""
    card, (answer, *findings) = record.result, study_findings(record)
    facts = _setting(record) | {one.topic.capitalize(): one.text for one in findings if not one.is_warning}
    return Chapter(
        record.name,
        slug(record.name),
        answer.text,
        [one.text for one in findings if one.is_warning],
        facts | ({"Notes": " ".join(card.notes)} if card and card.notes else {}),
    )


def _setting(record: StudyRecord) -> dict[str, str]:
    """What was chosen, and what was fixed for the study, by heading."""
    data, camera, search = (record.config[key] for key in ("data", "camera", "search"))
    paths = data.get("path") or "the embedded ORL faces"
    size = f", at {data['size'][0]}×{data['size'][1]}" if data.get("size") else ""
    lens = [f"scale {camera['scale']}", f"blur σ {camera['psf_sigma']:g}", f"noise {camera['noise']:g}"]
    effects = flatten(
        {key: camera[key] for key in ("motion_blur", "jpeg", "vary", "degradation") if key in camera}
    )
    lens += [counted(camera["frames"], "frame"), *(f"{key} {plain(value)}" for key, value in effects.items())]
    states = ", ".join(f"{count:,} {state}" for state, count in record.counts.items() if count)
    chosen = (
        ", ".join(f"{key} = {plain(value)}" for key, value in record.best.params.items())
        if record.best
        else ""
    )
    return ({"Winner" if record.result else "Best so far": chosen} if chosen else {}) | {
        "Faces": (", ".join(paths) if isinstance(paths, list) else paths) + size,
        "Camera": ", ".join(lens)
        + ("" if record.has_truth else "; the probes are recorded, so there is no truth to measure against"),
        "Trials": f"{states or 'none'} of {search['trials']:,} planned; {search['sampler']} sampler, "
        f"seed {record.config['seed']}",
    }


def _labels(card: Scorecard) -> dict[str, str]:
    return {name: card.label(name) for name in card.contenders}


def scores_table(card: Scorecard) -> Exhibit:
    labels = _labels(card)
    scores = {name: card.scores[name] for name in labels}
    rows: list[Row] = [
        {"contender": labels[name]} | score | card.comparisons.get(name, {}) for name, score in scores.items()
    ]
    columns = [
        column("", "contender"),
        *score_columns(card.metrics),
        *LEAD,
        column("the winner is", "verdict"),
    ]
    meanings = " ".join(
        f"{one['label'].capitalize()}: {one['meaning']}."
        for one in card.contenders.values()
        if one["meaning"]
    )
    method = "The lead is the winner's, paired on the same probes. Intervals go by person, not by image."
    return Exhibit("The winner and its controls", Table("scores", columns, rows), f"{method} {meanings}")


def _test_results(card: Scorecard) -> list[Exhibit]:
    labels = _labels(card)
    scores = {name: card.scores[name] for name in labels}
    curves = {name: match_curve(card.ranks[name], len(card.people)) for name in scores}
    return [
        scores_table(card),
        Exhibit("Recognition rates", interval_chart(scores, labels)),
        Exhibit("Cumulative match (CMC)", match_chart(curves, labels)),
    ]


def _faces(record: StudyRecord, pictures: dict[str, bytes]) -> list[Exhibit]:
    exhibits = []
    rows = sheet_caption(record.config)
    if "test" in pictures:
        exhibits.append(Exhibit("The winner's reconstructions", Picture("test", pictures["test"]), rows))
    if record.result and "mistakes" in pictures:
        probes = record.result.probes
        taken = [
            f"{probes['source'][at]} ({probes['person'][at]}) for {probes['predicted'][at]}"
            for at in record.result.mistakes
        ]
        caption = f"From the left, the winner took {'; '.join(taken)}."
        exhibits.append(
            Exhibit("The most confused probes", Picture("mistakes", pictures["mistakes"]), caption)
        )
    elif record.result and not record.result.mistakes:
        exhibits.append(Exhibit("The most confused probes", None, "None: every test probe was recognised."))
    for leader in ranking(record, "method"):
        if sheet := pictures.get(f"trial {leader['best']}"):
            title = f"The best of {leader['name']}: trial {leader['best']}"
            caption = f"{percent(leader['rate'])}% on validation."
            exhibits.append(Exhibit(title, Picture(f"trial-{leader['best']}", sheet), caption))
    return exhibits


def trials_table(record: StudyRecord, trials: list[Trial]) -> Table:
    searched = [column(key.replace(".", " "), key) for key in dict.fromkeys(a.key for a in record.axes)]
    columns = [column("trial", "number"), *score_columns(record.metrics, with_interval=False), *searched]
    return Table("best-trials", columns, [trial_row(trial) for trial in trials])


def _search(record: StudyRecord) -> list[Exhibit]:
    charts, exhibits = SearchCharts(record), []
    for section, title in (
        ("method", "Each method at its best"),
        ("recognizer", "Each recogniser at its best"),
    ):
        if len(ranked := ranking(record, section)) > 1:
            columns = [
                column(section, "name"),
                column("trials"),
                column("best trial", "best"),
                *score_columns(record.metrics),
            ]
            exhibits.append(Exhibit(title, Table(f"{section}s", columns, [*ranked])))
    leaders = trials_table(record, record.objective.ranked(record.trials)[:LEADERS])
    exhibits += front_exhibits(record)
    caption = f"The search chose by {listed(record.objective.names)} here, so these scores flatter."
    caption += " Equal ones rank by the mean margin, and a trial that breaks a constraint ranks last."
    exhibits += [Exhibit("The best trials", leaders, caption), Exhibit("Search history", charts.history())]
    if importance := charts.importance():
        caption = "PED-ANOVA: how much a parameter sets the best tenth of a method's trials apart."
        caption += " With few trials it is only a hint."
    else:
        caption = (
            f"These need a method with two searched parameters and {LEAST_TRIALS} trials of unequal rates."
        )
    exhibits.append(Exhibit("Parameter importances", importance, caption))
    if slices := charts.slices():
        caption = (
            "Each mark is a trial, whose other parameters vary too. Dotted lines end the searched range."
        )
        exhibits.append(Exhibit("Rate against each parameter", slices, caption))
    caption = "Lines join each method's best trial in each tenth of the range."
    exhibits += [
        Exhibit(f"Rate against {name}", chart, caption) for name, chart in charts.dimensions().items()
    ]
    exhibits += [Exhibit(f"Rate against {name}", chart) for name, chart in charts.against_metrics().items()]
    return exhibits


def failures(record: StudyRecord) -> list[Exhibit]:
    rows: list[Row] = [
        {"trials": len(trials), "first": trials[0].number, "reason": trials[0].reason}
        for trials in failure_causes(record.trials)
    ]
    table = Table("failures", [column("trials"), column("the first", "first"), column("reason")], rows)
    title = f"Why {counted(record.counts['failed'], 'trial')} failed"
    caption = "Reasons that differ only in their numbers count as one, and the first trial's is shown."
    return [Exhibit(title, table, caption)] if rows else []


def rates_by(card: Scorecard, key: str) -> list[Row]:
    """Each contender's rate for every `person` or `condition`, over all splits, in natural order."""
    names, group, counts = np.unique(card.probes[key], return_inverse=True, return_counts=True)
    rates = {name: np.bincount(group, np.equal(ranks, 1)) / counts for name, ranks in card.ranks.items()}
    rows = (
        {key: str(name), "probes": int(counts[at])} | {who: float(rate[at]) for who, rate in rates.items()}
        for at, name in enumerate(names)
    )
    return natsorted(rows, key=lambda row: row[key])


def _groups(card: Scorecard) -> list[Exhibit]:
    exhibits = []
    for key in ("person", "condition"):
        rows = rates_by(card, key)
        caption = "A condition is the manifest's word for an image, or else its position among the person's."
        if key == "person":
            rows.sort(key=lambda row: row["method"])
            caption = "The winner's hardest first."
        if len(rows) > MOST_GROUPS:
            caption += f" The {MOST_GROUPS} hardest of {len(rows):,} are drawn."
        labels = _labels(card)
        rates = [column(f"{title} (%)", title, show=percent) for title in labels.values()]
        labelled: list[Row] = [{labels.get(name, name): value for name, value in r.items()} for r in rows]
        table = Table(f"by-{key}", [column(key), column("probes"), *rates], labelled)
        exhibits.append(Exhibit(f"Rate by {key}", group_chart(key, rows, labels), caption))
        exhibits.append(Exhibit(f"Every {key}, as a table", table, folded=True))
    return exhibits
