"""A team's MLflow server on PostgreSQL, with the study's own storage there too."""

import os
import subprocess
import sys
from urllib.parse import urlsplit

import psycopg
import pytest

import study
from study.search.backends import is_running, sole_driver
from study.search.store import read_study
from study.tracking.records import DESCRIPTION
from study.tracking.server import LEAN
from study.tracking.settings import PRIVATE
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.dashboards.studies import NAMES, top_down, ui
from tests.resilience.conftest import SILENT, postgres  # noqa: F401
from tests.user import INLINE, VEILED, answers, free_port, fsr_json, running, wait_for

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def root(postgres, tmp_path_factory):  # noqa: F811
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute("CREATE DATABASE mlflow")
    store, port = postgres.replace("://", "+psycopg://").removesuffix("postgres") + "mlflow", free_port()
    command = [sys.executable, "-m", "mlflow", "server", "--workers", 1, "--port", port]
    options = {"cwd": tmp_path_factory.mktemp("server"), "env": os.environ | PRIVATE | LEAN, **SILENT}
    with running([*command, "--backend-store-uri", store], **options):
        wait_for(lambda: answers(f"http://127.0.0.1:{port}/health"), 300)
        yield f"http://127.0.0.1:{port}"


def test_the_views_the_page_the_report_and_the_commands_work_there(page, folder, root, postgres, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PGPASSWORD", urlsplit(postgres).password)
    stores = [f"tracking.uri={root}", f"search.storage={postgres}"]
    study.sweep("small.yaml", "name=far", INLINE, VEILED, "search.trials=3", *stores)
    workspace = Workspace.at().of("far")
    best, tracker = read_study(workspace, "far").best, Tracker(workspace)

    assert not study.report("far").notes
    assert tracker.fetch(best.run_id, "report.html") == (folder / "report.html").read_bytes()

    shown = fsr_json("ui")
    assert shown["url"].startswith(f"{root}/#/experiments/") and not shown["serving"]
    with ui("--serve", "--port", 0) as (_, shown):
        page.goto(shown["url"])
        expect(page.get_by_alt_text(f"#{best.number} ")).not_to_have_js_property("naturalWidth", 0)
        page.goto(page.get_by_role("link", name="Leaderboard").evaluate("link => link.href"))
    expect(page.locator(NAMES)).to_have_count(3)
    assert page.url.startswith(root) and top_down(page, NAMES)[0].startswith(f"winner #{best.number} ")

    [command] = [
        line
        for line in tracker.find_run(best.run_id).tags[DESCRIPTION].splitlines()
        if "fsr reproduce" in line
    ]
    assert "matches" in subprocess.check_output(command, shell=True, cwd="/", text=True)

    assert not is_running(workspace, "far")
    with sole_driver(Workspace(folder / "another machine", postgres), "far"):
        assert is_running(workspace, "far")
