import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from study.search.store import read_study
from study.workspace import Workspace
from tests.dashboards.studies import ui
from tests.user import furnish


@pytest.fixture(scope="session")
def workspace(tmp_path_factory, empty_database):
    """All the studies, moved after they ran to a folder whose name means something in a URL."""
    folder = tmp_path_factory.mktemp("dashboards")
    furnish(folder)
    (folder / "fsr-runs").mkdir()
    shutil.copy(empty_database, folder / "fsr-runs")
    # In another process, since MLflow's client remembers where each run's files were.
    program = "from tests.dashboards.studies import sweep_all; sweep_all('fsr-runs')"
    env = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    subprocess.run([sys.executable, "-c", program], cwd=folder, env=env, check=True)
    return (folder / "fsr-runs").rename(folder / "moved é #1 %41?")


@pytest.fixture(scope="session")
def record(workspace):
    return lambda name: read_study(Workspace.at(workspace), name)


@pytest.fixture(scope="package")
def served(workspace):
    with ui("--workspace", workspace, "--port", 0) as (_, shown):
        yield shown


@pytest.fixture(scope="package")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the browser tests need Chromium on PATH")
    playwright.expect.set_options(timeout=90_000)
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium, args=["--disable-background-networking"])
        yield launched.new_context(viewport={"width": 1280, "height": 800})
        launched.close()


def _is_mlflows_own(message):
    """It asks for a user where there are no logins, its Assistant races with an import on the server, and
    when busy it draws a chart before that has a size."""
    return re.search("/users/current$|/assistant/", message.location["url"]) or message.text.startswith(
        (
            "null ResizeObserver loop",
            "Error: <g> attribute",
            "Error: <path> attribute",
            "Error: <rect> attribute",
        )
    )


@pytest.fixture
def page(browser):
    """Fails the test on a console error, a dialog, or a request that would leave the machine."""
    page, problems = browser.new_page(), []

    def note_error(message):
        if message.type == "error" and not (page.url.startswith("http") and _is_mlflows_own(message)):
            problems.append(f"{message.text} at {message.location['url']}")

    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "file:", "data:", "blob:")):
            problems.append(request.url)

    page.set_default_timeout(90_000)
    page.on("console", note_error)
    page.on("request", note_request)
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    yield page
    page.close()
    assert not problems
