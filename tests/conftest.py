import os
import shutil
from pathlib import Path

import pytest

from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.user import furnish


@pytest.fixture(scope="session")
def face_data():
    """The folder of real face sets, which cannot be shipped."""
    if not os.environ.get("FSR_TEST_DATA"):
        pytest.skip("set FSR_TEST_DATA to the folder that holds CMU-PIE and the other real sets")
    return Path(os.environ["FSR_TEST_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def own_servers_only():
    """A developer's own MLflow server or storage must not receive the tests' runs."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MLFLOW_TRACKING_URI", "FSR_STORAGE", "RAY_ADDRESS", "RAY_API_SERVER_ADDRESS"):
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    tracker = Tracker(Workspace(tmp_path_factory.mktemp("empty")))
    tracker.client.search_experiments()
    return tracker.database


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A current folder with `small.yaml`, its faces and the test methods."""
    monkeypatch.chdir(tmp_path)
    furnish(tmp_path)
    return tmp_path


@pytest.fixture
def home(folder, empty_database):
    """The same with an empty workspace."""
    (folder / "fsr-runs").mkdir()
    shutil.copy(empty_database, folder / "fsr-runs")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"empty_database", "face_data", "postgres", "cluster", "browser"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
