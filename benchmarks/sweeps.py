"""Whole sweeps, ours and the stock stack's in turn, each a new process with cold caches."""

import json
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import per_image
from benchmarks.stock import Data
from benchmarks.timing import FSR, Timed, timed
from study.config.reading import read_config
from study.config.schema import ComputeOptions
from study.evaluation.pipeline import Pipeline
from study.evaluation.shards import MIN_SHARDS
from study.execution.inline import InlineExecutor
from study.execution.ray_session import worker_count
from study.search.store import read_study
from study.search.trial import Trial
from study.tracking.records import problem_tags, run_record
from study.tracking.tracker import Tracker
from study.workflows.plan import Plan
from study.workspace import Workspace

ROOT = Path(__file__).parents[1]
TRIALS, CORES = 200, worker_count(ComputeOptions())
IDLE = ["orl", "method.name=idle:Idle", f"method_folder={ROOT / 'benchmarks'}", "recognizer.name=eigenfaces"]
IDLE += ["data.subjects=8", "data.size=8", "camera.scale=2"]


@dataclass(frozen=True)
class Sweep:
    command: Timed
    trials: list[Trial]
    logged: float
    """Seconds from the first trial's end to the command's, by which all is in MLflow."""

    @property
    def first_trial(self) -> float:
        return self.command.seconds - self.logged


def ours(*arguments: str) -> Sweep:
    with TemporaryDirectory() as folder:
        command = timed(*FSR, "sweep", *arguments, "name=timed", "--workspace", folder)
        ended, trials = time.time(), read_study(Workspace.at(folder), "timed").trials
    assert all(trial.state == "complete" and trial.run_id for trial in trials)
    return Sweep(command, trials, ended - trials[0].finished.timestamp())


def stock(objective: str, trials: int, *overrides: str) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        started = time.time()
        command = timed(
            sys.executable, "-m", "benchmarks.stock", objective, trials, folder, *overrides, cwd=ROOT
        )
    result = json.loads(command.output.splitlines()[-1])
    return result | {"seconds": command.seconds, "ends": np.array(result["ends"]) - started}


def pie_kim(data: str) -> Iterator[str]:
    sweep = ["pie-kim", data, f"search.trials={TRIALS}"]
    own, peer, again = ours(*sweep), stock("core", TRIALS, data), ours(*sweep)
    seconds, core = (own.command.seconds + again.command.seconds) / 2, peer["seconds"]
    first = own.trials[0].metrics
    np.testing.assert_allclose([peer["rate"], peer["psnr"]], [first["rate"], first["psnr"]], atol=1e-3)
    driver, other = own.command.own_bytes / 1e9, own.command.child_bytes / 1e9
    memory = f"driver {driver:.2f} GB, largest other process {other:.2f} GB"
    yield f"fsr, {TRIALS} trials: {seconds:.1f} s ({TRIALS / seconds:.1f} a second); {memory}"
    yield f"Tune calling fsr_core: {core:.1f} s, so {core / seconds:.1f}×"

    few = stock("per_image", 6 * CORES, data)
    np.testing.assert_allclose(few["rate"], first["rate"], atol=0.02)  # it learns a dictionary of its own
    np.testing.assert_allclose(few["psnr"], first["psnr"], atol=0.2)
    each = (few["ends"][-1] - few["ends"][CORES - 1]) / (len(few["ends"]) - CORES)
    problem, start = Data.of([data]), time.perf_counter()
    with threadpool_limits(1):
        per_image.fit(problem.gallery, problem.camera)
    dictionary, sigmas = time.perf_counter() - start, len({t.params["method.psf_sigma"] for t in own.trials})
    total = few["seconds"] + (TRIALS - len(few["ends"])) * each + (sigmas - 1) * dictionary / CORES
    yield f"Tune per image: {len(few['ends'])} trials in {few['seconds']:.1f} s, then {each:.2f} s a trial;"
    yield f"  {sigmas} dictionaries of {dictionary:.1f} s; scaled up {total:.0f} s, so {total / seconds:.1f}×"

    arithmetic, writes = _unavoidable(data, own.trials)
    limit = (arithmetic + writes) / CORES
    yield f"Limit: {arithmetic:.1f} s of arithmetic and {writes:.1f} s of MLflow's writes,"
    yield f"  or {limit:.1f} s on {CORES} cores; the sweep takes {seconds / limit:.1f}× that"


def fixed_costs(data: str, rounds: int = 3) -> Iterator[str]:
    """What Ray adds to a short sweep, and how soon the first trial ends."""
    sweep = ["pie-kim", data, f"search.trials={TRIALS}"]
    imports = [sys.executable, "-c", "import ray, optuna, mlflow"]
    turns = [(ours(*sweep), ours(*sweep, "compute.address=inline"), timed(*imports)) for _ in range(rounds)]
    assert all([t.value for t in a.trials] == [t.value for t in b.trials] for a, b, _ in turns)
    on_ray, inline, first, imported = np.median(
        [(a.command.seconds, b.command.seconds, a.first_trial, c.seconds) for a, b, c in turns], axis=0
    )
    yield f"{TRIALS} trials: on Ray {on_ray:.1f} s, inline {inline:.1f} s, so {inline / on_ray:.2f}×"
    yield f"The first trial ends after {first:.1f} s, and a process that only imports"
    yield f"  ray, optuna and mlflow after {imported:.1f} s, so {first / imported:.2f}×"


def _unavoidable(data: str, trials: list[Trial]) -> tuple[float, float]:
    """Seconds to evaluate these trials as plain calls on one core, and seconds to log them."""
    plan, executor = Plan(read_config("pie-kim", [data])), InlineExecutor()
    pipeline, candidates = (
        Pipeline(plan.problem, plan.problem.validation),
        [plan.candidate(t.params) for t in trials],
    )
    start = time.perf_counter()
    outcomes = [executor.compute([pipeline.evaluate(candidate)])[0] for candidate in candidates]
    arithmetic = time.perf_counter() - start
    one = run_record(
        candidates[0].config,
        key="",
        name="",
        metrics=trials[0].metrics,
        tags=problem_tags(plan.problem),
        sheet=outcomes[0].sheet,
    )
    with TemporaryDirectory() as folder:
        tracker = Tracker(Workspace.at(folder))
        tracker.experiment("writes")
        start = time.perf_counter()
        for trial in trials:
            tracker.put("writes", replace(one, key=str(trial.number), name="trial"), is_new=True)
        return arithmetic, time.perf_counter() - start


def empty(trials: int = 1000) -> Iterator[str]:
    sweep = [*IDLE, f"search.trials={trials}"]
    before, tune, after = ours(*sweep), stock("empty", trials), ours(*sweep)
    own, peer = (before.command.seconds + after.command.seconds) / 2, tune["seconds"]
    yield f"{trials} empty trials: fsr {own:.1f} s, Tune {peer:.1f} s, so {peer / own:.1f}×"
    own, peer = (before.logged + after.logged) / 2, tune["seconds"] - tune["ends"][0]
    yield f"  after trial 0: {trials / own:.1f} against {trials / peer:.1f} a second, so {peer / own:.1f}×"


def workers() -> Iterator[str]:
    heavy = ["orl", "method.name=btv", "camera.frames=64", "search.trials=80"]
    one, two = (ours(*heavy, f"compute.workers={count}") for count in (1, 2))
    assert [trial.value for trial in one.trials] == [trial.value for trial in two.trials]
    slow, fast = one.command.seconds, two.command.seconds
    yield f"btv on 64 frames: 1 worker {slow:.1f} s, 2 workers {fast:.1f} s, so {slow / fast:.2f}×"
    yield f"  after the first trial: {one.logged / two.logged:.2f}×"


def many_workers(count: int = 32, sleep: float = 1.0, trials: int = 480) -> Iterator[str]:
    yield f"{count} workers, {sleep:g} s a shard, concurrency {count // 2}"
    yield from _busy(count, trials, f"method.sleep={sleep}", f"search.concurrency={count // 2}")


def uneven_trials(count: int = 24, sleep: float = 0.5, trials: int = 480) -> Iterator[str]:
    for concurrency in ("auto", 8):
        yield f"{count} workers, log-normal trials (σ 1.2, {sleep:g} s a shard), concurrency {concurrency}"
        settings = f"method.sleep={sleep}", "method.spread=1.2", f"search.concurrency={concurrency}"
        yield from _busy(count, trials if concurrency == "auto" else trials // 2, *settings)


def _busy(count: int, trials: int, *settings: str) -> Iterator[str]:
    """By when each shard slept, which the method writes down."""
    with TemporaryDirectory() as folder:
        ours(
            *IDLE, *settings, f"compute.workers={count}", f"search.trials={trials}", f"method.diary={folder}"
        )
        starts, ends = np.concatenate([np.loadtxt(file, ndmin=2) for file in Path(folder).iterdir()]).T
    order = np.argsort(starts)[: trials * MIN_SHARDS]  # the winner's scoring comes after
    starts, ends = starts[order], ends[order]

    def busy(since: float, until: float) -> float:
        return (ends.clip(since, until) - starts.clip(since, until)).sum() / (until - since) / count

    yield f"  {busy(starts[0], ends.max()):.1%} busy over {trials} trials, from first start to last end"
    yield f"  {busy(np.median(starts), starts[-1]):.1%} in the second half, until no work is left to start"
