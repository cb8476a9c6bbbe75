"""Section V of Gunturk et al.: Figs. 3 to 7 and the recognition problem."""

import math
from typing import Any, ClassVar

import numpy as np

from study.config.schema import Config
from study.evaluation.stages.measuring import fit_metric
from study.execution.executor import Executor
from study.execution.steps import Step
from study.metrics.feature_error import FeatureError
from study.papers import plots
from study.papers.bench import HIGH_RESOLUTION, Bench, Curve, Point, vary
from study.papers.claims import VERDICTS, Claim, advantage, beats, exceeds
from study.papers.plots import BILINEAR, GUNTURK, POCS, POSTERIOR, TUNED_POCS, Files
from study.tables import as_csv

DIMENSIONS = (10, 20, 30, 40, 50, 60, 80, 100)
NOISE_VARIANCES = (0, 25, 100, 200, 400, 600, 900)
MOTION_ERRORS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2)
SEQUENCES = 50
SIMILAR = 1.5
"""The largest ratio of two errors that counts as similar."""
PUBLISHED = {BILINEAR: 0.44, GUNTURK: 0.74, HIGH_RESOLUTION: 0.79}
GAP_CLOSED = (PUBLISHED[GUNTURK] - PUBLISHED[BILINEAR]) / (PUBLISHED[HIGH_RESOLUTION] - PUBLISHED[BILINEAR])
ERROR = "feature_error"

_RIVALS: dict[str, dict[str, Any]] = {
    BILINEAR: {"name": "bilinear"},
    POCS: {"name": "pocs", "relaxation": 1},
    TUNED_POCS: {"name": "pocs"},
    POSTERIOR: {"name": "posterior"},
}


class GunturkPaper:
    """The figures use simulated sequences and face spaces learned from other people, as the paper's do."""

    settings: ClassVar[dict[str, Any]] = {
        "data": {"size": [40, 40]},
        "protocol": {"gallery": 1},
        "camera": {"scale": 4, "psf_sigma": 1, "psf_size": 5, "frames": 16, "jitter": 2, "motion": "blocks"},
        "method": {"name": "gunturk"},
        "recognizer": {"name": "eigenfaces"},
    }

    def __init__(self, config: Config, bench: Bench) -> None:
        self._bench = bench
        enrolled = math.ceil(len(bench.sets.main.people) / 2)
        probes = config.protocol.probes or math.ceil(SEQUENCES / enrolled)
        simulated = vary(
            config, protocol={"prior": "strangers", "probes": probes}, camera={"motion": "known"}
        )
        problem, _ = bench.problem(simulated, stills=True)
        own = problem.checked(simulated)
        most = own.method.ceilings(problem.setting)["dimension"]
        self._usual, self._large = own.config.method["dimension"], min(60, most)

        def add(figure: str, x: float, dimension: int, curves: list[str], **camera: float) -> None:
            varied = vary(simulated, protocol={"feature_dimension": dimension}, camera=camera)
            for curve in curves:
                method = _RIVALS.get(curve, {"dimension": dimension})
                bench.add(figure, curve, x, vary(varied, method=method), stills=True)

        add("fig3", self._large, self._large, [BILINEAR, POCS, GUNTURK])
        for dimension in sorted(
            {min(d, most) for d in DIMENSIONS} | {min(DIMENSIONS[0], math.ceil(most / 2))}
        ):
            add("fig5", dimension, dimension, [BILINEAR, POCS, GUNTURK, POSTERIOR])
        everything = [BILINEAR, POCS, TUNED_POCS, GUNTURK, POSTERIOR]
        for variance in NOISE_VARIANCES:
            add("fig6", variance, self._usual, everything, noise=math.sqrt(variance))
        for error in MOTION_ERRORS:
            add("fig7", error, self._usual, everything, motion_error=error)
        self._add_recognition(config)

    def _add_recognition(self, config: Config) -> None:
        problem, _ = self._bench.problem(config)
        if config.recognizer.get("dimension") is None:
            most = problem.checked(config).recognizer.ceilings(problem.setting)["dimension"]
            config = vary(config, recognizer={"dimension": min(40, most)})
        for curve in PUBLISHED:
            frames = config.camera.frames if curve == GUNTURK else 1
            self._bench.add("recognition", curve, frames, vary(config, method=_RIVALS.get(curve, {})))

    def figures(self, executor: Executor) -> Files:
        curves, usual = self._bench.curves, f"face space of {self._usual}"
        noise, motion = (
            "Noise variance (grey levels²)",
            "Motion error, standard deviation (high-resolution pixels)",
        )
        recognition = (
            {"input": curve, "published_rate": PUBLISHED[curve]} | point.evaluation.score()
            for curve, (point,) in curves("recognition").items()
        )
        return (
            plots.probe_chart(
                "fig3", f"Error of each sequence, face space of {self._large}", ERROR, curves("fig3")
            )
            | plots.face_grid("fig4", self._examples(executor))
            | plots.curve_chart(
                "fig5", "Effect of the feature length", "Face-space dimension", ERROR, curves("fig5")
            )
            | plots.curve_chart("fig6", f"Effect of noise, {usual}", noise, ERROR, curves("fig6"))
            | plots.curve_chart("fig7", f"Effect of motion error, {usual}", motion, ERROR, curves("fig7"))
            | {"recognition.csv": as_csv(recognition).encode()}
        )

    def _examples(self, executor: Executor) -> dict[str, np.ndarray]:
        (one,), (pocs,), (own,) = self._bench.curves("fig3").values()
        samples = own.examples(3)
        (space,) = executor.compute(
            [Step(fit_metric, FeatureError(dimension=self._large), own.problem.test.splits[0].training)]
        )
        pixels = pocs.rebuilt(samples, executor)
        projected = pixels.reshape(len(samples), -1) @ space["axes"].T @ space["axes"]
        return {
            "Original": own.truth(samples),
            "Nearest": one.rebuilt(samples, executor, "nearest"),
            "Bilinear": one.rebuilt(samples, executor),
            "POCS": pixels,
            "Projected POCS": projected.reshape(pixels.shape),
            "Face space": own.rebuilt(samples, executor),
        }

    def claims(self) -> list[Claim]:
        (one,), (pocs,), (own,) = self._bench.curves("fig3").values()
        length, noise, motion = map(self._bench.curves, ("fig5", "fig6", "fig7"))
        (low,), (rebuilt,), (sharp,) = self._bench.curves("recognition").values()
        with_noise, with_motion = (
            "As noise grows, face space overtakes",
            "As motion error grows, face space overtakes",
        )
        return [
            beats("Fig. 3", "Face space beats one frame", own, one, ERROR),
            _similar(own, pocs),
            beats(
                "Fig. 5",
                "At a low dimension POCS beats face space",
                length[POCS][0],
                length[GUNTURK][0],
                ERROR,
            ),
            _approaches(length[GUNTURK], length[POCS]),
            beats("Fig. 6", "Without noise POCS beats face space", noise[POCS][0], noise[GUNTURK][0], ERROR),
            _overtakes("Fig. 6", f"{with_noise} POCS", noise[GUNTURK], noise[POCS], "variance"),
            _overtakes(
                "Our extension",
                f"{with_noise} relaxed POCS too",
                noise[GUNTURK],
                noise[TUNED_POCS],
                "variance",
            ),
            _overtakes("Fig. 7", f"{with_motion} POCS", motion[GUNTURK], motion[POCS], "σ"),
            _overtakes(
                "Our extension", f"{with_motion} relaxed POCS too", motion[GUNTURK], motion[TUNED_POCS], "σ"
            ),
            beats(
                "Fig. 7",
                f"Face space overtakes POCS at once (here: at σ {MOTION_ERRORS[1]})",
                motion[GUNTURK][1],
                motion[POCS][1],
                ERROR,
            ),
            _overtakes(
                "Fig. 7",
                "As motion error grows, even one frame overtakes POCS",
                motion[BILINEAR],
                motion[POCS],
                "σ",
            ),
            beats("Section V-H", "High resolution beats one frame, 79% against 44%", sharp, low, "rate"),
            beats("Section V-H", "Face space beats one frame, 74% against 44%", rebuilt, low, "rate"),
            _closes_gap(low, rebuilt, sharp),
        ]


def _similar(own: Point, pocs: Point) -> Claim:
    within = exceeds(SIMILAR * pocs.values(ERROR), own.values(ERROR), own)
    measured = f"error {own.mean(ERROR):.3f} against {pocs.mean(ERROR):.3f}"
    claim = f"Face space does about as well as POCS (here: at most {SIMILAR} times its error)"
    return Claim("Fig. 3", claim, measured, VERDICTS[within.verdict])


def _approaches(own: Curve, pocs: Curve) -> Claim:
    first, last = (own[end].values(ERROR) - pocs[end].values(ERROR) for end in (0, -1))
    measured = f"behind by {first.mean():.3f} at {own[0].x:g} and by {last.mean():.3f} at {own[-1].x:g}"
    verdict = VERDICTS[exceeds(first, last, own[0]).verdict]
    return Claim("Fig. 5", "Face space approaches POCS as the dimension grows", measured, verdict)


def _overtakes(source: str, claim: str, own: Curve, other: Curve, axis: str) -> Claim:
    """Judged at the far end; says from where on `own` is clearly ahead."""
    verdicts = [advantage(ours, theirs, ERROR).verdict for ours, theirs in zip(own, other, strict=True)]
    since = next((point for place, point in enumerate(own) if set(verdicts[place:]) == {"better"}), None)
    measured = f"error {own[-1].mean(ERROR):.3f} against {other[-1].mean(ERROR):.3f} at {axis} {own[-1].x:g}"
    return Claim(
        source, claim, measured + (f"; ahead from {since.x:g}" if since else ""), VERDICTS[verdicts[-1]]
    )


def _closes_gap(low: Point, rebuilt: Point, sharp: Point) -> Claim:
    claim = f"Face space closes {GAP_CLOSED:.0%} of the gap to high resolution"
    if advantage(sharp, low, "rate").verdict != "better":
        return Claim("Section V-H", claim, "there is no clear gap to close", "unclear")
    share = (rebuilt.mean("rate") - low.mean("rate")) / (sharp.mean("rate") - low.mean("rate"))
    needed = (1 - GAP_CLOSED) * low.values("rate") + GAP_CLOSED * sharp.values("rate")
    return Claim(
        "Section V-H", claim, f"{share:.0%}", VERDICTS[exceeds(rebuilt.values("rate"), needed, low).verdict]
    )
