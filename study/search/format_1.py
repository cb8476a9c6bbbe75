"""Reading what a study of format 1 stored, in today's terms. The store itself is left as it is."""

import re
from dataclasses import asdict
from typing import Any

import numpy as np

from study.config.catalog import built_in_parts
from study.evaluation.contenders import RIVALS
from study.evaluation.controls import controls
from study.evaluation.scorecard import OWN
from study.evaluation.statistics import compare, interval

_METRICS = ("rate", "rank5", "margin", "psnr", "ssim", "feature_error")
_WITHOUT_PRIOR = ("nearest", "bilinear", "bicubic", "pocs", "tv", "btv")


def _descriptions() -> list[Any]:
    return [built_in_parts("metrics")[name].describe() for name in _METRICS]


def definition(old: dict[str, Any]) -> dict[str, Any]:
    provenance = {"code": "unrecorded", "versions": {"fsr": "0.1.0"}, "sources": {}, "files": {}}
    kept = {key: old[key] for key in ("config", "checksum", "split")}
    return kept | {"metrics": list(map(asdict, _descriptions())), "provenance": provenance}


def timeout(reason: str) -> float:
    """The limit that a trial ran past, which format 1 gave in its reason only, and not for a crash."""
    return float(found[1]) if (found := re.search(r"search\.timeout \((\S+) s\)", reason)) else 0


def scorecard(old: dict[str, Any]) -> dict[str, Any]:
    """Its intervals were too narrow, so they and the verdicts are worked out again from the probes' ranks."""
    metrics, probes = _descriptions(), old["probes"]
    rate, people, images = metrics[0], np.array(probes["person"]), np.array(probes["source"])
    is_contest = any(key.endswith(".name") for key in old["config"]["search"]["space"])
    hits = {name: np.equal(ranks, 1) for name, ranks in old["ranks"].items()}
    named = {
        OWN: ("winner", ""),
        **RIVALS,
        **{name: (one.label, one.meaning) for name, one in controls().items()},
    }
    intervals = {name: interval(rate, own, people, images) for name, own in hits.items()}
    return {key: value for key, value in old.items() if key != "comparisons"} | {
        "metrics": list(map(asdict, metrics)),
        "contenders": {
            name: {"label": named[name][0], "meaning": named[name][1]} for name in named if name in hits
        },
        "scores": old["scores"]
        | {
            name: old["scores"][name] | {"rate_low": low, "rate_high": high}
            for name, (low, high) in intervals.items()
        },
        "differences": {
            name: {rate.name: asdict(compare(rate, hits[OWN], other, people, images))}
            for name, other in hits.items()
            if name != OWN
        },
        "untuned": "start" if "start" in hits and not is_contest else "defaults",
        "learns_prior": old["config"]["method"]["name"] not in _WITHOUT_PRIOR,
    }
