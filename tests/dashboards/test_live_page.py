"""The page that `fsr ui` opens on, in a laptop's window."""

import http.server
import re
import shutil
import threading
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest
import requests

from dashboards.live.pages import Pages
from dashboards.live.server import serving
from dashboards.live.studies import Studies
from dashboards.ui import showing
from study.results.phrases import percent, plain
from study.results.study_findings import study_findings
from study.tracking.records import SHEET_FILE
from study.tracking.server import Server
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.dashboards.studies import ODD
from tests.user import COMMAND, INLINE, VEILED, kill_tree, running, trials_of, wait_for

expect = pytest.importorskip("playwright.sync_api").expect


@contextmanager
def page_alone(folder):
    """Without MLflow's server, which only the links need."""
    with serving(Pages(Studies(Workspace.at(folder)), {}), 0) as address:
        yield address


@pytest.fixture(scope="module")
def address(workspace):
    with page_alone(workspace) as found:
        yield found


def at(address, study, path="", **query):
    return f"{address}/{path}?{urlencode({'study': study} | query)}"


def get(url, method="GET", **headers):
    with requests.Session() as session:
        session.trust_env = False
        return session.request(method, url, headers=headers, timeout=90)


def wait_for_pictures(page, count):
    loaded = "[...document.querySelectorAll('#pictures img')].filter(image => image.naturalWidth).length"
    page.wait_for_function(f"() => {loaded} == {count}")


def test_the_first_link_shows_the_winner_its_rate_and_settings_and_every_study(page, served, record):
    small = record("small")
    page.goto(served["url"])
    expect(page.locator(".answer")).to_have_text(study_findings(small)[0].text)
    for key, value in small.best.params.items():
        expect(page.locator("dd", has_text=f"{key} = {plain(value)}")).to_be_in_viewport(ratio=1)
    titles = page.locator("#pictures h3").all_inner_texts()
    assert titles[0] == f"#{small.best.number} {small.part(small.best)}, the winner"
    assert {title.split()[1].strip(",") for title in titles} == {"kim", "gunturk"}
    for name in ("small", "veiled", ODD):
        entry = page.locator(".study", has=page.get_by_role("link", name=name, exact=True))
        expect(entry).to_contain_text(f"{percent(record(name).result.score['rate'])}%")
    expect(page.locator(".study", has_text="unfinished").locator(".progress")).to_have_text(
        "stopped 5 of 14 trials"
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 1280
    assert served["views"]["Reconstructions"] == served["url"] + "#pictures"


def test_three_ticked_trials_stand_side_by_side_each_named(page, address, workspace, record):
    trials = [record("small").trials[number] for number in (7, 0, 1)]
    page.goto(at(address, "small"))
    for trial in trials:
        page.get_by_label(f"Trial {trial.number}", exact=True).check()
    for _ in range(2):  # the address keeps the choice
        names = [f"#{trial.number} {trial.params['method.name']}" for trial in trials]
        expect(page.locator("#pictures h3")).to_contain_text(names)
        wait_for_pictures(page, 3)
        boxes = [image.bounding_box() for image in page.locator("#pictures img").all()]
        assert len({box["y"] for box in boxes}) == 1 and min(box["width"] for box in boxes) > 280
        page.reload()
    shown = [
        get(address + image.get_attribute("src")).content for image in page.locator("#pictures img").all()
    ]
    assert shown == [Tracker(Workspace.at(workspace)).fetch(trial.run_id, SHEET_FILE) for trial in trials]


def test_failures_are_counted_and_explained_at_once_and_names_stay_text(page, address, record):
    page.goto(at(address, ODD))
    expect(page.locator("h1")).to_have_text(ODD)
    expect(page.locator(".title .progress")).to_contain_text(f"{record(ODD).counts['failed']} failed")
    expect(page.locator(".failures td", has_text="no luck")).to_be_in_viewport()
    assert page.locator("body script, b, img[src=x]").count() == 0


def test_the_charts_and_the_list_hold_every_trial(page, address, record, monkeypatch):
    monkeypatch.setattr("dashboards.live.content.ROWS", 10)
    complete = record("small").counts["complete"]
    page.goto(at(address, "small"))
    expect(page.locator("#trials tbody tr")).to_have_count(10)
    page.get_by_role("link", name=f"list all {complete}").click()
    expect(page.locator("#trials tbody tr")).to_have_count(complete)
    history = page.get_by_alt_text("Search history")
    history.scroll_into_view_if_needed()
    expect(history).not_to_have_js_property("naturalWidth", 0)
    marks = get(address + history.get_attribute("src")).text.count("fill-opacity: 0.7")
    assert marks == complete + 2  # and the two methods' in the legend


def test_two_ticked_studies_are_compared_by_name_and_rate(page, address, record):
    page.goto(address)
    names = ["veiled", "shrunk"]
    for name in names:
        page.get_by_label(f"Compare {name}").check()
    with page.expect_popup() as opened:
        page.get_by_role("button", name="Compare ticked").click(no_wait_after=True)
    for name in names:
        row = opened.value.locator(".studies tr", has_text=re.compile(f"^{name}"))
        expect(row).to_contain_text(percent(record(name).result.score["rate"]))
    opened.value.close()


def test_a_running_sweep_comes_first_and_is_followed_without_a_reload(page, home, workspace, monkeypatch):
    shutil.copytree(workspace / "studies" / "veiled", home / "fsr-runs" / "studies" / "veiled")
    monkeypatch.setattr(Server, "ready", lambda _: "http://127.0.0.1:9")
    options = [
        VEILED,
        INLINE,
        "method.pause=0.05",
        "search.trials=9999",
        "search.space={method.veil: {low: 0, high: 1}}",
    ]
    with running([*COMMAND, "sweep", "small.yaml", *options]) as sweep:
        wait_for(lambda: "small" in Workspace.at().studies() or sweep.poll())
        with showing(Workspace.at(), port=0) as shown:
            assert shown.experiment == "small"
            page.goto(shown.url)
            page.evaluate("window.isSamePage = true")
            expect(page.locator(".title .progress")).to_contain_text("of 9999 trials")
            expect(page.locator(".title .state")).to_have_text("running")
            page.get_by_label("Trial 0", exact=True).check()
            first = len(trials_of())
            page.wait_for_function(f"() => document.querySelector('.title progress').value > {first}")
            expect(page.locator(".answer")).to_contain_text("on validation")
            expect(page.get_by_label("Trial 0", exact=True)).to_be_checked()
            page.get_by_label("Trial 0", exact=True).uncheck()
            kill_tree(sweep)
            expect(page.locator(".title .state")).to_have_text("stopped")
            best = Studies(Workspace.at()).now()["small"].record.best
            expect(page.locator("#pictures h3").first).to_have_text(
                f"#{best.number} {VEILED[12:]}, the best so far"
            )
            assert page.evaluate("window.isSamePage")
            page.goto("about:blank")


def test_a_study_that_mlflow_lacks_still_has_its_page(home, workspace, monkeypatch):
    shutil.copytree(workspace / "studies" / "veiled", home / "fsr-runs" / "studies" / "veiled")
    monkeypatch.setattr(Server, "ready", lambda _: "http://127.0.0.1:9")
    with showing(Workspace.at(), port=0) as shown:
        assert "wins" in get(shown.url).text
        link = at(shown.url.partition("/?")[0], "veiled", "mlflow", view="Overview")
        assert "has no runs of the study veiled" in get(link).text


def test_a_damaged_study_says_so_and_hides_no_other(workspace, tmp_path):
    for name in ("veiled", "small"):
        shutil.copytree(workspace / "studies" / name, tmp_path / "studies" / name)
    (tmp_path / "studies" / "small" / "optuna.log").write_text("nonsense\nand more\n{}\n")
    with page_alone(tmp_path) as address:
        assert "is damaged" in get(at(address, "small")).text and "wins" in get(address).text
        assert get(at(address, "small", "report")).status_code == 404


def test_the_page_only_reads(address, workspace):
    def state():
        return {
            path: path.stat().st_mtime_ns for path in workspace.rglob("*") if "mlflow.db" not in path.name
        }

    before = state()
    for url in (address, at(address, "shrunk", "report"), at(address, "shrunk", "picture", trial=0)):
        assert get(url).ok and get(url, "POST").status_code == 405
    for url in (at(address, "../veiled", "report"), at(address, "veiled", "chart", name="__class__")):
        assert get(url).status_code == 404
    assert state() == before


def test_no_other_site_can_read_or_embed_it(browser, address):
    picture = at(address, "small", "picture", trial=0)
    assert get(picture, Host="faces.example").status_code == 400  # a name that was pointed at loopback
    assert get(picture, Host="localhost:8000").ok  # a forwarded port

    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(
                f'<img src="{picture}"><iframe src="{address}"></iframe><a href="{address}">fsr</a>'.encode()
            )

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as site, browser.new_page() as page:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{site.server_port}")
        site.shutdown()
        assert page.locator("img").evaluate("image => image.naturalWidth") == 0
        assert page.frames[1].locator(".answer").count() == 0
        assert page.evaluate("url => fetch(url).then(() => 'read', () => 'refused')", address) == "refused"
        page.get_by_role("link").click()
        expect(page.locator(".answer")).to_be_visible()
