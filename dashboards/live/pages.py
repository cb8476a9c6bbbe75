"""The page's addresses. None of them changes anything."""

import hashlib
import threading
from functools import cache
from pathlib import Path

from flask import Flask, Response, abort, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dashboards.charts import styled
from dashboards.live.content import chart_of, study_content
from dashboards.live.links import Links
from dashboards.live.studies import Standing, Studies
from dashboards.page import fill, render
from dashboards.report import StudyFiles, chapters_of
from dashboards.saved_views import study_views
from study.errors import InputError, Stopped, redact
from study.results.study_pairs import pairs
from study.search.record import StudyRecord
from study.tracking.records import SHEET_FILE
from study.tracking.tracker import Tracker


class Pages:
    def __init__(self, studies: Studies, served: dict[Path, str]) -> None:
        self._studies, self._served = studies, served
        self._tracker_at = cache(Tracker)
        self._drawing = threading.Lock()  # matplotlib's settings are global

    def add_to(self, app: Flask) -> None:
        app.add_url_rule("/", view_func=self.home)
        for view in (self.picture, self.chart, self.report, self.mlflow):
            app.add_url_rule(f"/{view.__name__}", view_func=view)
        app.add_url_rule("/live.js", "script", lambda: Response(fill("live.js"), mimetype="text/javascript"))
        app.register_error_handler(InputError, lambda error: _refusal(error, 404))
        app.register_error_handler(Stopped, lambda error: _refusal(error, 502))

    def home(self) -> ResponseReturnValue:
        """A study that is gone gives way to the latest."""
        standings = self._studies.now()
        stamps = [request.full_path, *((name, one.stamp) for name, one in standings.items())]
        stamp = hashlib.sha256(repr(stamps).encode()).hexdigest()
        if stamp in request.if_none_match:
            return "", 304
        shown = standings.get(request.args.get("study", "")) or next(iter(standings.values()), None)
        content = {}
        if shown and shown.record:
            numbers, all_rows = request.args.getlist("trial", int), "all" in request.args
            content = study_content(shown.record, self._studies.workspace, numbers, all_rows=all_rows)
            content["views"] = [view.name for view in study_views(shown.record)]
        return fill(
            "live.html", standings=standings.values(), shown=shown, stamp=stamp, url=url_for, **content
        )

    def picture(self) -> ResponseReturnValue:
        [record] = self._records(most=1)
        ids = self._run_ids(record) or abort(404)
        return Response(self._tracker(record).fetch(ids[0], SHEET_FILE), mimetype="image/png")

    def chart(self) -> ResponseReturnValue:
        [record] = self._records(most=1)
        with self._drawing, styled():
            chart = chart_of(record, request.args["name"]) or abort(404)
            return Response(chart.svg, mimetype="image/svg+xml")

    def report(self) -> ResponseReturnValue:
        records = self._records()
        files = [StudyFiles(self._tracker(record), record) for record in records]
        with self._drawing:
            return render(chapters_of(self._studies.workspace, files, pairs(records)))

    def mlflow(self) -> ResponseReturnValue:
        """MLflow is asked only now, so that the page itself works while it is down."""
        [record] = self._records(most=1)
        links = Links(self._tracker(record), record, self._served)
        if ids := self._run_ids(record):
            return redirect(links.runs(ids))
        views = {view.name: view for view in study_views(record)}
        return redirect(links.view(views.get(request.args.get("view", "")) or abort(404)))

    def _records(self, most: int | None = None) -> list[StudyRecord]:
        if not (names := list(dict.fromkeys(request.args.getlist("study")))[:most]):
            raise InputError("tick at least one study")
        standings = self._studies.now()
        return [_record(name, standings.get(name)) for name in names]

    def _run_ids(self, record: StudyRecord) -> list[str]:
        numbers = request.args.getlist("trial", int)
        return [trial.run_id for trial in record.trials if trial.number in numbers and trial.run_id]

    def _tracker(self, record: StudyRecord) -> Tracker:
        return self._tracker_at(self._studies.workspace.of(record.name))


def _record(name: str, standing: Standing | None) -> StudyRecord:
    if standing and standing.record:
        return standing.record
    raise InputError(standing.problem if standing else f"there is no study {name}")


def _refusal(error: Exception, status: int) -> Response:
    return Response(f"fsr: {redact(error)}", status, mimetype="text/plain")
