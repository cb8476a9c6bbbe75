"""One trial as a graph: fit the prior, reconstruct shard by shard, recognise, measure.

Each step gets a part cut down to the parameters of its stage, so trials share a step exactly when they
agree on all that it can read.
"""

from enum import Enum
from functools import cache

import numpy as np

from study.evaluation import evaluation
from study.evaluation.fitting import Fitting
from study.evaluation.problem import Candidate, Problem
from study.evaluation.shards import ProbeSet, Shard, ShardedSplit
from study.evaluation.stages import filming, measuring, recognizing, reconstructing, training
from study.evaluation.stages.pooling import Validated
from study.execution.steps import FOREVER, SharedArrays, Step
from study.methods.base import Method
from study.methods.trained import TrainedMethod
from study.metrics.base import Metric, SetMetric
from study.recognizers.base import Recognizer
from study.recognizers.embedding import EmbeddingRecognizer

MEMORY = 1 << 29
"""Bytes of faces, roughly, that the cached results of one stage may hold."""
MOST_SETTINGS = 64
STAGES = ("fit", "prepare", "reconstruct", "enrol", "recognize", "measure")
"""What a trial's time is spent on. `enrol` includes what the method does to the gallery."""


class View(Enum):
    """What becomes of the probes."""

    RECONSTRUCTED = "filmed, and reconstructed by the method"
    FILMED = "filmed, and matched by a recogniser that trains on the camera's frames; no pictures are made"
    SHARP = "matched as they were before the camera"


class Pipeline:
    """Builds the steps that score candidates on one set of probes."""

    def __init__(self, problem: Problem, probes: ProbeSet) -> None:
        self.problem, self.probes, self._camera = problem, probes, problem.camera
        options, seed = problem.config.camera, problem.config.seed
        ranges = options.vary.ranges if options.vary else {}
        self._simulated = filming.SimulatedCamera(
            problem.camera, options.motion, seed, options.motion_blur, options.jpeg, ranges
        )
        self._descriptions = tuple(metric.describe() for metric in problem.metrics)
        self._probe_metrics = [metric for metric in problem.metrics if isinstance(metric, Metric)]
        self._set_metrics = [metric for metric in problem.metrics if isinstance(metric, SetMetric)]
        faces = sum(one.split.filmed for one in probes.splits)
        settings = int(np.clip(MEMORY // (4 * faces * np.prod(self._camera.shape)), 2, MOST_SETTINGS))
        self._keep_fits = settings * len(probes.splits)
        self._keep_shards = settings * len(probes.shards + probes.impostor_shards)
        self._most_pieces = 1
        # One step object for each, so that its key is worked out once and not in every trial.
        self._capture, self._truth = cache(self._new_capture), cache(self._new_truth)
        self._fitted_metrics, self._reference_rows = cache(self._new_fitted_metrics), cache(self._new_rows)
        self.fitting = Fitting(problem, probes.splits[0], self._capture, self._keep_fits)

    def evaluate(
        self,
        candidate: Candidate,
        view: View = View.RECONSTRUCTED,
        *,
        with_distances: bool = False,
        prune_below: float | None = None,
        validated: Validated = None,
        pieces: int = 1,
    ) -> Step:
        """Gives an Evaluation. Below `prune_below` on the first shards, the others are skipped.

        `with_distances` also makes the figures of the whole set exact, and gives them intervals. `pieces` is
        the number of tasks over which the method's work on each shard is spread; no result depends on it.
        """
        probes, hopeless, results, matched = self.probes, None, list[Step](), list[Step]()
        method, limits, report, stopped = candidate.method, candidate.limits, None, None
        if isinstance(method, TrainedMethod) and view is View.RECONSTRUCTED:
            trained = self.fitting.trained(method, probes.splits[0], limits)
            report, stopped = Step(training.report, trained), Step(training.is_stopped, trained, local=True)
        for split in probes.splits:
            prior, enrolled = self.fitting.prior(method, split, limits), self.enrolled(candidate, split)
            is_spread = pieces > 1 and prune_below is None and not limits
            estimates = (
                self._spread(method, prior, split, pieces)
                if is_spread
                else [self._reconstruct(method, prior, shard) for shard in split.shards]
            )
            for shard, estimate in zip(split.shards, estimates, strict=True):
                if (prune_below is not None or limits) and len(results) == probes.early:
                    hopeless = Step(evaluation.is_hopeless, prune_below or 0, [*results], stopped, local=True)
                made = estimate if view is View.RECONSTRUCTED else None
                answered = self.answered(candidate, enrolled, shard, made, view)
                values, shown = self.measured(answered, split, view), probes.shown[: 0 if results else None]
                arguments = answered, values, made, shown, with_distances
                results.append(Step(measuring.shard_result, *arguments, unless=hopeless))
            for shard in split.impostor_shards:
                made = (
                    self._reconstruct(candidate.method, prior, shard) if view is View.RECONSTRUCTED else None
                )
                matched.append(self._matched(candidate, enrolled, shard, made, view))
        impostors = [Step(measuring.impostor_result, one, with_distances, unless=hopeless) for one in matched]
        rows = self._reference_rows() if view is View.RECONSTRUCTED else None
        pooling = self._set_metrics, self.problem.config.protocol.far, validated
        shards = probes.probe_ids, rows, report, probes.early, results, impostors
        return Step(evaluation.join_shards, self._descriptions, *pooling, *shards)

    def seen(self, shard: Shard) -> Step:
        """Gives the camera's `frames` and their `motion`."""
        return self._capture(shard.arrays)

    def prior(self, method: Method, split: ShardedSplit) -> Step:
        return self.fitting.prior(method, split)

    def reconstructed(self, method: Method, split: ShardedSplit, shard: Shard) -> Step:
        """Gives an Estimate."""
        return self._reconstruct(method, self.prior(method, split), shard)

    def enrolled(self, candidate: Candidate, split: ShardedSplit) -> Step:
        """Gives all that the recogniser's `distances` needs."""
        recognizer, keep = candidate.recognizer, self._keep_fits
        if recognizer.films_gallery:
            arguments = recognizer.at("enrol"), self._camera, split.gallery
            step = Step(recognizing.enrol_through, *arguments, keep=keep, stage="enrol")
        else:
            step = self._enrol(candidate, split)
        if isinstance(recognizer, EmbeddingRecognizer) and recognizer.adapt:
            step = self._adapted(candidate, recognizer, split, step)
        if type(recognizer).refine is Recognizer.refine:
            return step
        return Step(recognizing.refine, recognizer.at("refine"), step, keep=keep, stage="enrol")

    def _enrol(self, candidate: Candidate, split: ShardedSplit) -> Step:
        recognizer, labels = candidate.recognizer, split.gallery
        if recognizer.train_on == "high_res":
            gallery = [Step(recognizing.as_stored, split.gallery, local=True)]
        else:
            shards, prior = (
                split.gallery_shards,
                self.fitting.prior(candidate.method, split, candidate.limits),
            )
            labels = SharedArrays(labels=np.concatenate([shard.labels for shard in shards]))
            gallery = [
                self._as_filmed(recognizer, shard)
                if recognizer.train_on == "camera"
                else self._reconstruct(candidate.method, prior, shard, is_gallery=True)
                for shard in shards
            ]
        keep, durable = self._keep_fits, recognizer.train_on == "high_res"
        return Step(
            recognizing.enrol,
            recognizer.at("enrol"),
            gallery,
            labels,
            keep=keep,
            durable=durable,
            stage="enrol",
        )

    def _adapted(
        self, candidate: Candidate, recognizer: EmbeddingRecognizer, split: ShardedSplit, enrolled: Step
    ) -> Step:
        part, prior = self.fitting.unseen(candidate.method, split, candidate.limits, recognizer.adapt_faces)
        early, keep = recognizer.at("enrol"), MOST_SETTINGS * len(part.shards)
        sharp = [Step(recognizing.as_stored, shard.arrays, local=True) for shard in part.shards]
        made = [self._reconstruct(candidate.method, prior, shard, is_gallery=True) for shard in part.shards]
        features = (
            [Step(recognizing.embed, early, one, keep=keep, durable=True, stage="enrol") for one in shown]
            for shown in (sharp, made)
        )
        arguments = recognizer.at("refine"), enrolled, *features
        return Step(recognizing.adapt, *arguments, keep=self._keep_fits, stage="enrol")

    def answered(
        self, candidate: Candidate, enrolled: Step, shard: Shard, made: Step | None, view: View
    ) -> Step:
        """Gives the Probes that metrics take."""
        distances = self._matched(candidate, enrolled, shard, made, view)
        truth = self._truth(shard.arrays) if made else None
        return Step(measuring.answered, distances, shard.labels, made, truth, local=True, stage="measure")

    def _matched(
        self, candidate: Candidate, enrolled: Step, shard: Shard, made: Step | None, view: View
    ) -> Step:
        recognizer, shown = candidate.recognizer, made
        if view is View.SHARP:
            shown = Step(recognizing.as_stored, shard.arrays, local=True)
        elif recognizer.train_on == "camera":
            shown = self._as_filmed(recognizer, shard)
        people = len(self.problem.people)
        return Step(recognizing.match, recognizer, enrolled, shown, people, local=True, stage="recognize")

    def measured(self, answered: Step, split: ShardedSplit, view: View) -> Step:
        """Gives each metric's values."""
        fitted = self._fitted_metrics(split, self.problem.has_truth and view is View.RECONSTRUCTED)
        return Step(measuring.measure, self._probe_metrics, fitted, answered, local=True, stage="measure")

    def _reconstruct(self, method: Method, prior: Step, shard: Shard, *, is_gallery: bool = False) -> Step:
        if is_gallery:
            return self._made(method, prior, shard, ("enrol", "enrol"), local=False)
        return self._made(method, prior, shard, ("prepare", "reconstruct"), local=True)

    def _made(
        self,
        method: Method,
        prior: Step,
        shard: Shard,
        stages: tuple[str | None, ...],
        *,
        local: bool,
        unless: Step | None = None,
    ) -> Step:
        """`stages` get the time of `prepare` and of `reconstruct`."""
        prepared = seen = self.seen(shard)
        if type(method).prepare is not Method.prepare:
            arguments = method.at("prepare"), prior, seen, self._camera
            keep = 0 if unless else self._keep_shards * self._most_pieces
            prepared = Step(reconstructing.prepare, *arguments, keep=keep, local=not keep, stage=stages[0])
        made = method, prior, prepared, seen, self._camera
        return Step(reconstructing.reconstruct, *made, local=local, stage=stages[1], unless=unless)

    def _spread(self, method: Method, prior: Step, split: ShardedSplit, count: int) -> list[Step]:
        """Each shard's Estimate from `count` tasks; from one, if two people show that it changes a bit."""
        self._most_pieces = max(self._most_pieces, count + 1)
        together, *apart = (self._made(method, prior, some, (None, None), local=False) for some in split.pair)
        is_exact, stages = Step(reconstructing.is_same_apart, together, apart), ("prepare", "reconstruct")
        return [
            Step(
                reconstructing.joined,
                [
                    self._made(method, prior, piece, stages, local=False)
                    for piece in split.pieces(place, count)
                ],
                self._made(method, prior, shard, stages, local=True, unless=is_exact),
                local=True,
            )
            for place, shard in enumerate(split.shards)
        ]

    def _as_filmed(self, recognizer: Recognizer, shard: Shard) -> Step:
        return Step(
            recognizing.as_filmed, self.seen(shard), self._camera, recognizer.takes_frames, local=True
        )

    def _new_capture(self, shard: SharedArrays) -> Step:
        return Step(filming.capture, shard, self._simulated, self.problem.degradation, keep=FOREVER)

    def _new_truth(self, shard: SharedArrays) -> Step:
        return Step(filming.true_faces, shard, keep=FOREVER)

    def _new_fitted_metrics(self, split: ShardedSplit, has_pictures: bool) -> list[Step | dict]:
        return [
            Step(measuring.fit_metric, metric.at("fit"), split.training, keep=FOREVER, durable=True)
            if type(metric).fit is not Metric.fit and (has_pictures or not metric.needs_truth)
            else {}
            for metric in self._probe_metrics
        ]

    def _new_rows(self) -> Step:
        shard = self.probes.shards[0]
        arguments = self.seen(shard), self._truth(shard.arrays), self.probes.shown, self._camera
        return Step(evaluation.reference_rows, *arguments, keep=FOREVER)
