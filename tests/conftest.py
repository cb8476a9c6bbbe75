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
def home(tmp_path, monkeypatch, empty_database):
    """A current folder with `small.yaml`, its faces, the test methods and an empty workspace."""
    monkeypatch.chdir(tmp_path)
    furnish(tmp_path)
    (tmp_path / "fsr-runs").mkdir()
    shutil.copy(empty_database, tmp_path / "fsr-runs")
    return tmp_path
