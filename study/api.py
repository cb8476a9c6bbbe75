"""The Python API. `config` is a preset's name, a YAML file or a dict; `overrides` are `KEY=VALUE` strings.

Each function imports what it needs when it is called, so that `import study` and the command line stay quick.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from study.errors import InputError, Stopped
from study.workspace import DEFAULT, Place, Workspace, workspace_for

if TYPE_CHECKING:
    from collections.abc import Iterable

    import pandas as pd

    from dashboards.compared.result import Comparison
    from dashboards.report import Report
    from study.config.design import Design
    from study.config.reading import Source
    from study.evaluation.contract import Promise
    from study.model import Model
    from study.outputs import OutputFolder
    from study.results.result import Result
    from study.search.record import StudyRecord
    from study.workflows.packs.pack import Packed
    from study.workflows.packs.unpack import Unpacked
    from study.workflows.plan import Plan
    from study.workflows.reproduce import Reproduction
    from study.workflows.sweep import Observer


def _name(value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"a name or a run's id is a string of its own, not a {type(value).__name__}")
    return value


def sweep(config: Source = "orl", *overrides: str, workspace: Place = DEFAULT) -> Result | Any:
    """Run, resume or extend a study, and return its winner's `Result` on the test probes.

    A list of cameras is a study for each, and gives a list of results.
    """
    from study.config.reading import read_configs
    from study.workflows.progress import default_observer
    from study.workflows.side_by_side import plans_for

    results = carry_out_all(plans_for(read_configs(config, overrides)), workspace, default_observer())
    return results if len(results) > 1 else results[0]


def carry_out(plan: Plan, place: Place, observer: Observer) -> Result:
    from dashboards.saved_views import study_view_tags
    from study.workflows import sweep

    workspace = workspace_for(place, plan.config)
    with _keeping_results(workspace, [plan.config.name]):
        return _result(workspace, *sweep.sweep(plan, workspace, observer, study_view_tags))


def carry_out_all(plans: list[Plan], place: Place, observer: Observer) -> list[Result]:
    from dashboards.saved_views import study_view_tags
    from study.search.store import read_study
    from study.workflows.side_by_side import sweep_all

    if len(plans) == 1:
        return [carry_out(plans[0], place, observer)]
    workspace, names = workspace_for(place, plans[0].config), [plan.config.name for plan in plans]
    with _keeping_results(workspace, names):
        failures = sweep_all(plans, workspace, observer, study_view_tags)
    if failures:
        raise Stopped("\n".join(f"{name}: {reason}" for name, reason in failures.items()))
    return [_result(workspace, read_study(workspace, name), None) for name in names]


@contextmanager
def _keeping_results(workspace: Workspace, names: list[str]) -> Iterator[None]:
    """If MLflow refuses a run, its error carries the results that Optuna has of these studies."""
    from study.search.store import find_study
    from study.tracking.failures import Refused

    try:
        yield
    except Refused as refusal:
        records = (find_study(workspace, name) for name in names)
        refusal.results = [_result(workspace, record, None) for record in records if record and record.result]
        raise


def _result(workspace: Workspace, record: StudyRecord, distances: bytes | None) -> Result:
    from study.results.result import Result
    from study.results.summaries import sweep_summary

    assert record.result
    return Result(sweep_summary(record), record.result, partial(_winners_file, workspace, record, distances))


def _winners_file(workspace: Workspace, record: StudyRecord, distances: bytes | None, name: str) -> bytes:
    from study.tracking.records import DISTANCES_FILE
    from study.tracking.tracker import Tracker

    assert record.best
    if name == DISTANCES_FILE and distances:
        return distances
    return Tracker(workspace.of(record.name)).fetch(str(record.best.run_id), name)


def compare(
    config: Source = "orl", *overrides: str, workspace: Place = DEFAULT, export: str | Path | None = None
) -> Comparison:
    """Tune each of `compare.methods` under each camera and seed, and make the table of their test scores.

    `export` is a folder for its tables and figures.
    """
    from study.workflows.progress import default_observer

    return observed_compare(config, overrides, workspace, export, default_observer())


def observed_compare(
    config: Source, overrides: Iterable[str], place: Place, export: str | Path | None, observer: Observer
) -> Comparison:
    from dashboards.compared.result import export_folder
    from study.config.comparison import read_comparison
    from study.workflows.compare import plan_studies

    folder, (design, configs) = export_folder(export), read_comparison(config, overrides)
    return carry_out_comparison(design, plan_studies(configs), place, observer, folder)


def carry_out_comparison(
    design: Design, plans: list[Plan], place: Place, observer: Observer, folder: OutputFolder | None = None
) -> Comparison:
    from dashboards.compared.result import publish
    from dashboards.saved_views import study_view_tags
    from study.workflows.compare import compare

    workspace = workspace_for(place, plans[0].config)
    return publish(compare(design, plans, workspace, observer, study_view_tags), workspace, folder)


def run(config: Source = "orl", *overrides: str, workspace: Place = DEFAULT) -> Result:
    """Score one configuration on all probes, beside its controls, and log it."""
    from study.config.reading import read_config
    from study.results.result import Result
    from study.results.summaries import run_summary
    from study.workflows import run

    checked = read_config(config, overrides)
    done = run.run(checked, workspace_for(workspace, checked))
    result = Result(run_summary(done.scorecard, done.run_id), done.scorecard, done.files.__getitem__)
    if done.refusal:
        done.refusal.results = [result]
        raise done.refusal
    return result


def check(target: Source, *overrides: str) -> list[Promise]:
    """Try the parts of a config, or one class named `module:Class`, against what every part promises.

    A promise whose `problem` is None is kept.
    """
    from study.workflows import check

    return check.check(target, overrides)


def study_rows(place: Place) -> list[dict[str, Any]]:
    from study.results.summaries import study_row
    from study.search.listing import all_studies

    return [study_row(name, record) for name, record in all_studies(workspace_for(place)).items()]


def studies(*, workspace: Place = DEFAULT) -> pd.DataFrame:
    """A row for each study. One that cannot be read has its `problem`."""
    from study.results.result import frame

    return frame(study_rows(workspace))


def trials(name: str, *, workspace: Place = DEFAULT) -> pd.DataFrame:
    """A row for each finished trial: its state, parameters, validation scores and MLflow run."""
    from study.results.result import frame
    from study.results.summaries import trial_row
    from study.search.store import read_study

    return frame([trial_row(trial) for trial in read_study(workspace_for(workspace), _name(name)).trials])


def best(name: str, *, workspace: Place = DEFAULT) -> dict[str, Any]:
    """The winner as a complete config, which `run` accepts. `name` may also be the winner's run id."""
    from study.results.best_config import best_config
    from study.search.listing import study_or_its_winner

    return best_config(study_or_its_winner(workspace_for(workspace), _name(name)))


def report(
    *names: str, workspace: Place = DEFAULT, out: str | Path = "report.html", export: str | Path | None = None
) -> Report:
    """Write the studies' HTML report, and log it. `export` is a folder for its tables and figures."""
    from dashboards.report import write_report

    return write_report(workspace_for(workspace), list(map(_name, names)), out, export)


def paper(
    name: str, *overrides: str, workspace: Place = DEFAULT, out: str | Path | None = None
) -> dict[str, Any]:
    """Regenerate the figures and tables of `gunturk` or `kim`; returns what `--json` prints."""
    from study.papers.regenerate import regenerate

    return regenerate(_name(name), *overrides, workspace=workspace, out=out)


def reproduce(target: str, *overrides: str, workspace: Place = DEFAULT) -> Reproduction:
    """Recompute a study's winner, or any run by its id, and compare with what MLflow recorded."""
    from study.workflows import recorded, reproduce

    return reproduce.reproduce(recorded.read_recorded(_name(target), overrides, workspace_for(workspace)))


def export(
    target: str,
    *overrides: str,
    workspace: Place = DEFAULT,
    probes: str | Path | None = None,
    trial: int | None = None,
) -> Model:
    """A study's winner or `trial`, or any run, as a Model. `probes` is a folder for its test probes."""
    from study.outputs import PROBES, OutputFolder
    from study.workflows.export import export

    folder = None if probes is None else OutputFolder(probes, PROBES)
    return export(_name(target), overrides, workspace_for(workspace), folder, trial)


def rename(old: str, new: str, *, workspace: Place = DEFAULT) -> None:
    """Rename a study in Optuna, MLflow and the workspace."""
    from study.workflows.rename import rename

    rename(_name(old), _name(new), workspace_for(workspace))


def delete(name: str, *, yes: bool = False, workspace: Place = DEFAULT) -> list[str]:
    """Delete a study for good, with its runs and pictures. Asks unless `yes`. Returns notes on what stays."""
    from study.workflows.delete import delete

    return delete(_name(name), workspace_for(workspace), yes=yes is True)


def pack(
    name: str,
    out: str | Path,
    *,
    with_faces: bool = False,
    with_files: bool = False,
    workspace: Place = DEFAULT,
) -> Packed:
    """Write a study as one file. `with_faces` adds pictures and prints, `with_files` parameters' files."""
    from study.workflows.packs.pack import pack

    options = {"with_faces": with_faces is True, "with_files": with_files is True}
    return pack(_name(name), workspace_for(workspace), out, **options)


def unpack(file: str | Path, *, name: str | None = None, workspace: Place = DEFAULT) -> Unpacked:
    """Add a packed study to the workspace. Its code runs only in a later call with `method_folder=…`."""
    from study.workflows.packs.unpack import unpack

    return unpack(file, workspace_for(workspace), None if name is None else _name(name))
