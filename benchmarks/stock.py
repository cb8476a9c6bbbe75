"""The stack that a researcher would assemble: Ray Tune, OptunaSearch and the MLflow callback.

Run as `python -m benchmarks.stock OBJECTIVE TRIALS FOLDER [KEY=VALUE…]`; prints timings as JSON. It has the
usual optimisations: reused actors, data in the object store, principal components computed once, a
dictionary cached for each σ, diverging settings skipped, and no logger but MLflow's.
"""

import json
import os
import site
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from PIL import Image

from fsr_core import metrics, weighted_gradient
from fsr_core.camera import Camera
from study.components.base import Arrays
from study.config.reading import read_config
from study.config.schema import ComputeOptions
from study.evaluation.problem import Problem
from study.evaluation.stages.filming import eight_bits, unit
from study.execution.ray_internals import LOOPBACK, NO_REPORTS
from study.execution.ray_node import ONE_THREAD
from study.execution.ray_session import worker_count
from study.methods.kim import Kim
from study.recognizers.fisherfaces import Fisherfaces
from study.tracking.settings import PRIVATE

PAPER = {"lambda": 0.05, "omega": 0.7, "beta": 0.3, "psf_sigma": 1.5, "dimension": 100}
Result = tuple[dict[str, float], np.ndarray]


@dataclass(frozen=True)
class Data:
    """The very gallery and validation probes that `fsr sweep pie-kim` has."""

    camera: Camera
    gallery: np.ndarray
    decomposition: Arrays
    truth: np.ndarray
    frames: np.ndarray
    labels: np.ndarray

    @classmethod
    def of(cls, overrides: list[str]) -> "Data":
        problem = Problem(read_config("pie-kim", overrides), tuning=True)
        probes, camera = problem.validation, problem.camera
        gallery = probes.splits[0].gallery.arrays
        truth = unit(probes.faces.pixels[probes.samples, 0])
        frames = camera.digitise(camera.forward(truth.astype(float)), [])
        decomposition = Fisherfaces().enrol(unit(gallery["pixels"]), gallery["labels"])
        return cls(camera, unit(gallery["pixels"]), decomposition, truth, frames, probes.labels)

    def result(self, faces: np.ndarray, dimension: int, psnr: Any, ssim: Any) -> Result:
        """Both objectives get fsr's own recogniser, which is faster than scikit-learn's."""
        recognizer = Fisherfaces(dimension=dimension)
        ranked = recognizer.distances(recognizer.refine(self.decomposition), faces).argsort(axis=1)
        hits = ranked[:, :5] == self.labels[:, None]
        scores = {"rate": hits[:, 0].mean(), "rank5": hits.any(axis=1).mean()}
        scores |= {"psnr": np.mean(psnr), "ssim": np.mean(ssim)}
        sheet = np.vstack([np.hstack(list(images[:6])) for images in (faces, self.truth)])
        return {name: float(value) for name, value in scores.items()}, eight_bits(sheet)


def cached(folder: Path, sigma: float, fit: Callable[[], Arrays]) -> Arrays:
    path = folder / f"dictionary-{sigma:.1f}.npz"
    with FileLock(f"{path}.lock"):
        if not path.exists():
            np.savez(path, **fit())  # type: ignore[arg-type]
    return dict(np.load(path))


def per_image(params: dict[str, Any], data: Data, folder: Path) -> Result:
    from benchmarks import per_image as library

    camera = replace(data.camera, psf_sigma=params["psf_sigma"])
    saved = cached(folder, camera.psf_sigma, lambda: library.fit(data.gallery, camera)._asdict())
    settings = params["lambda"], params["omega"], params["beta"]
    faces = [library.reconstruct(library.Dictionary(**saved), low, camera, *settings) for low in data.frames]
    psnr, ssim = zip(*map(library.quality, faces, data.truth), strict=True)
    return data.result(np.array(faces, np.float32), params["dimension"], psnr, ssim)


def core(params: dict[str, Any], data: Data, folder: Path) -> Result:
    kim = Kim.model_validate({name: value for name, value in params.items() if name != "dimension"})
    camera, training = kim.assumed(data.camera), data.gallery
    prior = cached(
        folder, camera.psf_sigma, lambda: kim.fit(training, camera, np.random.default_rng([0, 100]))
    )
    prepared = kim.prepare(prior, data.frames[:, None], np.zeros((len(data.frames), 1, 2)), camera)
    faces = kim.reconstruct(prior, prepared, camera).clip(0, 1)
    quality = metrics.psnr(faces, data.truth), metrics.ssim(faces, data.truth)
    return data.result(faces, params["dimension"], *quality)


def empty(params: dict[str, Any], data: None, folder: Path) -> Result:
    sheet = np.random.default_rng(0).integers(0, 256, (32, 48), np.uint8).repeat(8, 0).repeat(8, 1)
    return dict.fromkeys(("rate", "rank5", "psnr", "ssim", "margin"), params["omega"]), sheet


def trainable(
    params: dict[str, Any], objective: Callable[..., Result], data: Any, folder: Path
) -> dict[str, Any]:
    from ray import tune

    if data:
        camera = replace(data.camera, psf_sigma=params["psf_sigma"])
        if params["beta"] >= weighted_gradient.step_limit(camera, params["lambda"], params["omega"]):
            return {"rate": 0.0}
    scores, sheet = objective(params, data, folder)
    Image.fromarray(sheet).save(folder / f"{tune.get_context().get_trial_id()}.png")
    return scores


@contextmanager
def stock_ray() -> Iterator[None]:
    """Tune needs daemons that fsr's Ray leaves out. The file in HOME stops Ray probing cloud addresses."""
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        os.environ.update(NO_REPORTS | LOOPBACK | ONE_THREAD, PYTHONUSERBASE=site.getuserbase(), HOME=home)
        import ray

        cores = worker_count(ComputeOptions())
        quiet: dict[str, Any] = {
            "include_dashboard": False,
            "log_to_driver": False,
            "logging_level": "CRITICAL",
        }
        with ray.init("local", num_cpus=cores, _temp_dir=home, **quiet):
            yield


def sweep(objective: str, trials: int, folder: Path, overrides: list[str]) -> dict[str, Any]:
    os.environ.update(PRIVATE | {"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1"})
    data = None if objective == "empty" else Data.of(overrides)
    with stock_ray():
        from mlflow import MlflowClient
        from ray import tune
        from ray.air.integrations.mlflow import MLflowLoggerCallback
        from ray.tune.search.optuna import OptunaSearch

        uri = f"sqlite:///{folder}/mlflow.db"
        client, ends = MlflowClient(uri), []
        client.create_experiment("stock", str(folder / "artifacts"))

        class Logger(MLflowLoggerCallback):
            """The stock callback uploads no picture."""

            def log_trial_end(self, trial: Any, failed: bool = False) -> None:
                if (picture := folder / f"{trial.trial_id}.png").exists():
                    client.log_artifact(self._trial_runs[trial], str(picture))
                super().log_trial_end(trial, failed)
                ends.append(time.time())

        space = {
            "lambda": tune.loguniform(0.001, 1),
            "omega": tune.uniform(0, 1),
            "beta": tune.uniform(0.05, 1.5),
            "psf_sigma": tune.quniform(0.5, 3, 0.1),
            "dimension": tune.randint(20, 301),
        }
        # The per-image trials are too few to share dictionaries, so they all use the one that trial 0 fits.
        first = [PAPER | {"omega": 0.7 - n / 100} for n in range(trials if objective == "per_image" else 1)]
        search = OptunaSearch(points_to_evaluate=first, seed=0)
        results: Any = tune.Tuner(
            tune.with_parameters(trainable, objective=globals()[objective], data=data, folder=folder),
            param_space=space,
            tune_config=tune.TuneConfig("max", "rate", search, num_samples=trials, reuse_actors=True),
            run_config=tune.RunConfig(
                storage_path=str(folder), verbose=0, callbacks=[Logger(uri, experiment_name="stock")]
            ),
        ).fit()
    if results.num_errors:
        raise results.errors[0]
    paper = next(result.metrics for result in results if result.config == PAPER)
    return {"ends": ends, "rate": paper["rate"], "psnr": paper["psnr"]}


if __name__ == "__main__":
    from benchmarks import stock  # so that workers import these functions, instead of receiving copies

    print(json.dumps(stock.sweep(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]), sys.argv[4:])))
