"""PostgreSQL and an MLflow server in place of the workspace's own stores."""

import http.client
import os
import random
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import psycopg
import pytest
import requests

import study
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
    """The real server behind a front that drops requests, or carries them out and still answers 500."""

    dice = random.Random(0)

    class Front(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if front.mood == "down":
                return
            behind = http.client.HTTPConnection(urlsplit(mlflow_server.url).netloc)
            behind.request(self.command, self.path, body, dict(self.headers))
            reply = behind.getresponse()
            content = reply.read()
            fails = front.mood == "flaky" and dice.random() < 0.06
            self.send_response(500 if fails else reply.status)
            self.end_headers()
            self.wfile.write(b"" if fails else content)

        do_GET = do_POST = do_PUT = relay

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Front) as front:
        front.mood, front.url = "well", f"http://127.0.0.1:{front.server_port}"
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
