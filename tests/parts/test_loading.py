from pathlib import Path

import pytest

import fsr_core
import study
from study.components.loader import Loader
from study.config.catalog import find
from tests.parts.pages import blocks
from tests.user import INLINE, VEILED, fsr

SOURCE, CONFIG = (blocks("ridge", kind)[0] for kind in ("python", "yaml"))


@pytest.fixture
def project(home):
    (home / "project").mkdir()
    (home / "project/ridge.py").write_text(SOURCE)
    (home / "project/ridge.yaml").write_text(CONFIG)
    return home / "project"


def test_a_method_may_lie_in_the_checkout_beside_fsr_itself(project):
    for package in (study, fsr_core):
        (project / package.__name__).symlink_to(Path(package.__file__).parent)
    assert study.run("project/ridge.yaml", "data.subjects=3").summary["run_id"]


def test_a_method_may_come_from_an_installed_package(home, monkeypatch):
    (home / "site/shipped").mkdir(parents=True)
    (home / "site/shipped/__init__.py").touch()
    (home / "site/shipped/mine.py").write_text(f"import neighbour\n{SOURCE}")
    (home / "site/neighbour.py").touch()
    monkeypatch.syspath_prepend(home / "site")
    find("method", "shipped.mine:Ridge", loader := Loader(home))
    assert list(loader.modules["shipped.mine"][1].files) == ["shipped/__init__.py", "shipped/mine.py"]


def test_editing_a_module_that_the_method_imports_invalidates_its_cache(home):
    source = Path("trial_methods.py").read_text().replace("faces[-1]", "faces[choice.FACE]")
    Path("edited.py").write_text(source.replace("import ctypes", "import ctypes, choice"))
    Path("choice.py").write_text("FACE = 0")
    options = ["small.yaml", INLINE, "method.name=edited:Veiled", "search.trials=2"]
    before = study.sweep(*options).summary
    Path("choice.py").write_text("FACE = 9")
    assert study.sweep(*options, "name=after").summary["scores"]["defaults"] != before["scores"]["defaults"]
    assert set(study.reproduce("small").differences) == {"metrics"}
    with pytest.raises(study.InputError, match=r"choice\.py: \w+ → "):
        study.sweep(*options)


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("absent:Mine", "", "there is no absent.py"),
        ("mine:Mine", "def (", "SyntaxError"),
        ("mine:Mine", "", "no attribute 'Mine'"),
        ("mine:Mine", "class Mine: pass", "not a subclass"),
        ("mine:Mine", "from study import Method\nclass Mine(Method): pass", "no `reconstruct`"),
    ],
)
def test_a_method_that_cannot_load_is_named(home, name, source, message):
    Path("mine.py").write_text(source)
    with pytest.raises(study.InputError, match=message):
        study.run("small.yaml", f"method.name={name}")


def test_a_config_from_another_machine_finds_the_method_beside_it(home):
    with Path("small.yaml").open("a") as config:
        config.write(f"method_folder: {home / 'gone'}")
    assert study.run("small.yaml", VEILED).summary["config"]["method_folder"] == str(home)
    assert "gone" in fsr("run", "small.yaml", VEILED, "method_folder=gone", code=2).stderr
