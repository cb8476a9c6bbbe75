import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def face_data():
    """The folder of real face sets, which cannot be shipped."""
    if not os.environ.get("FSR_TEST_DATA"):
        pytest.skip("set FSR_TEST_DATA to the folder that holds CMU-PIE and the other real sets")
    return Path(os.environ["FSR_TEST_DATA"]).resolve()
