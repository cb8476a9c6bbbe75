"""The tutorial's files and commands, as a reader would save and type them."""

import os
import re
import subprocess
import zipfile
from pathlib import Path

import pytest
from PIL import Image

from tests.parts.pages import DOCS
from tests.user import BIN, small_faces

pytestmark = pytest.mark.slow


def test_the_tutorial_leads_from_a_folder_of_faces_to_a_table_and_a_pack(home):
    faces, page = small_faces(), (DOCS / "tutorial.md").read_text()
    for number, (pixels, label) in enumerate(zip(faces.pixels, faces.labels, strict=True)):
        Path("faces", faces.people[label]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels[0]).save(f"faces/{faces.people[label]}/{number}.png")
    for name, text in re.findall(r"Save this as `(.+?)`.*?```\w+\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(text)
    commands = "".join(re.findall("```sh\n(.*?)```", page, re.DOTALL))

    path = {"PATH": f"{BIN}:{os.environ['PATH']}"}
    done = subprocess.run(
        ["bash", "-e"], input=commands, text=True, capture_output=True, env=os.environ | path
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert "BackProjection" in Path("paper/table.tex").read_text() and list(Path("paper").glob("*.pdf"))
    assert Path("faces.png").exists() and "BackProjection" in Path("projection.html").read_text()
    packed = zipfile.ZipFile("projection.zip").namelist()
    assert "code/project.py" in packed and not [name for name in packed if name.endswith(".png")]
