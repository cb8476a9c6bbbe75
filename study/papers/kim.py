"""Section IV of Kim et al.: Figs. 1 to 3."""

from typing import Any, ClassVar

from study.config.schema import Config
from study.execution.executor import Executor
from study.metrics.description import PICTURE_QUALITY
from study.papers import plots
from study.papers.bench import HIGH_RESOLUTION, Bench, Point, vary
from study.papers.claims import Claim, beats
from study.papers.plots import BICUBIC, KIM, Files

DIMENSIONS = (10, 20, 30, 40, 60, 80, 100, 125, 150, 200, 250, 300)
RECOGNIZERS = {"fig2": "eigenfaces", "fig3": "fisherfaces"}


class KimPaper:
    """The claims are judged at the recogniser's own `dimension`, which is on every curve."""

    settings: ClassVar[dict[str, Any]] = {
        "data": {"size": [64, 64]},
        "camera": {"scale": 4, "psf_sigma": 1.5},
        "method": {"name": "kim"},
        "recognizer": {"name": "eigenfaces"},
    }

    def __init__(self, config: Config, bench: Bench) -> None:
        self._bench = bench
        problem, _ = bench.problem(config)
        own = problem.checked(config)
        most = own.recognizer.ceilings(problem.setting)["dimension"]
        self._usual = own.config.recognizer["dimension"]
        for figure, name in RECOGNIZERS.items():
            for dimension in sorted({min(d, most) for d in DIMENSIONS} | {self._usual}):
                varied = vary(config, recognizer=config.recognizer | {"name": name, "dimension": dimension})
                bench.add(figure, HIGH_RESOLUTION, dimension, varied)
                bench.add(figure, KIM, dimension, varied)
                bench.add(figure, BICUBIC, dimension, vary(varied, method={"name": "bicubic"}))

    def _judged(self, figure: str) -> list[Point]:
        return [point for point in self._bench.points if (point.figure, point.x) == (figure, self._usual)]

    def figures(self, executor: Executor) -> Files:
        _, own, bicubic = self._judged("fig2")
        samples = own.examples(4)
        columns = {
            "Input": bicubic.rebuilt(samples, executor, "nearest"),
            BICUBIC: bicubic.rebuilt(samples, executor),
            KIM: own.rebuilt(samples, executor),
            "Original": own.truth(samples),
        }
        files = plots.face_grid("fig1", columns)
        for figure, name in RECOGNIZERS.items():
            files |= plots.curve_chart(
                figure, name.title(), "Principal components", "rate", self._bench.curves(figure)
            )
        return files

    def claims(self) -> list[Claim]:
        _, own, bicubic = self._judged("fig2")
        claims = [
            beats("Fig. 1", "The method restores faces better than bicubic", own, bicubic, PICTURE_QUALITY)
        ]
        for figure, gap, gain in (("fig2", 6, 3), ("fig3", 25, 13)):
            sharp, own, bicubic = self._judged(figure)
            source, using = f"Fig. {figure[-1]}", f"With {RECOGNIZERS[figure]} ({self._usual} components)"
            claims += [
                beats(
                    source,
                    f"{using} high resolution beats bicubic, by about {gap} points",
                    sharp,
                    bicubic,
                    "rate",
                ),
                beats(
                    source, f"{using} the method beats bicubic, by about {gain} points", own, bicubic, "rate"
                ),
            ]
        return claims
