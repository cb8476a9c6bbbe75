"""The exact packages that a study was computed with, as pip takes them."""

from importlib import metadata

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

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
    installed = _with_dependencies([OWN, *then])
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


def _with_dependencies(names: list[str]) -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    waiting, seen = [(name, "") for name in names], set()
    while waiting:
        name, extra = wanted = waiting.pop()
        if wanted in seen or not (package := next(iter(metadata.distributions(name=name)), None)):
            continue
        seen.add(wanted)
        found[name] = package
        for need in map(Requirement, package.requires or ()):
            if not need.marker or need.marker.evaluate({"extra": extra}):
                waiting += [(canonicalize_name(need.name), one) for one in ("", *need.extras)]
    return found


def _is_unpublished(package: metadata.Distribution) -> bool:
    """conda's packages also name the folder that they were built in."""
    is_condas = (package.read_text("INSTALLER") or "").strip() == "conda"
    return bool(package.read_text("direct_url.json")) and not is_condas
