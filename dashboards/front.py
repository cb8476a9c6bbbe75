"""A study's Pareto front, as a figure and a table."""

from itertools import combinations

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from dashboards.charts import COLOURS, FULL, HALF, Chart, legend, short
from dashboards.page import Exhibit
from dashboards.tables import Table, column
from study.metrics.description import MetricDescription
from study.results.summaries import trial_row
from study.search.record import StudyRecord
from study.search.trial import Trial

ACROSS = 3
MOST_NUMBERED = 15


def front_exhibits(record: StudyRecord) -> list[Exhibit]:
    """Nothing for a study with one objective."""
    if not record.front:
        return []
    scores = [column(one.heading, one.name, show=one.show) for one in record.objective.metrics]
    searched = [column(key.replace(".", " "), key) for key in dict.fromkeys(axis.key for axis in record.axes)]
    table = Table(
        "front", [column("trial", "number"), *scores, *searched], list(map(trial_row, record.front))
    )
    caption = (
        "No other trial is as good as these in every objective and better in one. Scores are on validation."
    )
    rule = (
        f"The winner is the best in {record.objective.names[0]}; fsr export --trial NUMBER takes any other."
    )
    return [
        Exhibit("The Pareto front", front_chart(record), caption),
        Exhibit("The front's trials", table, rule),
    ]


def front_chart(record: StudyRecord) -> Chart:
    """A plot for each pair of objectives."""
    pairs = list(combinations(record.objective.metrics, 2))
    across = min(len(pairs), ACROSS)
    down = -(-len(pairs) // across)
    figure = Figure((FULL if across > 1 else HALF, 3.0 * down + 0.4), layout="constrained")
    plots = [figure.add_subplot(down, across, place + 1) for place in range(len(pairs))]
    for plot, (y, x) in zip(plots, pairs, strict=True):
        _draw(plot, record, x, y)
    legend(figure, plots, 4)
    return Chart("front", figure)


def _draw(plot: Axes, record: StudyRecord, x: MetricDescription, y: MetricDescription) -> None:
    def place(trial: Trial) -> tuple[float, ...]:
        return tuple(trial.metrics[one.name] * (100 if one.is_share else 1) for one in (x, y))

    def mark(trials: list[Trial], label: str, form: str, **style: object) -> None:
        if trials:
            plot.plot(*zip(*sorted(map(place, trials)), strict=True), form, label=label, **style)  # type: ignore[arg-type]

    objective, front = record.objective, record.front
    others = [trial for trial in objective.ranked(record.trials) if trial not in front]
    mark([t for t in others if objective.meets(t.metrics)], "beaten", "o", color="0.65", ms=4, mew=0)
    mark([t for t in others if not objective.meets(t.metrics)], "breaks a bound", "x", color=COLOURS[1], ms=4)
    mark(front, "front", "o-" if len(objective.metrics) == 2 else "o", color=COLOURS[0], ms=5)
    mark(front[:1], "winner", "o", ms=11, mfc="none", mec="black")
    for trial in front if len(front) <= MOST_NUMBERED else ():
        plot.annotate(str(trial.number), place(trial), (6, 5), textcoords="offset points", fontsize=7)  # type: ignore[arg-type]
    plot.margins(0.08)
    for name, one in (("xlabel", x), ("ylabel", y)):
        plot.set(**{name: f"{short(one.heading)}; {'higher' if one.higher_is_better else 'lower'} is better"})
