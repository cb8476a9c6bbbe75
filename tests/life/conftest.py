import shutil
from pathlib import Path

import numpy as np
import pytest

import study
from tests.resilience.conftest import mlflow_server, postgres  # noqa: F401
from tests.user import INLINE, furnish

METHOD = """
from pathlib import Path

import numpy as np
from helper import SHARE

from fsr_core.interpolation import resize
from study import File, Method, Range, parameter

Path("imported").touch()


class Mine(Method):
    veil: float = parameter(0.9, search=Range(low=0, high=1), stage="reconstruct")
    face: File = parameter()

    def reconstruct(self, prior, probes, camera):
        print("PRINTED", probes["frames"][0])
        if self.veil > 0.8:
            raise ValueError(f"too thick for {probes['frames'][0].tolist()}")
        faces = resize(probes["frames"][:, 0], camera.shape)
        return faces + SHARE * self.veil * (np.load(self.face) - faces)
"""
CONFIG = """\
data: {path: faces.npz}
protocol: {gallery: 4}
camera: {scale: 4, psf_sigma: 2, noise: 12}
method: {name: "mine:Mine", face: face.npy}
recognizer: {name: eigenfaces}
search: {trials: 3, concurrency: 1, sampler: grid, space: {method.veil: [0.1, 0.9, 0.5, 0.3]}}
"""


@pytest.fixture(scope="session")
def author(tmp_path_factory, empty_database):
    """A folder with the study `own`, whose method prints, fails once and reads a file. Never change it."""
    folder = tmp_path_factory.mktemp("author")
    furnish(folder)
    for name, text in {"mine.py": METHOD, "helper.py": "SHARE = 0.9", "own.yaml": CONFIG}.items():
        (folder / name).write_text(text)
    np.save(folder / "face.npy", np.load(folder / "faces.npz")["faces"][0] / 255)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("elsewhere"))  # so that its findings' commands name the workspace
        study.sweep(folder / "own.yaml", INLINE, workspace=folder / "fsr-runs")
    return folder


@pytest.fixture
def copy(author, tmp_path, monkeypatch):
    """A current folder with a copy of the author's."""
    shutil.copytree(author, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A current folder with release 0.1.0's study `stored`."""
    shutil.unpack_archive(Path(__file__).parents[1] / "formats/format-1.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
