"""What any scored candidate shows, in sentences."""

from collections.abc import Iterator
from typing import Any

from study.evaluation.scorecard import OWN, Scorecard
from study.evaluation.statistics import FEWEST_PEOPLE
from study.metrics.description import PICTURE_QUALITY
from study.results.finding import Finding
from study.results.phrases import counted, standing, with_interval
from study.results.verification import verification_findings

PRIORS = {
    "gallery": "the gallery",
    "strangers": "strangers",
    "others": "the people left out",
    "data.prior": "the set in data.prior",
}
BASELINE = "bicubic"


def run_findings(card: Scorecard) -> list[Finding]:
    who = pipeline_of(card)
    answer = f"{who} recognises {with_interval(card.score)} of the probes{against_others(card)}."
    return [
        Finding("answer", answer),
        *caveats(card, "probe"),
        *worse_pictures(card),
        *verification_findings(card),
    ]


def pipeline_of(card: Scorecard) -> str:
    """What took part in recognition."""
    method, recognizer = (card.config[section]["name"] for section in ("method", "recognizer"))
    return f"{method} with {recognizer}" if card.uses_method else f"{recognizer} on the camera's own frames"


def against_others(card: Scorecard) -> str:
    labels = {name: "its defaults" if name == "defaults" else card.label(name) for name in card.comparisons}
    verdicts = {labels[name]: found["verdict"] for name, found in card.comparisons.items()}
    return f": it {standing(verdicts)}" if verdicts else ""


def caveats(card: Scorecard, probe: str) -> Iterator[Finding]:
    """What was scored, and what a reader must know to judge it. `probe` is what to call one."""
    first = [person for person, n in zip(card.probes["person"], card.probes["repeat"], strict=True) if not n]
    probed, enrolled = len(set(first)), len(card.people)
    scope = f"{counted(len(first), probe)} of {counted(probed, 'person', 'people')}"
    scope += f", among {enrolled:,} enrolled" if probed < enrolled else ""
    scope += f", in each of {card.repeats} splits" if card.repeats > 1 else ""
    yield Finding("scope", f"{scope}; prior from {PRIORS[card.prior]}.")
    if not card.uses_method:
        method = card.config["method"]["name"]
        yield Finding(
            "method", f"Recognition is from the camera's own frames: {method} only makes the pictures."
        )
    if (people := len(set(card.probes["person"]))) < FEWEST_PEOPLE:
        text = (
            f"With only {counted(people, 'person', 'people')} no verdict is possible, however large a lead is"
        )
        yield Finding("people", f"{text}: it takes at least {FEWEST_PEOPLE} people to reach p < 0.05.", True)
    yield from (Finding("leak", text, True) for text in card.warnings)
    if card.prior == "gallery" and card.learns_prior:
        yield _borrowed(card)


def picture_gain(card: Scorecard) -> float | None:
    own, plain = (card.scores[name].get(PICTURE_QUALITY) for name in (OWN, BASELINE))
    return None if own is None or plain is None else own - plain


def _borrowed(card: Scorecard) -> Finding:
    gain = picture_gain(card) or 0
    what = f"The gain of {gain:.1f} dB over bicubic" if gain >= 0.05 else "Any gain over bicubic"
    return Finding(
        "prior",
        f"{what} borrows from the same people's gallery images, on which the prior was trained. "
        "For people whom it has never seen, set protocol.prior=strangers.",
    )


def worse_pictures(card: Scorecard, sequel: str = "") -> Iterator[Finding]:
    if (picture_gain(card) or 0) <= -0.05:
        own, plain = (card.scores[name][PICTURE_QUALITY] for name in (OWN, BASELINE))
        text = f"Its pictures are worse than bicubic's: PSNR {own:.1f} against {plain:.1f} dB."
        yield Finding("pictures", f"{text} {sequel}".strip(), True)


def tuned_warning(study: str, *, on_these_faces: bool) -> str:
    """For a single run of settings that a sweep chose."""
    opening = "This rate" if on_these_faces else "If these are the faces that it ran on, this rate"
    return (
        f"The study {study} chose these settings. {opening} includes the validation probes that chose them, "
        "and is flattered: quote the study's test rate."
    )


def sheet_caption(config: dict[str, Any]) -> str:
    """Probes from a real camera have no sharp original to show."""
    rows = "From the top: what the camera gave, bicubic interpolation, the reconstruction"
    return rows + ("." if config["data"].get("probes") else ", the truth.")
