"""The format of saved views is undocumented, so only MLflow's own UI can say that they work."""

import re

import pytest

import study
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.dashboards.studies import ODD

expect = pytest.importorskip("playwright.sync_api").expect
NAMES = '.ag-row [col-id="attributes.`Run Name`"] a'
SHEETS = "img.rc-image-img"


def top_down(page, selector):
    """The grid keeps its rows in any order, and places them by style."""
    placed = page.locator(selector).evaluate_all(
        "all => all.map(e => [e.getBoundingClientRect().y, e.innerText])"
    )
    return [text.strip() for _, text in sorted(placed)]


def wait_for_pictures(page, count):
    loaded = f"[...document.querySelectorAll({SHEETS!r})].filter(i => i.naturalWidth > 100).length"
    page.wait_for_function(f"{loaded} == {count}")


def test_the_overview_draws_parameters_pictures_and_psnr(page, served, record):
    page.set_viewport_size({"width": 1440, "height": 2700})  # charts are drawn once they are in sight
    page.goto(served["url"])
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
    expect(scatter.locator(".scatterlayer .point")).to_have_count(
        record("small").counts["complete"] + len(record("small").result.ranks) - 4
    )


def test_the_leaderboard_puts_the_winner_above_the_trials_that_tie_with_it(page, served, record):
    page.set_viewport_size({"width": 2400, "height": 1500})
    page.goto(served["views"]["Leaderboard"])
    expect(page.locator(NAMES)).to_have_count(24 + len(record("small").result.ranks) - 2)
    trials = record("small").objective.ranked(record("small").trials)
    names = top_down(page, NAMES)
    listed = [int(found[1]) for name in names if (found := re.search(r"#(\d+)", name))]
    assert listed == [trial.number for trial in trials]
    assert len({trial.value for trial in trials}) < len(trials)
    assert {f"winner #{trials[0].number} {trials[0].params['method.name']}", "control: bicubic"} < {*names}
    headers = page.locator(".ag-header-cell[col-id^=params]").all_inner_texts()
    assert {header.strip() for header in headers} == {key for t in trials for key in t.params} - {
        "method.name"
    }


def test_the_reconstructions_start_with_the_winner_and_show_every_method(page, served, record):
    page.goto(served["views"]["Reconstructions"])
    wait_for_pictures(page, 10)
    titles = (
        page.get_by_test_id("experiment-view-compare-runs-card")
        .get_by_text(re.compile(r"#\d+ (kim|gunturk)"))
        .all_inner_texts()
    )
    assert f"winner #{record('small').best.number} " in titles[0]
    assert {title.split()[-1] for title in titles} == {"kim", "gunturk"}


def test_the_winner_and_its_controls_can_be_selected_and_compared(page, served, record):
    count = len(record("small").result.ranks.keys() - {"start"})
    page.goto(served["views"]["Winner and controls"])
    expect(page.locator(NAMES)).to_have_count(count)
    page.locator(".ag-header-select-all:visible input").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text(f"Comparing {count} Runs").first).to_be_visible()
    expect(page.get_by_text("test_rate", exact=True).first).to_be_attached()


def test_winners_compare_across_studies(page, served, workspace, record):
    tracker = Tracker(Workspace.at(workspace))
    ids = ",".join(f'"{tracker.find_experiment(name).id}"' for name in ("small", ODD))
    root = served["url"].partition("#")[0]
    page.goto(f"{root}#/compare-experiments/s?experiments=[{ids}]&searchFilter=tags.`fsr.role` = 'winner'")
    expect(page.locator(NAMES)).to_have_count(2)
    page.locator(".ag-header-select-all:visible input").check()
    page.get_by_role("button", name="Compare", exact=True).click()
    expect(page.get_by_text("Comparing 2 Runs from 2 Experiments").first).to_be_visible()
    expect(page.get_by_text(ODD).first).to_be_attached()


def test_the_winners_page_says_how_to_reproduce_it_and_shows_the_report(
    page, served, workspace, record, tmp_path
):
    written = study.report("small", workspace=workspace, out=tmp_path / "report.html")
    run = f"{served['url'].partition('?')[0]}/{record('small').best.run_id}"
    page.goto(run)
    expect(page.get_by_text("fsr reproduce --workspace").first).to_be_visible()
    page.goto(f"{run}/artifacts/report.html")
    expect(page.frame_locator("iframe").locator(".answer")).to_have_text(written.answer)
