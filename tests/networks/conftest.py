import os
import shutil
from pathlib import Path

import pytest

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@pytest.fixture
def diary(folder):
    """`learners.py` beside the config, and the file that its parts write to."""
    shutil.copy(Path(__file__).with_name("learners.py"), folder)
    (folder / "diary").touch()
    return folder / "diary"
