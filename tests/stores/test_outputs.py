"""An output replaces only an earlier output of its own kind, and a new one is closed to other users."""

import stat
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import study
from study import outputs
from study.errors import InputError
from study.outputs import LISTING, MODEL, PROBES, REPORT, REPORT_EXPORTS, SHEET, OutputFile, OutputFolder
from study.workspace import Workspace
from tests.user import fsr

pytestmark = pytest.mark.usefixtures("stored")


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != LISTING)
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


@pytest.mark.parametrize("kind", [MODEL, REPORT, SHEET], ids=lambda kind: kind.name)
def test_a_users_file_is_never_replaced(kind):
    np.savez("my.npz", about=np.zeros(3))
    Image.new("L", (4, 4)).save("face.png")
    Path("index.html").write_text("<!doctype html><title>Mine</title>")
    for name in ("my.npz", "face.png", "index.html"):
        with pytest.raises(InputError, match=f"{name} exists and is not an fsr {kind.name}"):
            OutputFile(name, kind)


def test_an_earlier_model_is_replaced_through_its_link_and_keeps_its_mode():
    Path("model.fsr").chmod(0o640)
    Path("latest").symlink_to("model.fsr")
    OutputFile("latest", MODEL).write(b"new")
    assert Path("latest").is_symlink() and Path("model.fsr").read_bytes() == b"new"
    assert mode("model.fsr") == 0o640


def test_a_file_that_appears_during_the_work_is_kept():
    output = OutputFile("late.fsr", MODEL)
    Path("late.fsr").write_text("mine")
    with pytest.raises(InputError, match="not an fsr model"):
        output.write(b"new")


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        (".", "is a folder"),
        ("new/", "is a folder"),
        ("z.pdf", "as HTML only; name it z.html"),
        ("model.fsr/r.html", "is a file, not a folder"),
        (3, "should be a path, not 3"),
        ("", "should be a path"),
    ],
)
def test_a_bad_place_is_named(target, cause):
    with pytest.raises(InputError, match=cause):
        OutputFile(target, REPORT)


def test_a_place_without_the_right_to_write_is_named(make_read_only):
    make_read_only("probes")
    with pytest.raises(InputError, match=r"no right to write in .*probes"):
        OutputFile("probes/new/r.html", REPORT)


def test_the_home_folder_is_expanded_and_new_outputs_are_closed(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    OutputFile("~/new/x.html", REPORT).write(b"page")
    OutputFolder("~/seen", PROBES).write({"s1/1.png": b"face"})
    assert [mode(path) for path in ("new", "new/x.html", "seen", "seen/s1/1.png")] == [0o700, 0o600] * 2


def test_a_new_workspace_is_closed_and_one_that_its_owner_opened_stays_open():
    Path("empty").mkdir()
    for name in ("new", "empty"):
        Workspace.at(name).create()
        assert mode(name) == 0o700
    Path("new").chmod(0o750)
    Workspace.at("new").create()
    assert mode("new") == 0o750
    Workspace.at("probes").create()
    assert (mode("probes"), mode("probes/artifacts"), mode("probes/cache")) == (0o755, 0o700, 0o700)


def test_probes_replace_all_earlier_probes_and_nothing_else():
    with pytest.raises(InputError, match="does not know as its own"):
        OutputFolder("probes", PROBES)
    OutputFolder("seen", PROBES).write({"a/1.png": b"1", "b/1.png": b"2"})
    OutputFolder("seen", PROBES).write({"a/2.png": b"3"})
    assert contents("seen") == {"a/2.png": b"3"} and not Path("seen/b").exists()
    with pytest.raises(InputError, match="another kind of output"):
        OutputFolder("seen", REPORT_EXPORTS)


def test_exports_keep_a_users_files_and_edits():
    OutputFolder("out", REPORT_EXPORTS).write({"old.csv": b"1", "scores.tex": b"1"})
    Path("out/paper.tex").write_bytes(b"mine")
    OutputFolder("out", REPORT_EXPORTS).write({"scores.tex": b"2"})
    with pytest.raises(InputError, match=r"paper\.tex"):
        OutputFolder("out", REPORT_EXPORTS).write({"scores.tex": b"3", "paper.tex": b"3"})
    assert contents("out") == {"scores.tex": b"2", "paper.tex": b"mine"}
    Path("out/scores.tex").write_bytes(b"edited")
    with pytest.raises(InputError, match="has changed since"):
        OutputFolder("out", REPORT_EXPORTS)


def test_an_interrupted_folder_is_replaced_by_the_next_command(monkeypatch):
    OutputFolder("seen", PROBES).write({"a": b"1", "b": b"1"})
    write = outputs.write_whole

    def interrupted(path, content, **options):
        if path.name == "b":
            raise KeyboardInterrupt
        write(path, content, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs, "write_whole", interrupted)
        OutputFolder("seen", PROBES).write({"a": b"2", "b": b"2"})
    OutputFolder("seen", PROBES).write({"c": b"3"})
    assert contents("seen") == {"c": b"3"}


def test_a_paper_refuses_a_users_figure_before_any_work():
    Path("fig5.pdf").write_text("mine")
    with pytest.raises(InputError, match=r"fig5\.pdf"):
        study.paper("gunturk", out=".", workspace="untouched")
    assert not Path("untouched").exists()


@pytest.mark.slow
def test_the_commands_replace_their_own_outputs_only():
    model = Path("model.fsr").read_bytes()
    for command in (["data", "subjects=2", "--sheet"], ["report", "stored", "--out"]):
        assert "exists and is not an fsr" in fsr(*command, "model.fsr", code=2).stderr
    assert Path("model.fsr").read_bytes() == model
    fsr("data", "subjects=2", "--sheet", "sheet.png")
    study.report("stored", export="tables")
    fsr("reconstruct", "model.fsr", "probes", "--out", "faces")
    OutputFile("sheet.png", SHEET), OutputFile("report.html", REPORT), OutputFolder("tables", REPORT_EXPORTS)
    assert {mode(path) for path in ("sheet.png", "report.html", *Path("faces").rglob("*.png"))} == {0o600}
