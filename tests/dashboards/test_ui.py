import json
import os
import signal
import socket
import urllib.request
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import psutil
import pytest

import study
from dashboards import saved_views
from dashboards.saved_views import study_views
from dashboards.ui import showing
from study.errors import InputError, Stopped
from study.tracking import server
from study.tracking.records import DESCRIPTION
from study.tracking.server import Server
from study.tracking.tracker import Tracker
from study.workflows.commands import write_commands
from study.workspace import Workspace
from tests.dashboards.studies import ODD, ui
from tests.user import COMMAND, INLINE, running, survivors, wait_for

VIEWS = {f"mlflow.sharedViewState.fsr-{name}" for name in saved_views.STUDY_VIEWS}
LOCAL = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def marked(mark):
    """The processes that inherited FSR_TEST_MARK, wherever they now hang in the tree."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            found += [process] if process.environ().get("FSR_TEST_MARK") == str(mark) else []
    return found


def test_without_a_name_the_latest_study_is_shown(served):
    assert served["study"] == "small"
    assert served["url"].endswith("/?study=small") and served["serving"]
    assert served["views"]["Overview"].startswith(served["mlflow"] + "/#/experiments/")


def test_a_sweep_saves_its_views(workspace):
    assert Tracker(Workspace.at(workspace)).find_experiment(ODD).tags.keys() > VIEWS


def test_a_view_too_long_for_an_older_server_is_compressed_and_opens(page, served, workspace, record):
    view, tracker = study_views(record("small"))[1], Tracker(Workspace.at(workspace))
    unused = {f"params.`unused {number}`": 90 for number in range(300)}
    long = replace(view, key="long", name="Long", state=view.state | {"columnWidths": unused})
    links = saved_views.install(tracker, tracker.find_experiment("small").id, [long])
    assert len(tracker.find_experiment("small").tags["mlflow.sharedViewState.long"]) <= 5000
    page.set_viewport_size({"width": 2400, "height": 900})
    page.goto(served["mlflow"] + links["Long"])
    page.locator(".ag-header-cell", has_text="method.omega").wait_for(timeout=90_000)


def test_a_study_without_truth_has_no_psnr_column_or_scatter(record):
    overview, leaderboard, *_ = study_views(record("recorded"))
    assert "psnr" not in json.dumps([overview.state, leaderboard.state])
    assert "psnr" in json.dumps(study_views(record("veiled"))[0].state)


def test_the_winner_sorts_above_trials_of_the_same_rate(workspace, record):
    recorded, tracker = record("recorded"), Tracker(Workspace.at(workspace))
    assert [trial.value for trial in recorded.trials].count(recorded.best.value) > 1
    order = study_views(recorded)[0].state["orderByKey"] + " DESC"
    experiment = tracker.find_experiment("recorded").id
    runs = tracker.client.search_runs([experiment], "tags.`fsr.role` != 'control'", order_by=[order])
    assert runs[0].info.run_id == recorded.best.run_id


def test_charts_name_only_params_that_the_runs_have(workspace, record):
    runs = Tracker(Workspace.at(workspace)).runs(ODD, role="winner")
    [chart] = [c for c in study_views(record(ODD))[0].state["compareRunCharts"] if c["type"] == "PARALLEL"]
    assert sorted(chart["selectedParams"]) == ["method.trouble", "method.veil"]
    assert runs[0].data.params.keys() > {*chart["selectedParams"]}


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_server_avoids_a_busy_port_stays_on_loopback_and_leaves_nothing(workspace, tmp_path, ending):
    env = os.environ | {"FSR_TEST_MARK": str(tmp_path), "MLFLOW_STATIC_PREFIX": "/elsewhere"}
    with socket.create_server(("127.0.0.1", 0)) as busy:
        taken = busy.getsockname()[1]
        with ui(ODD, "-w", workspace, "--port", taken, cwd=tmp_path, env=env) as (process, shown):
            port, family = urlsplit(shown["mlflow"]).port, marked(tmp_path)
            assert port != taken and shown["study"] == ODD
            assert LOCAL.open(f"http://127.0.0.1:{port}/health").read() == b"OK"
            sockets = [one for member in family for one in member.net_connections()]
            listening = {tuple(one.laddr) for one in sockets if one.status == "LISTEN"}
            assert listening == {("127.0.0.1", port), ("127.0.0.1", urlsplit(shown["url"]).port)}
            process.send_signal(ending)
            assert not survivors(family)
    assert not list(tmp_path.iterdir())
    assert not [*workspace.glob("mlruns"), *workspace.glob("mlartifacts")]


def test_a_server_stopped_while_it_starts_leaves_no_process(workspace, tmp_path):
    env = os.environ | {"FSR_TEST_MARK": str(tmp_path)}
    with running([*COMMAND, "ui", "-w", workspace, "--port", 0], env=env) as process:
        wait_for(lambda: len(marked(tmp_path)) > 2)
        process.terminate()
        assert process.wait(60) == 128 + signal.SIGTERM
        assert not survivors(marked(tmp_path))


def test_a_port_that_is_taken_during_the_start_is_given_up(empty_database):
    port = server._free_port(0)
    with Server(empty_database, port) as starting, socket.create_server(("127.0.0.1", port)):
        assert urlsplit(starting.ready()).port != port


def test_a_server_that_cannot_start_says_why(tmp_path):
    (tmp_path / "mlflow.db").write_text("not a database" * 100)
    with pytest.raises(Stopped, match="did not start"), Server(tmp_path / "mlflow.db", 0) as failing:
        failing.ready()


def test_a_large_contest_has_no_chart_that_its_best_runs_may_leave_empty(record):
    small = record("small")
    config = small.config | {"search": small.config["search"] | {"trials": 200}}
    state = study_views(replace(small, definition=small.definition | {"config": config}))[0].state
    [chart] = [chart for chart in state["compareRunCharts"] if chart["type"] == "PARALLEL"]
    assert not chart["showAllRuns"] and "Best 100" in state["compareRunSections"][0]["name"]


def test_the_view_of_reconstructions_that_release_0_1_saved_is_removed(workspace, record):
    tracker, tag = Tracker(Workspace.at(workspace)), "mlflow.sharedViewState.fsr-reconstructions"
    number = tracker.find_experiment("shrunk").id
    tracker.tag_experiment(number, {tag: "{}"})
    saved_views.install(tracker, number, study_views(record("shrunk")))
    assert tag not in tracker.find_experiment("shrunk").tags


def test_commands_follow_a_moved_workspace_and_leave_a_users_notes(workspace, record):
    tracker, run_id = Tracker(Workspace.at(workspace)), record("shrunk").best.run_id
    before = tracker.find_run(run_id).tags[DESCRIPTION]
    tracker.client.set_tag(run_id, DESCRIPTION, f"{before}\n\nFor table 2.")
    write_commands(tracker, run_id, only_update=True)
    after = tracker.find_run(run_id).tags[DESCRIPTION]
    assert (before.count(str(workspace)), after.count(str(workspace)), after.count("reproduce")) == (0, 3, 1)
    assert after.startswith(before[:200]) and after.endswith("best.yaml\n\nFor table 2.")


def test_best_takes_the_winners_run_id_and_no_other(workspace, record):
    worst, best = (record("small").objective.ranked(record("small").trials)[at].run_id for at in (-1, 0))
    assert study.best(best, workspace=workspace) == study.best("small", workspace=workspace)
    with pytest.raises(InputError, match="not the best of the study small"):
        study.best(worst, workspace=workspace)


def test_single_runs_are_shown_with_the_columns_that_vary(home, monkeypatch):
    monkeypatch.setattr(Server, "ready", lambda _: "http://127.0.0.1:9")
    for noise in (1, 2):
        study.run("small.yaml", INLINE, "method.name=bicubic", f"camera.noise={noise}")
    with showing(Workspace.at(), port=0) as shown:
        assert (shown.experiment, *shown.links) == ("small (single runs)", "Single runs")
        assert shown.url == shown.links["Single runs"]
    saved = Tracker(Workspace.at()).find_experiment(shown.experiment).tags["mlflow.sharedViewState.fsr-runs"]
    columns = json.loads(json.loads(saved)["state"])["selectedColumns"]
    assert [column for column in columns if column.startswith("params")] == ["params.`camera.noise`"]


def test_nothing_to_show_is_said_without_making_a_workspace(tmp_path, workspace):
    with pytest.raises(InputError, match="nothing to show"), showing(Workspace.at(tmp_path / "none")):
        pass
    assert not list(tmp_path.iterdir())
    with (
        pytest.raises(InputError, match=r"no study smal .*small"),
        showing(Workspace.at(workspace), "smal", 0),
    ):
        pass


def test_optuna_dashboard_opens_a_studys_journal(workspace, record):
    pytest.importorskip("optuna_dashboard")
    port = server._free_port(0)
    program = [COMMAND[0], "-c", "from optuna_dashboard._cli import main; main()"]

    def ask(path):
        with suppress(OSError):
            return json.load(LOCAL.open(f"http://127.0.0.1:{port}/api/{path}"))

    with running([*program, "studies/small/optuna.log", "--port", port, "--quiet"], cwd=workspace):
        [found] = wait_for(lambda: ask("studies"))["study_summaries"]
        trials = ask(f"studies/{found['study_id']}")["trials"]
    assert [trial["values"][0] for trial in trials] == [trial.value for trial in record("small").trials]
