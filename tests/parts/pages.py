"""The examples in the docs, as the files that a reader would save."""

import re
from pathlib import Path

import numpy as np

DOCS = Path(__file__).parents[2] / "docs"
PAGES = {
    "ridge": "methods/your-own.md",
    "gradients": "parts/recognizer.md",
    "worst": "parts/metric.md",
    "coarse": "parts/camera.md",
    "projected": "parts/shared.md",
}
ALL_FOUR = """\
data: {path: faces.npz}
protocol: {gallery: 4}
camera: {scale: 4, psf_sigma: 2, noise: 6, degradation: {name: "coarse:Coarse", levels: 12}}
method: {name: "ridge:Ridge"}
recognizer: {name: "projected:Projected", weights: small.npy}
metrics: ["worst:Worst", "worst:ReciprocalRank"]
search:
  trials: 8
  space:
    method: default
    recognizer.name: ["projected:Projected", "gradients:Gradients", "gradients:NearestMean"]
"""


def blocks(module, kind):
    return re.findall(f"```{kind}\n(.*?)```", (DOCS / PAGES[module]).read_text(), re.DOTALL)


def save_weights(path, side=24, seed=0):
    np.save(path, np.random.default_rng(seed).normal(size=(64, side * side)))


def save_examples(folder):
    for module in PAGES:
        (folder / f"{module}.py").write_text("\n".join(blocks(module, "python")))
        (folder / f"{module}.yaml").write_text(blocks(module, "yaml")[0])
    save_weights(folder / "weights.npy", 32)
    save_weights(folder / "small.npy")
    (folder / "four.yaml").write_text(ALL_FOUR)
