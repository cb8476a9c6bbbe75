"""Running a paper's experiments, and putting the results in a folder and in MLflow."""

import uuid
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from study.config.messages import BadKey, suggestion
from study.config.reading import read_config
from study.errors import InputError
from study.execution.choice import executor_for
from study.files import write_whole
from study.outputs import PAPER_FIGURES, OutputFolder
from study.papers.bench import HIGH_RESOLUTION, Bench, Point
from study.papers.claims import as_markdown
from study.papers.gunturk import GunturkPaper
from study.papers.kim import KimPaper
from study.tables import as_csv
from study.tracking.log_queue import LogQueue
from study.tracking.records import measured, problem_tags, run_record
from study.tracking.tracker import RunRecord, Tracker
from study.workspace import DEFAULT, Place, workspace_for

PAPERS: dict[str, type[GunturkPaper | KimPaper]] = {"gunturk": GunturkPaper, "kim": KimPaper}
_FILE_PATTERNS = {
    "gunturk": [
        "fig[3-7].png",
        "fig[3-7].pdf",
        "fig[3567].csv",
        "recognition.csv",
        "claims.csv",
        "claims.md",
    ],
    "kim": ["fig[1-3].png", "fig[1-3].pdf", "fig[23].csv", "claims.csv", "claims.md"],
}


def regenerate(
    paper: str, *overrides: str, workspace: Place = DEFAULT, out: str | Path | None = None
) -> dict[str, Any]:
    """Redo `paper`'s experiments, by default on ORL, and write the results to the folder `out`.

    Returns `claims` (rows of `source`, `claim`, `measured` and `verdict`), `folder` (by default
    `papers/<paper>` in the workspace), its `files`, `notes`, and the `run_id` of the MLflow run that
    holds the same files. Every point of every curve is a run of the same MLflow experiment.
    """
    if paper not in PAPERS:
        raise InputError(f"unknown paper {paper!r}; {suggestion(paper, PAPERS)}")
    config = read_config({"name": f"paper-{paper}", **PAPERS[paper].settings}, overrides)
    if config.method["name"] != paper:
        raise BadKey("method.name", f"the paper's claims are about {paper}; `fsr run` scores other methods")
    place = workspace_for(workspace, config)
    chosen = None if out is None else OutputFolder(out, PAPER_FIGURES, _FILE_PATTERNS[paper])
    folder = chosen.path.resolve() if chosen else place.path / "papers" / paper
    tracker, bench = Tracker(place), Bench(config)
    experiments = PAPERS[paper](config, bench)
    place.create()
    run_ids: list[str] = []

    def deliver(record: RunRecord, first: bool) -> None:
        run_ids.append(tracker.put(config.name, record, is_new=first))

    with LogQueue(tracker) as queue:
        queue.send(lambda _: tracker.experiment(config.name))
        with executor_for(config, place.cache) as executor:
            bench.measure(executor)
            key = uuid.uuid4().hex
            for number, point in enumerate(bench.points):
                queue.send(partial(deliver, _point_record(point, f"{key}-{number}")))
            files = experiments.figures(executor)
        claims = experiments.claims()
        rows = [asdict(claim) for claim in claims]
        files |= {"claims.csv": as_csv(rows).encode(), "claims.md": as_markdown(claims).encode()}
        if chosen:
            chosen.write(files)
        else:
            for name, content in files.items():
                write_whole(folder / name, content)
        summary = RunRecord(key, "figures and claims", {}, {}, {"fsr.role": "paper"}, files)
        queue.send(partial(deliver, summary))
        is_logged = queue.wait()
    notes = list(dict.fromkeys(note for point in bench.points for note in point.problem.notes))
    return {
        "paper": paper,
        "claims": rows,
        "folder": str(folder),
        "files": sorted(files),
        "run_id": run_ids[-1] if is_logged else None,
        "notes": notes if is_logged else [*notes, f"Not all runs are logged. {queue.error}"],
    }


def _point_record(point: Point, key: str) -> RunRecord:
    tags = problem_tags(point.problem) | {
        "fsr.role": "run",
        "fsr.figure": point.figure,
        "fsr.curve": point.curve,
    }
    return run_record(
        point.candidate.config,
        key=key,
        name=f"{point.figure}: {point.curve} at {point.x:g}",
        metrics=measured(point.evaluation.score()),
        tags=tags | ({"fsr.control": "high_res"} if point.curve == HIGH_RESOLUTION else {}),
        sheet=point.evaluation.sheet,
    )
