"""From the shards' per-probe results to one configuration's scores and picture."""

from dataclasses import dataclass, replace

import numpy as np

from fsr_core.camera import Camera
from fsr_core.interpolation import resize
from study.components.base import Arrays
from study.evaluation.sheet import draw_sheet
from study.evaluation.stages import eight_bits
from study.evaluation.statistics import rate_interval

IMAGE_METRICS = ("psnr", "ssim", "feature_error")
Score = dict[str, float | None]


@dataclass(frozen=True)
class Outcome:
    score: Score
    """rate, rate_low, rate_high, rank5, margin, psnr, ssim and feature_error; None where meaningless."""
    probes: Arrays
    """rank, predicted, margin and the image metrics of each probe, in the order of `ProbeSet.samples`."""
    early_rate: float
    """The rate on the first shards, which pruning goes by."""
    pruned: bool
    seconds: dict[str, float]
    sheet: bytes | None

    @property
    def correct(self) -> np.ndarray:
        return self.probes["rank"] == 1


def _rate(shards: tuple[Arrays | None, ...]) -> float:
    return float(np.mean(np.concatenate([shard["rank"] for shard in shards if shard]) == 1))


def is_hopeless(threshold: float, *early: Arrays) -> bool:
    return _rate(early) < threshold


def references(seen: Arrays, truth: Arrays, shown: list[int], camera: Camera) -> Arrays:
    """The rows that stand around a reconstruction."""
    low = seen["frames"][shown, 0]
    rows = {"low resolution": low, "bicubic": resize(low, camera.shape)}
    rows |= {"truth": truth["faces"][shown]} if truth else {}
    return {label: eight_bits(images) for label, images in rows.items()}


def summarise(who: Arrays, rows: Arrays | None, early: int, *shards: Arrays | None) -> Outcome:
    done = [shard for shard in shards if shard]
    columns = [name for name in ("rank", "predicted", "margin", *IMAGE_METRICS) if name in done[0]]
    probes = {name: np.concatenate([shard[name] for shard in done]) for name in columns}
    correct = probes["rank"] == 1
    distinct = len(np.unique(who["samples"][: len(correct)]))
    low, high = rate_interval(correct, who["labels"][: len(correct)], distinct)
    score: Score = {"rate": _rate(shards), "rate_low": low, "rate_high": high}
    score["rank5"] = float(np.mean(probes["rank"] <= 5))
    for name in ("margin", *IMAGE_METRICS):
        score[name] = float(probes[name].mean(dtype=float)) if name in probes else None
    spent = np.sum([shard.get("seconds", np.zeros(3)) for shard in done], axis=0)
    seconds = dict(zip(("reconstruct", "recognize", "measure"), spent.tolist(), strict=True))
    sheet = None
    if rows:
        own = {"reconstruction": np.concatenate([shard["shown"] for shard in done])}
        order = ("low resolution", "bicubic", "reconstruction", "truth")
        sheet = draw_sheet({label: (rows | own)[label] for label in order if label in rows | own})
    return Outcome(score, probes, _rate(shards[:early]), len(done) < len(shards), seconds, sheet)


def rates_only(outcome: Outcome) -> Outcome:
    """For a control that reconstructs nothing."""
    probes = {name: values for name, values in outcome.probes.items() if name not in IMAGE_METRICS}
    return replace(outcome, score=outcome.score | dict.fromkeys(IMAGE_METRICS), probes=probes)
