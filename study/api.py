"""The Python API. `config` is a preset's name, a YAML file or a dict; `overrides` are `KEY=VALUE` strings."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.workspace import DEFAULT, Place, workspace_for

if TYPE_CHECKING:
    import pandas as pd

    from dashboards.report import Report
    from study.config.reading import Source
    from study.model import Model
    from study.workflows.plan import Plan
    from study.workflows.reproduce import Reproduction
    from study.workflows.sweep import Observer


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    """What `--json` prints."""
    _probes: list[dict[str, Any]] = field(repr=False)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for the method and each of its controls."""
        scores = {name: score for name, score in self.summary["scores"].items() if score}
        return _frame(list(scores.values()), list(scores))

    @property
    def probes(self) -> pd.DataFrame:
        """A row for each probe: its person, the prediction, and its rank under method and controls."""
        return _frame(self._probes)


def _frame(rows: list[dict[str, Any]], index: list[str] | None = None) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows, index)


def sweep(config: Source = "orl", *overrides: str, workspace: Place = DEFAULT) -> Result:
    """Run, resume or extend a study, and return its winner's results on the test probes."""
    from study.config.reading import read_config
    from study.workflows.plan import Plan
    from study.workflows.sweep import Observer

    return carry_out(Plan(read_config(config, overrides)), workspace, Observer())


def carry_out(plan: Plan, place: Place, observer: Observer) -> Result:
    from dashboards.saved_views import study_view_tags
    from study.summaries import sweep_summary
    from study.workflows import sweep, verdict

    record = sweep.sweep(plan, workspace_for(place, plan.config), observer, study_view_tags)
    assert record.result
    return Result(sweep_summary(record), verdict.probe_rows(record.result))


def run(config: Source = "orl", *overrides: str, workspace: Place = DEFAULT) -> Result:
    """Score one configuration on all probes, beside its controls, and log it."""
    from study.config.reading import read_config
    from study.summaries import run_summary
    from study.workflows import run, verdict

    checked = read_config(config, overrides)
    result = run.run(checked, workspace_for(workspace, checked))
    return Result(run_summary(result), verdict.probe_rows(result))


def study_rows(place: Place) -> list[dict[str, Any]]:
    from study.search.store import find_study, study_names
    from study.summaries import study_row

    workspace = workspace_for(place)
    return [study_row(record) for name in study_names(workspace) if (record := find_study(workspace, name))]


def studies(*, workspace: Place = DEFAULT) -> pd.DataFrame:
    """A row for each study."""
    return _frame(study_rows(workspace))


def trials(name: str, *, workspace: Place = DEFAULT) -> pd.DataFrame:
    """A row for each finished trial: its state, parameters, validation scores and MLflow run."""
    from study.search.store import read_study
    from study.summaries import trial_row

    return _frame([trial_row(trial) for trial in read_study(workspace_for(workspace), name).trials])


def best(name: str, *, workspace: Place = DEFAULT) -> dict[str, Any]:
    """The winner as a complete config, which `run` accepts."""
    from study.search.store import read_study
    from study.summaries import best_config

    return best_config(read_study(workspace_for(workspace), name))


def report(
    *names: str, workspace: Place = DEFAULT, out: str | Path = "report.html", export: str | Path | None = None
) -> Report:
    """Write the studies' HTML report, and log it. `export` is a folder for its tables and figures."""
    from dashboards.report import write_report

    return write_report(workspace_for(workspace), names, Path(out), Path(export) if export else None)


def paper(
    name: str, *overrides: str, workspace: Place = DEFAULT, out: str | Path | None = None
) -> dict[str, Any]:
    """Regenerate the figures and tables of `gunturk` or `kim`; returns what `--json` prints."""
    from study.papers.regenerate import regenerate

    return regenerate(name, *overrides, workspace=workspace, out=out)


def reproduce(target: str, *overrides: str, workspace: Place = DEFAULT) -> Reproduction:
    """Recompute a study's winner, or any run by its id, and compare with what MLflow recorded."""
    from study.workflows import recorded, reproduce

    return reproduce.reproduce(recorded.read_recorded(target, overrides, workspace_for(workspace)))


def export(
    target: str, *overrides: str, workspace: Place = DEFAULT, probes: str | Path | None = None
) -> Model:
    """A study's winner, or any run, as a Model. `probes` is a folder to write its test probes to."""
    from study.workflows.export import export

    return export(target, overrides, workspace_for(workspace), Path(probes) if probes else None)
