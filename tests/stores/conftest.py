import os
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A current folder with release 0.1.0's study `stored`, its model and its probes."""
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/format-1.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    before = os.umask(0o022)
    yield tmp_path
    os.umask(before)


@pytest.fixture
def make_read_only():
    """Root ignores modes, and so gets a read-only mount."""

    def protect(folder):
        folder = Path(folder).resolve()
        if os.geteuid():
            subprocess.run(["chmod", "-R", "a-w", folder], check=True)
            stack.callback(subprocess.run, ["chmod", "-R", "u+w", folder])
        elif subprocess.run(["mount", "--bind", "-o", "ro", folder, folder], capture_output=True).returncode:
            pytest.skip("root needs the right to mount a folder read-only")
        else:
            stack.callback(subprocess.run, ["umount", "--lazy", folder])

    with ExitStack() as stack:
        yield protect
