"""What a study found, in sentences."""

from collections.abc import Sequence
from typing import Any

from dashboards.searched import axes_of, component, edge_of, ends, has_truth
from dashboards.tables import Row, percent, plain
from study.search.store import StudyRecord

CONTENDERS = {
    "method": "winner",
    "defaults": "defaults",
    "start": "trial 0",
    "bicubic": "bicubic",
    "low_res": "low resolution",
    "high_res": "high resolution",
}
_RELATIONS = {"better": "beats", "worse": "loses to", "no clear difference": "is not clearly different from"}


def listed(words: Sequence[str], joint: str = "and") -> str:
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))


def counted(count: int, one: str, several: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def with_interval(score: Row) -> str:
    return "{}% (95% interval {} to {})".format(
        *(percent(score[k]) for k in ("rate", "rate_low", "rate_high"))
    )


def standing(verdicts: dict[str, str]) -> str:
    """How something fares against others, given the verdict on each: `beats a and b, and loses to c`."""
    clauses = []
    for verdict, relation in _RELATIONS.items():
        if names := [name for name, given in verdicts.items() if given == verdict]:
            clauses.append(f"{relation} {listed(names, 'or' if 'not' in relation else 'and')}")
    return ", and ".join(clauses) if len(clauses) < 3 else "{}; {}; and {}".format(*clauses)


def answer(record: StudyRecord) -> str:
    if not (best := record.best):
        if not record.trials:
            return "No trial has finished yet."
        return f"There is no winner: of {counted(len(record.trials), 'trial')}, none is complete."
    who = f"Trial {best.number}, {component(record, best)} with {component(record, best, 'recognizer')},"
    if not record.result:
        return (
            f"{who} leads with {with_interval(best.metrics)} on validation; "
            "the study is unfinished, so nothing has been scored on test."
        )
    names = CONTENDERS | {"defaults": "its defaults"}
    verdicts = {names[name]: found["verdict"] for name, found in record.result["comparisons"].items()}
    rate = with_interval(record.result["scores"]["method"])
    return f"{who} wins and recognises {rate} of the test probes: it {standing(verdicts)}."


def edge_warnings(record: StudyRecord) -> list[str]:
    warnings = []
    for axis in axes_of(record):
        if record.best and axis.applies(record.best.params):
            value = record.best.params[axis.key]
            if edge := edge_of(axis, value):
                span = f"{min(ends(axis)):g} to {max(ends(axis)):g}"
                warnings.append(
                    f"{axis.name} = {plain(value)} is at the {edge} edge of its range, {span}. "
                    "If the parameter can go further, a wider range may do better."
                )
    return warnings


def setting(record: StudyRecord) -> dict[str, str]:
    """What was fixed for the study, by heading."""
    data, camera, protocol, search = (record.config[key] for key in ("data", "camera", "protocol", "search"))
    paths = data.get("path") or "the embedded ORL faces"
    size = f", at {data['size'][0]}×{data['size'][1]}" if data.get("size") else ""
    lens = f"scale {camera['scale']}, blur σ {camera['psf_sigma']:g}, noise {camera['noise']:g}"
    states = ", ".join(f"{count:,} {state}" for state, count in record.counts.items() if count)
    facts = {
        "Faces": (", ".join(paths) if isinstance(paths, list) else paths) + size,
        "Camera": f"{lens}, {counted(camera['frames'], 'frame')}"
        + ("" if has_truth(record) else "; the probes are recorded, so there is no truth to measure against"),
        "Prior": f"trained on {'the gallery' if protocol['prior'] == 'gallery' else 'strangers'}",
        "Trials": f"{states or 'none'} of {search['trials']:,} planned; {search['sampler']} sampler, "
        f"seed {record.config['seed']}",
    }
    return facts | ({"Test": _tested(record.result)} if record.result else {})


def _tested(result: dict[str, Any]) -> str:
    repeats = result["probes"]["repeat"]
    splits = f", in each of {max(repeats) + 1} splits" if max(repeats) else ""
    people = counted(len(result["people"]), "person", "people")
    return f"{counted(repeats.count(0), 'probe')} of {people}{splits}"
