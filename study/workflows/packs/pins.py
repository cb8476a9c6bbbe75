"""The exact packages that a study was computed with, as pip takes them."""

import tomllib
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import study
from study.versions import versions
from study.workflows.packs.archive import Pins

OWN = "fsr"
"""It is on no index, where its name may be a stranger's, so it is never pinned."""


def pins_of(recorded: dict[str, str]) -> tuple[Pins, list[str]]:
    """The recorded versions, and all else that those packages and fsr need as it is installed now.

    The notes name the packages that have changed since.
    """
    then = {str(canonicalize_name(name)): version for name, version in recorded.items()}
    python, own = (then.pop(name, versions()[name]) for name in ("python", OWN))
    installed = _with_dependencies([*_own_needs(), *then])
    installed.pop(OWN, None)
    now = {name: found.version for name, found in installed.items()}
    wanted = {name: version.partition("+")[0] for name, version in sorted((now | then).items())}
    unpublished = {name: wanted.pop(name) for name, found in installed.items() if _is_unpublished(found)}
    notes = [
        f"{name} is pinned at {version}, as in the study, but what it needs as for today's {now[name]}."
        for name, version in then.items()
        if now.get(name, version) != version
    ]
    notes += [f"{name} was not installed from an index: hand it over yourself." for name in unpublished]
    return Pins(python=python, fsr=own, packages=wanted, unpublished=unpublished), notes


def requirements(pins: Pins) -> str:
    lines = [
        f"# For Python {pins.python}. The study ran on fsr {pins.fsr}, which is on no index: after these,",
        "# install it from its source with `pip install --no-deps FOLDER`.",
        *(
            f"# {name} {version} is needed too, from its author."
            for name, version in pins.unpublished.items()
        ),
        *(f"{name}=={version}" for name, version in pins.packages.items() if name != OWN),
    ]
    return "\n".join(lines) + "\n"


def _own_needs() -> list[str]:
    """A checkout may need more than it did when it was installed."""
    checkout = Path(study.__file__).parents[1] / "pyproject.toml"
    project = tomllib.loads(checkout.read_text("utf-8")).get("project", {}) if checkout.exists() else {}
    return project["dependencies"] if project.get("name") == OWN else [OWN]


def _with_dependencies(needs: list[str]) -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    waiting, seen = _applying(needs, ""), set()
    while waiting:
        name, extra = wanted = waiting.pop()
        if wanted not in seen and (package := next(iter(metadata.distributions(name=name)), None)):
            seen.add(wanted)
            found[name] = package
            waiting += _applying(package.requires or [], extra)
    return found


def _applying(needs: list[str], extra: str) -> list[tuple[str, str]]:
    """The packages that are needed on this platform, each plain and with each extra that is asked of it."""
    return [
        (canonicalize_name(need.name), one)
        for need in map(Requirement, needs)
        if not need.marker or need.marker.evaluate({"extra": extra})
        for one in ("", *need.extras)
    ]


def _is_unpublished(package: metadata.Distribution) -> bool:
    """conda's packages also name the folder that they were built in."""
    is_condas = (package.read_text("INSTALLER") or "").strip() == "conda"
    return bool(package.read_text("direct_url.json")) and not is_condas
