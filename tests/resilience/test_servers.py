"""PostgreSQL and an MLflow server in place of the workspace's own stores."""

import base64
import gc
import http.client
import os
import random
import shutil
import subprocess
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
import requests

import study
from study.search.backends import open_storage, sole_driver
from study.search.store import find_study
from study.tracking.tracker import Tracker
from study.workspace import Workspace
from tests.user import (
    BIN,
    COMMAND,
    INLINE,
    VEILED,
    answers,
    assert_logged_once,
    files_holding,
    free_port,
    fsr,
    fsr_json,
    history,
    running,
    trials_of,
    wait_for,
)


@pytest.fixture
def proxy(mlflow_server):
    with front_of(mlflow_server) as front:
        yield front


@contextmanager
def front_of(mlflow_server):
    """The real server behind a front that notes logins, drops requests, or relays them and answers 500."""
    dice = random.Random(0)

    class Front(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            front.logins.add(base64.b64decode(self.headers.get("Authorization", "")[6:]).decode())
            if front.mood == "down":
                return
            behind = http.client.HTTPConnection(urlsplit(mlflow_server.url).netloc)
            behind.request(self.command, self.path, body, dict(self.headers))
            reply = behind.getresponse()
            content = reply.read()
            fails = front.mood == "flaky" and dice.random() < 0.06
            fails |= front.mood == "no uploads" and self.command == "PUT"
            self.send_response(500 if fails else reply.status)
            self.end_headers()
            self.wfile.write(b"" if fails else content)

        do_GET = do_POST = do_PUT = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Front) as front:
        front.mood, front.url = "well", f"http://127.0.0.1:{front.server_port}"
        front.logins = set()
        threading.Thread(target=front.serve_forever, daemon=True).start()
        yield front
        front.shutdown()


def test_answers_of_500_lose_and_double_nothing(home, proxy):
    proxy.mood = "flaky"
    done = fsr(
        "sweep",
        "small.yaml",
        VEILED,
        INLINE,
        "name=flaky",
        env=os.environ | {"MLFLOW_TRACKING_URI": proxy.url},
    )
    assert f"Logging to {proxy.url}" in done.stderr
    proxy.mood = "well"
    assert_logged_once("flaky")


def test_a_sweep_outlasts_its_server_and_catches_up_on_resume(home, proxy):
    proxy.mood = "down"
    command = ["sweep", "small.yaml", VEILED, INLINE, "name=outage", f"tracking.uri={proxy.url}"]
    done = fsr(*command)
    assert "winner" in done.stdout and "the same command logs what is missing" in done.stderr
    before = history("outage")
    proxy.mood = "well"
    fsr(*command)
    assert history("outage") == before
    assert_logged_once("outage")


def test_a_server_that_stores_no_file_gets_every_run_and_fails_the_sweep(home, proxy):
    proxy.mood = "no uploads"
    options = ["small.yaml", VEILED, INLINE, "name=fileless", "search.trials=3", f"tracking.uri={proxy.url}"]
    with pytest.raises(study.Stopped, match="while storing files"):
        study.sweep(*options)
    assert len(Tracker(Workspace.at().of("fileless")).runs("fileless", state="complete")) == 3
    proxy.mood = "well"
    study.sweep(*options)
    assert_logged_once("fileless")


def test_each_server_gets_its_own_password_and_no_other(home, mlflow_server, capfd):
    def run(front, login):
        uri = front.url.replace("://", f"://{login}")
        return study.run(
            "small.yaml", INLINE, "method.name=bicubic", f"name=n{front.server_port}", f"tracking.uri={uri}"
        )

    def variables():
        return {name: value for name, value in os.environ.items() if "MLFLOW" in name}

    before = variables()
    with front_of(mlflow_server) as one, front_of(mlflow_server) as two, front_of(mlflow_server) as bare:
        with ThreadPoolExecutor() as pool:
            results = list(pool.map(run, [one, two], ["ann:s3cret%2F%C3%A9@", "bob:other@"]))
        results.append(run(bare, ""))
    assert all(result.summary["run_id"] for result in results)
    assert (one.logins, two.logins, bare.logins) == ({"ann:s3cret/é"}, {"bob:other"}, {""})
    assert variables() == before and "s3cret" not in "".join(capfd.readouterr())


def test_a_failure_does_not_show_the_password(home):
    tracker = Tracker(Workspace.at(tracking=f"http://ann:{'s3cret' * 60}@127.0.0.1:{free_port()}"))
    with pytest.raises(study.Stopped) as failure:
        tracker.experiment("any")
    assert "s3cret" not in str(failure.value)


@pytest.fixture
def pooled(request, postgres):
    """The URL of PostgreSQL behind PgBouncer, in the pool mode `request.param`."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip("PgBouncer is not installed")
    behind, port = urlsplit(postgres), free_port()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "users").write_text(f'"fsr" "{behind.password}"\n')
        Path(folder, "pool.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={behind.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = users\npool_mode = {request.param}\n"
        )
        user = {"user": "postgres"} if os.geteuid() == 0 else {}
        if user:
            shutil.chown(folder, "postgres")
        with running([program, "pool.ini"], cwd=folder, stderr=subprocess.DEVNULL, **user):
            url = postgres.replace(f":{behind.port}/", f":{port}/")
            wait_for(lambda: is_up(url))
            yield url


def is_up(url):
    try:
        return not psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False


@pytest.mark.parametrize("pooled", ["session", "transaction"], indirect=True)
def test_behind_a_pooler_a_sweep_works_and_has_one_driver(home, pooled):
    first, second = (Workspace.at(name, pooled) for name in "ab")
    name = f"pooled-{urlsplit(pooled).port}"
    with sole_driver(first, name) as check:
        for _ in range(3):
            with pytest.raises(study.InputError, match="already being run"), sole_driver(second, name):
                pass
            check()
    study.sweep("small.yaml", VEILED, INLINE, f"name={name}", "search.trials=8", f"search.storage={pooled}")
    assert len(assert_logged_once(name, Workspace.at(storage=pooled))) == 8


@pytest.mark.parametrize("pooled", ["statement"], indirect=True)
def test_a_pooler_without_transactions_is_refused(home, pooled):
    with pytest.raises(study.Stopped, match="statement pooling"):
        study.sweep("small.yaml", VEILED, INLINE, f"search.storage={pooled}")


@pytest.mark.parametrize("revision", ["v3.0.0.d", "v99"])
def test_tables_of_another_optuna_are_told_in_one_message(home, postgres, revision):
    database = f"optuna_{revision.replace('.', '_')}"
    with psycopg.connect(postgres, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {database}")
    url = f"{postgres.rpartition('/')[0]}/{database}"
    open_storage(Workspace.at(storage=url))
    with psycopg.connect(url) as connection:
        connection.execute("UPDATE alembic_version SET version_num = %s", [revision])
    advice = "updating optuna" if revision == "v99" else "optuna storage upgrade"
    with pytest.raises(study.Stopped, match=f"another version of Optuna.*{advice}"):
        study.sweep("small.yaml", f"search.storage={url}")


def test_a_study_on_servers_is_locked_and_resumed_from_any_workspace(home, postgres, mlflow_server):
    password = urlsplit(postgres).password
    tracking = mlflow_server.url.replace("://", f"://me:{password}@")
    options = ["sweep", "small.yaml", VEILED, INLINE, "method.pause=0.05", "name=shared"]
    options += [f"search.storage={postgres}", f"tracking.uri={tracking}"]
    with running([*COMMAND, *options, "search.trials=9999"]) as first:
        assert any("best" in line for line in first.stderr)
        refusal = fsr(*options, "--workspace", "elsewhere", code=2).stderr
        assert f"process {first.pid} on" in refusal
    shutil.rmtree("fsr-runs")
    access = os.environ | {"FSR_STORAGE": postgres}
    count = len(fsr_json("trials", "shared", env=access)) + 4
    done = fsr(*options, f"search.trials={count}", "--workspace", "elsewhere")
    study.sweep("small.yaml", VEILED, INLINE, f"search.trials={count}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PGPASSWORD", password)
        assert history("shared", "elsewhere") == history()
        assert_logged_once("shared", "elsewhere")
    assert password not in refusal + done.stdout + done.stderr
    assert not files_holding(password, home, mlflow_server.folder)


def test_reading_studies_leaves_no_connection_open(home, postgres):
    gc.disable()
    try:
        for number in range(8):
            find_study(Workspace(home, postgres), f"absent-{number}")
        with psycopg.connect(postgres) as own:
            query = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
            assert own.execute(query).fetchone()[0] <= 3  # its own, and those that are just closing
    finally:
        gc.enable()


def test_a_wrong_password_is_told_without_showing_it(home, postgres):
    wrong = postgres.replace(urlsplit(postgres).password, "hunter2")
    said = fsr("sweep", "small.yaml", f"search.storage={wrong}", code=1).stderr
    assert "password authentication failed" in said and "hunter2" not in said


@pytest.mark.parametrize("character", "%@/?#[ ")
@pytest.mark.parametrize("setting", ["search.storage=postgresql", "tracking.uri=http"])
def test_a_password_that_is_not_percent_encoded_is_refused_unseen(home, setting, character):
    with pytest.raises(study.InputError, match="percent-encoded") as refusal:
        study.sweep("small.yaml", f"{setting}://me:hun{character}ter2@127.0.0.1:{free_port()}")
    assert "ter2" not in str(refusal.value) and not files_holding("ter2", home)


def test_a_driver_that_loses_its_lock_stops(home, postgres):
    options = ["sweep", "small.yaml", VEILED, INLINE, "name=cut", f"search.storage={postgres}"]
    with running([*COMMAND, *options, "search.trials=9999"]) as driver:
        assert any("best" in line for line in driver.stderr)
        with psycopg.connect(postgres) as connection:
            connection.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory'")
        assert "the same command resumes" in driver.communicate(timeout=60)[1] and driver.returncode == 1


def test_a_study_keeps_its_server_when_another_is_named(home, postgres, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", urlsplit(postgres).password)
    options = ["small.yaml", VEILED, INLINE, "name=loyal"]
    study.sweep(*options, "search.trials=2", f"search.storage={postgres}")
    study.sweep(*options, "search.trials=3", f"search.storage={postgres}-other")
    assert len(assert_logged_once("loyal")) == 3


def test_workspaces_that_share_a_storage_each_keep_a_whole_log(home, postgres, monkeypatch):
    monkeypatch.setenv("FSR_STORAGE", postgres)
    for folder in ("fsr-runs", "second"):
        study.sweep("small.yaml", VEILED, INLINE, "name=twice", "search.trials=3", workspace=folder)
        assert_logged_once("twice", folder)
    assert study.reproduce("twice").match


def test_mlflows_ui_and_optuna_dashboard_read_throughout(home):
    with running(
        [*COMMAND, "sweep", "small.yaml", VEILED, INLINE, "method.pause=0.03", "search.trials=9999"]
    ) as driver:
        wait_for(trials_of)
        ui, board = free_port(), free_port()
        with (
            running([*COMMAND, "ui", "--port", ui]),
            running(
                [BIN / "optuna-dashboard", "fsr-runs/studies/small/optuna.log", "--port", board, "--quiet"]
            ),
        ):
            wait_for(
                lambda: (
                    answers(f"http://127.0.0.1:{ui}/health")
                    and answers(f"http://127.0.0.1:{board}/api/studies")
                )
            )
            goal = len(trials_of()) + 15
            while len(trials_of()) < goal:
                runs = requests.post(
                    f"http://127.0.0.1:{ui}/api/2.0/mlflow/runs/search", json={"experiment_ids": ["1"]}
                )
                assert (
                    runs.json()["runs"]
                    and requests.get(f"http://127.0.0.1:{board}/api/studies/0").json()["trials"]
                )
        assert driver.poll() is None and all(trial.run_id for trial in trials_of()[: goal - 15])
