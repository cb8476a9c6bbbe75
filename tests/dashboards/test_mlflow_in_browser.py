"""The format of saved views is undocumented, so only MLflow's own UI can say that they work."""

import os
import re
import shutil
import subprocess
from urllib.parse import urlencode

import pytest

import study
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.dashboards.studies import NAMES, ODD, top_down

expect = pytest.importorskip("playwright.sync_api").expect
SHEETS = "img.rc-image-img"


def wait_for_pictures(page, count):
    loaded = f"[...document.querySelectorAll({SHEETS!r})].filter(i => i.naturalWidth > 100).length"
    page.wait_for_function(f"{loaded} == {count}")


def test_the_overview_draws_parameters_pictures_and_psnr(page, served, record):
    page.set_viewport_size({"width": 1440, "height": 2700})  # charts are drawn once they are in sight
    page.goto(served["views"]["Overview"])
    expect(page.locator(".parcoords svg")).to_have_count(3)
    axes = page.locator(".parcoords").evaluate_all(
        "all => all.map(c => [...c.querySelectorAll('.dimension')].map(d => d.__data__))"
    )
    shared = ["recognizer.dimension", "validation_rate"]
    assert axes[0] == ["method.name", *shared]
    assert axes[2] == ["kim.beta", "log10.kim.lambda", "kim.omega", "kim.psf_sigma", *shared]
    expect(page.locator(".parcoords").first).to_contain_text("gunturk")
    wait_for_pictures(page, 10)
    scatter = page.locator(".js-plotly-plot", has_text="validation_psnr")
    expect(scatter.locator(".scatterlayer .point")).to_have_count(record("small").counts["complete"])
    assert not page.get_by_text("control: ").count()


def test_the_leaderboard_puts_the_winner_above_the_trials_that_tie_with_it(page, served, record):
    page.set_viewport_size({"width": 2400, "height": 1500})
    page.goto(served["views"]["Leaderboard"])
    expect(page.locator(NAMES)).to_have_count(24)
    trials = record("small").objective.ranked(record("small").trials)
    names = top_down(page, NAMES)
    listed = [int(found[1]) for name in names if (found := re.search(r"#(\d+)", name))]
    assert listed == [trial.number for trial in trials]
    assert len({trial.value for trial in trials}) < len(trials)
    assert names[0] == f"winner #{trials[0].number} {trials[0].params['method.name']}"
    headers = page.locator(".ag-header-cell[col-id^=params]").all_inner_texts()
    assert {header.strip() for header in headers} == {key for t in trials for key in t.params} - {
        "method.name"
    }


def through_the_page(served, name, **query):
    return f"{served['url'].partition('?')[0]}mlflow?{urlencode({'study': name} | query, doseq=True)}"


def test_the_winner_stands_above_controls_that_beat_it_and_can_be_compared_with_them(page, served, record):
    scores = record("veiled").result.scores
    assert scores["low_res"]["rate"] > scores["method"]["rate"]
    count = len(record("veiled").result.ranks.keys() - {"start"})
    page.goto(through_the_page(served, "veiled", view="Winner and controls"))
    expect(page.locator(NAMES)).to_have_count(count)
    assert top_down(page, NAMES)[0].startswith("winner")
    page.locator(".ag-header-select-all:visible input").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text(f"Comparing {count} Runs").first).to_be_visible()
    expect(page.get_by_text("test_rate", exact=True).first).to_be_attached()


def test_ticked_trials_are_compared_in_mlflow_with_their_sheets(page, served):
    page.goto(through_the_page(served, "small", trial=[0, 1, 7]))
    expect(page.get_by_text("Comparing 3 Runs").first).to_be_visible()
    expect(page.get_by_text("sheet.png").first).to_be_attached()


def test_failed_trials_have_a_view_with_their_reasons(page, served, record):
    page.goto(through_the_page(served, ODD, view="Failed trials"))
    expect(page.get_by_text(f"{record(ODD).counts['failed']} matching runs")).to_be_visible()
    expect(page.locator(".ag-cell", has_text="no luck").first).to_be_in_viewport()


def test_a_view_that_is_not_saved_yet_still_lists_the_trials_best_first(page, served, workspace, record):
    tracker, recorded = Tracker(Workspace.at(workspace)), record("recorded")
    tag = "mlflow.sharedViewState.fsr-leaderboard"
    tracker.client.delete_experiment_tag(tracker.find_experiment("recorded").id, tag)
    page.goto(through_the_page(served, "recorded", view="Leaderboard"))
    expect(page.get_by_text(f"{len(recorded.trials)} matching runs")).to_be_visible()
    assert top_down(page, NAMES)[0].startswith(f"winner #{recorded.best.number} ")


def test_winners_compare_across_studies(page, served, workspace, record):
    tracker = Tracker(Workspace.at(workspace))
    ids = ",".join(f'"{tracker.find_experiment(name).id}"' for name in ("small", ODD))
    query = f"experiments=[{ids}]&searchFilter=tags.`fsr.role` = 'winner'"
    page.goto(f"{served['mlflow']}/#/compare-experiments/s?{query}")
    expect(page.locator(NAMES)).to_have_count(2)
    page.locator(".ag-header-select-all:visible input").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparing 2 Runs from 2 Experiments").first).to_be_visible()
    expect(page.get_by_text(ODD).first).to_be_attached()


def test_the_winners_page_has_its_rate_settings_commands_and_report_and_leads_back(
    page, served, workspace, record, tmp_path
):
    written, best = study.report("small", workspace=workspace, out=tmp_path / "r.html"), record("small").best
    page.goto(through_the_page(served, "small", trial=best.number))
    expect(page.get_by_text(written.answer)).to_be_in_viewport()
    expect(page.get_by_text(f"method.name = {best.params['method.name']}")).to_be_in_viewport()
    commands, run = page.locator("pre", has_text="reproduce").text_content(), page.url.partition("?")[0]
    page.get_by_role("link", name="small", exact=True).last.click()
    expect(page.locator(NAMES).first).to_be_visible()
    page.goto(f"{run}/artifacts/report.html")
    expect(page.frame_locator("iframe").locator(".answer")).to_have_text(written.answer)

    # In a copy, since the second command logs a run. The workspace has moved since the sweep.
    assert str(workspace) in commands and best.run_id in commands
    copy = shutil.copytree(workspace, tmp_path / "copy", ignore=shutil.ignore_patterns("cache"))
    pasted = ["/bin/sh", "-e", "-c", commands.replace(str(workspace), str(copy))]
    bare = os.environ | {"PATH": "/usr/bin:/bin"}
    printed = subprocess.check_output(pasted, cwd=tmp_path, env=bare, text=True)
    assert f"Run {best.run_id} matches" in printed and "recognises" in printed
