"""One study's chapter of the report."""

from collections import Counter
from typing import Any

import numpy as np
from natsort import natsorted

from dashboards import findings
from dashboards.findings import CONTENDERS
from dashboards.page import Chapter, Exhibit, Picture
from dashboards.probe_charts import MOST_GROUPS, group_chart, interval_chart, match_chart, match_curve
from dashboards.search_charts import SearchCharts
from dashboards.searched import LEADERS, axes_of, best_first, has_truth
from dashboards.tables import Row, Table, column, percent, plain, points
from study.config.yaml_text import render
from study.names import slug
from study.search.importance import LEAST_TRIALS
from study.search.store import StudyRecord
from study.summaries import best_config, ranking, trial_row

RATE = [
    column("rate (%)", "rate", show=percent),
    column("95% interval", "rate_low", "rate_high", show=percent),
]
QUALITY = [column("PSNR (dB)", "psnr", show="{:.2f}".format), column("SSIM", "ssim", show="{:.3f}".format)]
LEAD = [
    column("lead (points)", "difference", show=points),
    column("its 95% interval", "low", "high", show=points),
    column("p", "p_value", show=lambda p: f"{p:.3f}" if p >= 0.001 else "<0.001"),
]
_MEANINGS = {
    "defaults": "the winner's method untuned, with the winner's recogniser",
    "start": "where the search began",
    "bicubic": "interpolation instead of super-resolution",
    "low_res": "the gallery passed through the camera too",
    "high_res": "the probes before the camera",
}
_ROWS = "From the top: what the camera gave, bicubic interpolation, the reconstruction"


def study_chapter(record: StudyRecord, pictures: dict[str, bytes], commands: str) -> Chapter:
    """`pictures` may hold `test` and `mistakes`, and under `trial N` a trial's validation sheet."""
    sections = {}
    if record.result:
        sections["On the test probes"] = _test_results(record.result)
    if record.best:
        sections["Faces"] = _faces(record, pictures)
        sections["The search, on validation"] = _search(record)
    sections["Failed trials"] = _failures(record)
    if record.result:
        sections["People and conditions"] = _groups(record.result)
    if record.best:
        config = render(best_config(record))
        sections["Reproduce"] = [Exhibit("Commands", commands), Exhibit("Its config", config, folded=True)]
    notes = {"Notes": " ".join(record.result["notes"])} if record.result and record.result["notes"] else {}
    params = record.best.params if record.best else {}
    chosen = ", ".join(f"{key} = {plain(value)}" for key, value in params.items())
    return Chapter(
        record.name,
        slug(record.name),
        findings.answer(record),
        findings.edge_warnings(record),
        ({"Winner" if record.result else "Best so far": chosen} if chosen else {})
        | findings.setting(record)
        | notes,
        {title: exhibits for title, exhibits in sections.items() if exhibits},
    )


def _test_results(result: dict[str, Any]) -> list[Exhibit]:
    scores = {name: result["scores"][name] for name in CONTENDERS if name in result["ranks"]}
    rows: list[Row] = [
        {"contender": CONTENDERS[name]} | score | result["comparisons"].get(name, {})
        for name, score in scores.items()
    ]
    columns = [column("", "contender"), *RATE, *QUALITY, *LEAD, column("the winner is", "verdict")]
    meanings = " ".join(
        f"{CONTENDERS[n].capitalize()}: {text}." for n, text in _MEANINGS.items() if n in scores
    )
    method = "The lead is the winner's, paired on the same probes. Intervals resample people, not images."
    curves = {name: match_curve(result["ranks"][name], len(result["people"])) for name in scores}
    return [
        Exhibit("The winner and its controls", Table("scores", columns, rows), f"{method} {meanings}"),
        Exhibit("Recognition rates", interval_chart(scores)),
        Exhibit("Cumulative match (CMC)", match_chart(curves)),
    ]


def _faces(record: StudyRecord, pictures: dict[str, bytes]) -> list[Exhibit]:
    exhibits = []
    rows = _ROWS + (", the truth." if has_truth(record) else ".")
    if "test" in pictures:
        exhibits.append(Exhibit("The winner's reconstructions", Picture("test", pictures["test"]), rows))
    if record.result and "mistakes" in pictures:
        probes = record.result["probes"]
        taken = [
            f"{probes['source'][at]} ({probes['person'][at]}) for {probes['predicted'][at]}"
            for at in record.result["mistakes"]
        ]
        caption = f"From the left, the winner took {'; '.join(taken)}."
        exhibits.append(
            Exhibit("The most confused probes", Picture("mistakes", pictures["mistakes"]), caption)
        )
    elif record.result and not record.result["mistakes"]:
        split = " of the first split" if max(record.result["probes"]["repeat"]) else ""
        exhibits.append(
            Exhibit("The most confused probes", None, f"None: every test probe{split} was recognised.")
        )
    for leader in ranking(record, "method"):
        if sheet := pictures.get(f"trial {leader['best']}"):
            title = f"The best of {leader['name']}: trial {leader['best']}"
            caption = f"{percent(leader['rate'])}% on validation."
            exhibits.append(Exhibit(title, Picture(f"trial-{leader['best']}", sheet), caption))
    return exhibits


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
                *RATE,
                *QUALITY,
            ]
            exhibits.append(Exhibit(title, Table(f"{section}s", columns, [*ranked])))
    searched = [column(key.replace(".", " "), key) for key in dict.fromkeys(a.key for a in axes_of(record))]
    leaders = Table(
        "best-trials",
        [column("trial", "number"), *RATE[:1], *QUALITY[:1], *searched],
        [trial_row(trial) for trial in best_first(record)[:LEADERS]],
    )
    caption = "The search chose by these rates, so they flatter. Equal rates rank by the mean margin."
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
    if quality := charts.quality():
        exhibits.append(
            Exhibit("Rate against PSNR", quality, "Whether a truer picture is better recognised.")
        )
    return exhibits


def _failures(record: StudyRecord) -> list[Exhibit]:
    failed = [trial for trial in record.trials if trial.state == "failed"]
    first = {trial.reason: trial.number for trial in reversed(failed)}
    rows: list[Row] = [
        {"trials": count, "first": first[reason], "reason": reason}
        for reason, count in Counter(trial.reason for trial in failed).most_common()
    ]
    table = Table("failures", [column("trials"), column("the first", "first"), column("reason")], rows)
    return [Exhibit(f"Why {findings.counted(len(failed), 'trial')} failed", table)] if failed else []


def rates_by(result: dict[str, Any], key: str) -> list[Row]:
    """Each contender's rate for every `person` or `condition`, over all splits, in natural order."""
    names, group, counts = np.unique(result["probes"][key], return_inverse=True, return_counts=True)
    rates = {name: np.bincount(group, np.equal(ranks, 1)) / counts for name, ranks in result["ranks"].items()}
    rows = (
        {key: str(name), "probes": int(counts[at])} | {who: float(rate[at]) for who, rate in rates.items()}
        for at, name in enumerate(names)
    )
    return natsorted(rows, key=lambda row: row[key])


def _groups(result: dict[str, Any]) -> list[Exhibit]:
    exhibits = []
    for key in ("person", "condition"):
        rows = rates_by(result, key)
        caption = "A condition is the manifest's word for an image, or else its position among the person's."
        if key == "person":
            rows.sort(key=lambda row: row["method"])
            caption = "The winner's hardest first."
        if len(rows) > MOST_GROUPS:
            caption += f" The {MOST_GROUPS} hardest of {len(rows):,} are drawn."
        rates = [column(f"{title} (%)", name, show=percent) for name, title in CONTENDERS.items()]
        table = Table(f"by-{key}", [column(key), column("probes"), *rates], rows)
        exhibits.append(Exhibit(f"Rate by {key}", group_chart(key, rows), caption))
        exhibits.append(Exhibit(f"Every {key}, as a table", table, folded=True))
    return exhibits
