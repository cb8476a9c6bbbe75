"""Stored work opens: from an older MLflow, on a read-only disk, and beside a damaged study."""

import json
import lzma
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import requests

import study
from study.errors import InputError, Stopped
from study.search.listing import all_studies
from study.search.store import read_study
from study.tracking import internals
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.dashboards.studies import ui
from tests.user import INLINE, assert_logged_once, fsr, trials_of

pytestmark = pytest.mark.usefixtures("stored")
DATABASE = Path("fsr-runs/mlflow.db")


def use_old_database():
    """The stored study's runs, in a database that MLflow 3.12 made."""
    DATABASE.write_bytes(lzma.decompress(Path(__file__).with_name("mlflow-3.12.db.xz").read_bytes()))


def sql(statement, path=DATABASE):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


def revision(path=DATABASE):
    return sql("SELECT version_num FROM alembic_version", path)[0][0]


@pytest.mark.slow
def test_a_new_database_is_private_and_has_mlflows_own_schema_without_a_migration(monkeypatch):
    from mlflow import MlflowClient

    def schema(path):
        """Constraints come in no fixed order."""
        rows = sql("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL", path)
        return {name: sorted(line.strip(", ") for line in text.splitlines()) for name, text in rows}

    monkeypatch.delattr(internals, "migrate")
    Tracker(Workspace.at("new")).experiment("any")
    MlflowClient(f"sqlite:///{Path('stock.db').absolute()}")
    assert schema("new/mlflow.db") == schema("stock.db") and revision("new/mlflow.db") == revision("stock.db")
    assert Path("new/mlflow.db").stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_an_older_mlflows_database_is_upgraded_and_a_backup_kept():
    use_old_database()
    old = revision()
    assert_logged_once("stored")
    assert revision() == internals.schema_revisions()[0] != old
    assert revision(f"{DATABASE}.{old}.backup") == old


@pytest.mark.slow
def test_an_upgrade_that_fails_halfway_leaves_the_database_as_it_was(monkeypatch):
    def half(uri):
        sql("DROP TABLE metrics", uri.removeprefix("sqlite:///"))
        raise RuntimeError("halfway")

    use_old_database()
    before = DATABASE.read_bytes()
    with monkeypatch.context() as patch, pytest.raises(Stopped, match="halfway"):
        patch.setattr(internals, "migrate", half)
        Tracker(Workspace.at()).runs("stored")
    assert DATABASE.read_bytes() == before
    assert_logged_once("stored")


@pytest.mark.slow
def test_a_database_that_another_program_has_open_is_not_upgraded():
    use_old_database()
    with closing(sqlite3.connect(DATABASE)) as other:
        other.executescript("PRAGMA journal_mode = wal; SELECT * FROM runs")
        with pytest.raises(Stopped, match="another program has it open"):
            Tracker(Workspace.at()).runs("stored")
    assert_logged_once("stored")


@pytest.mark.slow
def test_a_newer_mlflows_database_is_named_as_such_and_stops_a_sweep_early():
    sql("UPDATE alembic_version SET version_num = 'ffffffffffff'")
    with pytest.raises(Stopped, match="written by a newer MLflow"):
        study.reproduce("stored")
    options = ["name=new", "data={size: 16, subjects: 4}", "method.name=kim", "search.trials=5000", INLINE]
    with pytest.raises(Stopped, match="written by a newer MLflow"):
        study.sweep("orl", *options, "camera={scale: 2, psf_sigma: 1}", "method.atoms=16")
    assert len(trials_of("new")) < 5000 and revision() == "ffffffffffff"


@pytest.mark.slow
def test_a_damaged_database_is_named_with_its_remedy():
    DATABASE.write_text("not a database" * 100)
    with pytest.raises(Stopped, match=r"mlflow\.db is damaged.*fsr sweep"):
        study.reproduce("stored")


@pytest.mark.slow
@pytest.mark.parametrize("state", ["closed", "older", "unfinished log"])
def test_a_read_only_database_is_read_whole(state, make_read_only):
    if state == "older":
        use_old_database()
    sql("PRAGMA journal_mode = wal")
    with closing(sqlite3.connect(DATABASE)) as writer:
        writer.executescript("UPDATE experiments SET name = 'latest' WHERE name = 'stored'")
        if state != "unfinished log":
            writer.close()
        shutil.copytree("fsr-runs", "copy", ignore=shutil.ignore_patterns("*-shm"))
    make_read_only("copy")
    tracker = Tracker(Workspace.at("copy"))
    [winner] = tracker.find_runs("latest", {"role": "winner"})
    assert json.loads(tracker.fetch(winner.id, "config.json"))["name"] == "stored"


@pytest.mark.slow
def test_a_read_only_workspace_serves_every_command_that_reads(make_read_only):
    use_old_database()
    sql("PRAGMA journal_mode = wal")
    make_read_only("fsr-runs")
    assert study.studies()["study"].tolist() == ["stored"] and len(study.trials("stored")) == 3
    assert study.best("stored")["method"]["atoms"] == 16
    assert not study.report("stored").notes
    assert "metrics" not in study.reproduce("stored", INLINE).differences
    assert len(study.export("stored", INLINE).people) == 4
    with pytest.raises(InputError, match="is read-only"):
        study.run(study.best("stored"), INLINE)
    with ui("--port", 0) as (_, shown):
        root, run_id = shown["mlflow"], trials_of("stored")[0].run_id
        answer = requests.get(f"{root}/get-artifact", {"run_id": run_id, "path": "config.json"})
        assert answer.json()["name"] == "stored"


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("study.json", b'{"name": "bro'),
        ("study.json", b'{"name": 3}'),
        ("optuna.log", b"\xff\x00 torn\n{}\n"),
        ("optuna.log", b'{"op_code": 77}\n[]\n'),
        ("optuna.log", b""),
    ],
)
def test_a_damaged_study_is_listed_with_its_problem_and_hides_no_other(file, content):
    workspace = Workspace.at()
    workspace.enrol("Bad one")
    (workspace.folder("Bad one") / file).write_bytes(content)
    found = all_studies(workspace)
    assert len(found.pop("stored").trials) == 3
    [problem] = found.values()
    assert str(workspace.folder("Bad one") / file) in problem
    with pytest.raises(InputError, match=r"no study storde .*stored"):
        read_study(workspace, "storde")


@pytest.mark.slow
def test_fsr_studies_shows_the_problem():
    Workspace.at().enrol("bad")
    Path("fsr-runs/studies/bad/study.json").write_text("{")
    printed = fsr("studies").stdout
    assert "stored" in printed and "bad cannot be read: " in printed and "study.json is damaged" in printed
