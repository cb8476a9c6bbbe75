"""What a maintainer adds as one file, and what editors see."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import study
from tests.user import INLINE, assert_logged_once, fsr

ADDED = {
    "metrics/glare.py": """
from study.metrics.base import ImageMetric
class Glare(ImageMetric):
    title = "Glare level"
    def measure(self, faces, truth):
        return faces.max(axis=(1, 2))
""",
    "evaluation/controls/blocky.py": """
from study.evaluation.controls.base import Control
class Blocky(Control):
    label, meaning, method = "blocky pixels", "each pixel repeated", {"name": "nearest"}
    def train_on(self, candidate):
        return "high_res"
""",
    "recognizers/raw_pixels.py": """
from study.recognizers.embedding import EmbeddingRecognizer
class RawPixels(EmbeddingRecognizer):
    def embed(self, faces):
        return faces.reshape(len(faces), -1)
""",
}


def test_a_new_metric_control_or_recogniser_is_one_file_and_shows_everywhere(home):
    root = Path(study.__file__).parents[1]
    shutil.copytree(root / "study", home / "copy/study")
    for name, source in ADDED.items():
        (home / "copy/study" / name).write_text(source)
    copy = {"env": os.environ | {"PYTHONPATH": f"{home / 'copy'}:{root}"}}
    sweep = ["sweep", "small.yaml", INLINE, "recognizer.name=raw_pixels", "search.trials=2"]
    printed, summary = fsr(*sweep, **copy).stdout, json.loads(fsr(*sweep, "--json", **copy).stdout)
    assert all(word in printed for word in ("Glare level", "blocky", "raw_pixels"))
    assert 0 < summary["scores"]["blocky"]["glare"] <= 1
    assert all("validation_glare" in run.data.metrics for run in assert_logged_once().values())
    page = study.report("small").path.read_text()  # by an fsr that has none of the three
    assert all(words in page for words in ("Glare level", "Blocky pixels: each pixel repeated", "raw_pixels"))


def test_the_public_names_are_listed_and_load_on_first_use():
    assert {"sweep", "check", "Method", "EmbeddingRecognizer", "ImageMetric", "Degradation", "File"} < {
        *dir(study)
    }
    assert all(getattr(study, name) for name in study.__all__)
    program = "import study, sys; dir(study); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"
