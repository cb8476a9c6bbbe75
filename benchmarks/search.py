"""How good a pipeline each search has found after so many trials and seconds, and what its window costs."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any, get_args

import numpy as np
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

from dashboards.charts import FULL, legend, look, styled
from fsr_core.photometric import Normalization
from study.components.domain import Range
from study.config.axis import Axis
from study.config.reading import read_config
from study.config.schema import ComputeOptions, SearchOptions
from study.evaluation.face_sets import load_face_sets
from study.evaluation.pipeline import Pipeline
from study.execution.inline import InlineExecutor
from study.execution.ray_session import worker_count
from study.search import proposer
from study.search.objective import Objective
from study.search.space import Space
from study.search.trial import Trial
from study.workflows.plan import Plan
from study.workflows.trial_loop import TrialLoop

TRIALS, SEEDS = 100, 5
CAMERA = ["camera={scale: 4, psf_sigma: 1, noise: 2}", "compute.address=inline"]
SETS = {
    "CMU-PIE, five poses": ("pie-five-poses.zip", "{size: 32, subjects: 30}", "{gallery: 10, probes: 20}"),
    "Extended Yale B": ("jiang/ExtYaleB_Originalfaces.mat", "{shape: [32, 28]}", "{gallery: 8, probes: 16}"),
    "Yale": ("formats/Yale_64x64.mat", "{size: 32}", "{gallery: 3}"),
    "ORL": (None, "{size: 32}", "{gallery: 2}"),
}
"""Each one's file, `data` and `protocol`. Yale had no part in choosing the defaults of `auto`."""
EVERYTHING = {
    "method.name": ["kim", "gunturk", "posterior"],
    "recognizer.name": ["eigenfaces", "fisherfaces", "gaussian"],
    "recognizer.train_on": ["high_res", "method", "camera"],
    "recognizer.normalization": list(get_args(Normalization)),
    "recognizer.gamma": {"low": 0.2, "high": 1},
    "recognizer.neighbors": [0, 10, 30, 100],
}
PLAIN = {"space": EVERYTHING, "minimum": 1, "concurrency": 8}
SEARCHES: dict[str, Any] = {
    "auto": "auto",
    "plain TPE": {"search": PLAIN},
    "random": {"search": PLAIN | {"sampler": "random"}},
}


@dataclass(frozen=True)
class Trace:
    """After each trial: the search's CPU seconds, and the test rate in percent of its best on validation."""

    seconds: list[float]
    rates: list[float]

    def at(self, seconds: np.ndarray) -> np.ndarray:
        """NaN before the first trial has ended."""
        return np.array([math.nan, *self.rates])[np.searchsorted(self.seconds, seconds, "right")]


def traces(overrides: list[str], seed: int, trials: int) -> dict[str, Trace]:
    """Each search on one split, on one core, with cold caches and without the stores."""
    settings = [*overrides, *CAMERA, f"seed={seed}", f"search.trials={trials}"]
    configs = {name: read_config(source, settings) for name, source in SEARCHES.items()}
    sets = load_face_sets(configs["auto"])
    with threadpool_limits(1):
        return {name: _trace(Plan(config, sets)) for name, config in configs.items()}


def _trace(plan: Plan) -> Trace:
    loop = TrialLoop(plan, Pipeline(plan.problem, plan.problem.validation), [])
    executor, start, done, seconds = InlineExecutor(), time.process_time(), [], []
    for trial, _ in loop.run([], executor, math.inf):
        done.append(trial)
        seconds.append(time.process_time() - start)
    leaders, test = [plan.objective.best(done[: n + 1]) for n in range(len(done))], {}
    pipeline = Pipeline(plan.problem, plan.problem.test)
    for leader in {one.number: one for one in leaders if one}.values():  # only now, and not timed
        (evaluation,) = executor.compute([pipeline.evaluate(plan.candidate(leader.params))])
        test[leader.number] = 100 * np.mean(evaluation.ranks == 1)
    return Trace(seconds, [test[leader.number] if leader else math.nan for leader in leaders])


def searches(data: Path | None, figure: Path, trials: int = TRIALS, seeds: int = SEEDS) -> Iterator[str]:
    sets = {
        name: [
            f"data={options}",
            f"protocol={protocol}",
            *([f"data.path={data / file}"] if data and file else []),
        ]
        for name, (file, options, protocol) in SETS.items()
        if data or not file
    }
    yield f"{trials} trials, {seeds} seeds and 32-pixel faces, with 30 of PIE's 68 people: sized to end"
    yield "  within 12 minutes on 2 cores. Seconds are of one core, without Ray and the stores."
    with ProcessPoolExecutor(worker_count(ComputeOptions()), get_context("spawn")) as pool:
        jobs = {name: [pool.submit(traces, sets[name], s + 1, trials) for s in range(seeds)] for name in sets}
        found = {}
        for name, own in jobs.items():
            found[name] = {search: [job.result()[search] for job in own] for search in SEARCHES}
            yield name
            yield from _lines(found[name])
    with styled():
        _figure(found).savefig(figure, dpi=130)
    yield f"The figure is {figure}"


def _lines(found: dict[str, list[Trace]]) -> Iterator[str]:
    def final(name: str) -> tuple[float, float]:
        ends = np.mean([(100 - one.rates[-1], one.seconds[-1]) for one in found[name]], axis=0)
        return ends[0], ends[1]

    for name, own in found.items():
        (errors, seconds), spread = final(name), np.std([one.rates[-1] for one in own])
        early = np.mean([one.rates[:10][-1] for one in own])
        line = f"  {name}: {early:.1f}% after 10 trials, {100 - errors:.1f}% (sd {spread:.1f}) at the end"
        line += f", in {seconds:.1f} s"
        plain = final("plain TPE")
        ratios = f"; {errors / plain[0]:.2f}× plain TPE's errors, in {seconds / plain[1]:.2f}× its time"
        yield line + (ratios if name == "auto" else "")


def _figure(found: dict[str, dict[str, list[Trace]]]) -> Figure:
    figure = Figure((FULL, 5.2), layout="constrained")
    plots = figure.subplots(2, len(found), sharey="col", squeeze=False)
    for (title, by_search), by_trials, by_seconds in zip(found.items(), *plots, strict=True):
        for number, (name, own) in enumerate(by_search.items()):
            times = np.geomspace(max(one.seconds[0] for one in own), max(one.seconds[-1] for one in own), 100)
            curves = {
                by_trials: (1 + np.arange(len(own[0].rates)), np.array([one.rates for one in own])),
                by_seconds: (times, np.array([one.at(times) for one in own])),
            }
            for plot, (x, rates) in curves.items():
                mean, error, colour = (
                    rates.mean(0),
                    rates.std(0) / max(len(own) - 1, 1) ** 0.5,
                    look(number)["color"],
                )
                plot.plot(x, mean, color=colour, label=name)
                plot.fill_between(x, mean - error, mean + error, color=colour, alpha=0.2, lw=0)
        by_trials.set(title=title, xlabel="Trials")
        by_seconds.set(xlabel="CPU seconds", xscale="log")
        by_seconds.xaxis.set_major_formatter("{x:g}")
        by_seconds.xaxis.set_minor_formatter("")
    figure.supylabel("Test rate (%) of the best so far: mean and its standard error", fontsize=9)
    legend(figure, [plots[0, 0]])
    return figure


_SURFACES: dict[str, Callable[[np.ndarray], float]] = {
    "bowl": lambda x: np.sum((x - 0.3) ** 2),
    "valley": lambda x: np.sum(10 * (x[1:] - x[:-1] ** 2) ** 2 + (0.8 - x[:-1]) ** 2),
    "ripples": lambda x: np.sum((x - 0.6) ** 2 + 0.05 * (1 - np.cos(25 * (x - 0.6)))),
}


def windows(trials: int = 200, seeds: int = 12) -> Iterator[str]:
    """TPE on made-up losses of five parameters, whose least is 0."""
    yield f"The least loss in {trials} trials: median and quartiles over {seeds} seeds"
    for name, concurrency in product(_SURFACES, (8, "auto")):
        losses = [_least_loss(_SURFACES[name], concurrency, trials, seed) for seed in range(seeds)]
        low, middle, high = np.percentile(losses, [25, 50, 75])
        yield f"  {name}, concurrency {concurrency}: {middle:.4f} ({low:.4f} to {high:.4f})"


def _least_loss(loss: Callable[[np.ndarray], float], concurrency: Any, trials: int, seed: int) -> float:
    space = Space([Axis("method", name, Range(low=0, high=1), "any") for name in "abcde"])
    asker, now = proposer.Proposer(space, SearchOptions(), Objective(), seed, []), datetime.now()
    done, told = list[Trial](), 0
    for number in range(trials):
        while number - told >= proposer.window(number, concurrency):
            asker.tell(done[told])
            told += 1
        params = asker.ask(number) or {}
        metrics = {"rate": -loss(np.array([*params.values()])), "margin": 0}
        done.append(Trial(number, "complete", params, now, now, metrics))
    return -max(trial.metrics["rate"] for trial in done)
