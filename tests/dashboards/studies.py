"""The studies that the dashboards' tests look at, and `fsr ui` as a user starts it."""

import csv
import json
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image

import study
from study.api import carry_out
from study.config.reading import read_config
from study.workflows.plan import Plan
from study.workflows.sweep import Observer
from tests.user import COMMAND, INLINE, VEILED, running, save_faces, small_faces

ODD = 'Zoë\'s "<img src=x onerror=alert(1)>" $\\a_1$ & 5% #{~}'
PEOPLE = ["=1+1", "<script>alert(1)</script>", "$\\frac$", "O'Neil & Søn", "_x_", "[b] 100%", "a--b"]
CONDITIONS = ["*dim", "<b>lit</b>"]
NAMES = '.ag-row [col-id="attributes.`Run Name`"] a'
"""The runs in MLflow's table."""


class _Interrupter(Observer):
    def advance(self, done, total, best):
        if done == 5:
            raise KeyboardInterrupt


def sweep_all(workspace):
    """From a furnished current folder. `small`, a contest, is the latest."""

    def sweep(name, *overrides):
        study.sweep("small.yaml", f"name={name}", INLINE, *overrides, workspace=workspace)

    with suppress(KeyboardInterrupt):
        plan = Plan(read_config("small.yaml", ["name=unfinished", INLINE, VEILED]))
        carry_out(plan, workspace, _Interrupter())
    sweep("veiled", VEILED, "search.trials=3", "search.space={method.veil: {low: 0.97, high: 1}}")
    sweep("shrunk", VEILED, "search.trials=2", "data.size=16")
    troubled = "search.space={method.veil: {low: 0, high: 1}, method.trouble: [none, raise]}"
    odd = [f"data.path={_manifest()}", "protocol.repeats=2", "search.prune=true", "search.sampler=random"]
    sweep(ODD, VEILED, troubled, "search.trials=40", *odd)
    pixels = small_faces().pixels.reshape(-1, 6, 4, 6, 4).mean((2, 4)).astype(np.uint8)
    save_faces("low.npz", pixels)
    sweep("recorded", "data.probes=low.npz", "method.name=bicubic", "search.trials=20")
    sweep("small", "search.space={method.name: [kim, gunturk], recognizer: default}", "search.trials=24")


def _manifest():
    faces, path = small_faces(), Path("odd", "faces.csv")
    path.parent.mkdir()
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["path", "subject", "condition"])
        for number, (pixels, label) in enumerate(zip(faces.pixels, faces.labels, strict=True)):
            Image.fromarray(pixels[0]).save(path.parent / f"{number}.png")
            rows.writerow([f"{number}.png", PEOPLE[label], CONDITIONS[number % 2]])
    return path


def top_down(page, selector):
    """The grid keeps its rows in any order, and places them by style."""
    placed = page.locator(selector).evaluate_all(
        "all => all.map(e => [e.getBoundingClientRect().y, e.innerText])"
    )
    return [text.strip() for _, text in sorted(placed)]


@contextmanager
def ui(*arguments, **options):
    """The process, and what it printed once it was serving."""
    with running([*COMMAND, "ui", "--json", *arguments], **options) as process:
        lines = []
        while lines[-1:] != ["}\n"]:
            lines.append(process.stdout.readline())
            assert lines[-1], process.stderr.read()
        yield process, json.loads("".join(lines))
