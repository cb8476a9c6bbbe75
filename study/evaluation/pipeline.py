"""One trial as a graph: fit the prior, reconstruct shard by shard, recognise, score.

Each step gets a component cut down to the parameters of its stage, so trials share a step exactly
when they agree on all that it can read.
"""

from functools import cache

import numpy as np

from study.evaluation import outcome, stages
from study.evaluation.probe_set import ProbeSet, Shard, ShardedFold
from study.evaluation.problem import Candidate, Problem
from study.execution.steps import FOREVER, SharedArrays, Step
from study.methods.base import Method
from study.methods.interpolation import Bicubic
from study.recognizers.base import Recognizer

MEMORY = 1 << 29
"""Bytes of faces, roughly, that the cached results of one stage may hold."""
MOST_SETTINGS = 64


class Pipeline:
    """Builds the steps that score candidates on one set of probes."""

    def __init__(self, problem: Problem, probes: ProbeSet) -> None:
        self._problem, self._probes, self._camera = problem, probes, problem.camera
        faces = sum(len(fold.fold.probes) + len(fold.fold.gallery) for fold in probes.folds)
        settings = int(np.clip(MEMORY // (4 * faces * np.prod(self._camera.shape)), 2, MOST_SETTINGS))
        self._keep_fits = settings * len(probes.folds)
        self._keep_shards = settings * len(probes.shards)
        # One step object for each, so that its key is worked out once and not in every trial.
        self._space, self._capture = cache(self._new_space), cache(self._new_capture)
        self._truth = cache(self._new_truth)

    def score(self, candidate: Candidate, *, prune_below: float | None = None, sheet: bool = True) -> Step:
        """Gives an Outcome. Below `prune_below` on the first shards, the others are not reconstructed."""
        method, recognizer, probes = candidate.method, candidate.recognizer, self._probes
        hopeless: Step | bool = False
        results: list[Step] = []
        for fold in probes.folds:
            prior, fitted = self.prior(method, fold), self.fitted(recognizer, method, fold)
            for shard in fold.shards:
                if prune_below is not None and len(results) == probes.early:
                    hopeless = Step(outcome.is_hopeless, prune_below, *results)
                model = (prior, self._prepared(method, prior, shard.given), fitted, self._space(fold))
                shown = probes.shown[: 0 if results else None]
                data = (self._capture(shard.given), self._truth(shard.given, fold), shard.labels, shown)
                results.append(
                    Step(stages.score_shard, method, recognizer, self._camera, *model, *data, hopeless)
                )
        rows = self.references(probes.shards[0], probes.shown) if sheet else None
        return Step(outcome.summarise, probes.who, rows, probes.early, *results)

    def controls(self, candidate: Candidate, own: Step | None = None) -> dict[str, Step]:
        """The candidate's recogniser on bicubic faces, on the camera's frames and on the true faces.

        `own` is the candidate's score, which serves as `low_res` if it matches the camera's frames itself.
        """

        def bicubic(train_on: str) -> Candidate:
            return Candidate(
                Bicubic(), candidate.recognizer.model_copy(update={"train_on": train_on}), candidate.config
            )

        sharp = bicubic("high_res")
        is_low = candidate.recognizer.train_on == "camera"
        low = own if own and is_low else self.score(bicubic("camera"), sheet=False)
        controls = {
            "bicubic": self.score(
                sharp if candidate.recognizer.train_on == "high_res" else bicubic("method")
            ),
            "low_res": Step(outcome.rates_only, low),
        }
        if self._problem.has_truth:
            controls["high_res"] = self._score_truth(sharp.recognizer)
        return controls

    def _score_truth(self, recognizer: Recognizer) -> Step:
        results = []
        for fold in self._probes.folds:
            fitted = self.fitted(recognizer, Bicubic(), fold)
            results += [
                Step(
                    stages.score_sharp_shard, recognizer, fitted, self._truth(shard.given, fold), shard.labels
                )
                for shard in fold.shards
            ]
        return Step(outcome.summarise, self._probes.who, None, self._probes.early, *results)

    def prior(self, method: Method, fold: ShardedFold) -> Step:
        arguments = (method.at("fit"), fold.training, self._camera, self._problem.config.seed)
        return Step(stages.fit_prior, *arguments, keep=self._keep_fits, durable=True)

    def fitted(self, recognizer: Recognizer, method: Method, fold: ShardedFold) -> Step:
        early = recognizer.at("decompose")
        if recognizer.train_on == "high_res":
            basis = Step(stages.decompose_sharp, early, fold.gallery, keep=self._keep_fits, durable=True)
        else:
            through = self._capture if recognizer.train_on == "camera" else None
            shards = fold.gallery_shards
            parts = [through(shard.given) if through else self.faces(method, fold, shard) for shard in shards]
            labels = SharedArrays(labels=np.concatenate([shard.labels for shard in shards]))
            basis = Step(stages.decompose_degraded, early, labels, *parts, keep=self._keep_fits)
        return Step(stages.fit_recognizer, recognizer.at("fit"), basis, keep=self._keep_fits)

    def faces(self, method: Method, fold: ShardedFold, shard: Shard) -> Step:
        """Gives the shard's reconstructions as `{"frames": [n, 1, height, width]}`."""
        prior = self.prior(method, fold)
        prepared = self._prepared(method, prior, shard.given)
        return Step(stages.deliver, method, prior, prepared, self._camera, shard.given)

    def references(self, shard: Shard, shown: np.ndarray) -> Step:
        """Gives the low-resolution, bicubic and true faces at the places `shown`."""
        truth = self._truth(shard.given, self._probes.folds[0])
        return Step(
            outcome.references, self._capture(shard.given), truth, shown.tolist(), self._camera, keep=4
        )

    def seen(self, shard: Shard) -> Step:
        """Gives the camera's `frames` and their `motion`."""
        return self._capture(shard.given)

    def _prepared(self, method: Method, prior: Step, shard: SharedArrays) -> Step:
        if type(method).prepare is Method.prepare:
            return self._capture(shard)
        arguments = (method.at("prepare"), prior, self._capture(shard), self._camera)
        return Step(stages.prepare, *arguments, keep=self._keep_shards)

    def _new_capture(self, shard: SharedArrays) -> Step:
        config = self._problem.config
        return Step(stages.capture, shard, self._camera, config.camera.motion, config.seed, keep=FOREVER)

    def _new_space(self, fold: ShardedFold) -> Step:
        dimension = self._problem.config.protocol.feature_dimension
        return Step(stages.feature_space, fold.training, dimension, keep=FOREVER, durable=True)

    def _new_truth(self, shard: SharedArrays, fold: ShardedFold) -> Step:
        return Step(stages.ground_truth, shard, self._space(fold), keep=FOREVER)
