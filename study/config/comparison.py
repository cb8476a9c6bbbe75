"""From one config to the studies of a comparison."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from study.components.snapshot import Snapshot
from study.config.camera import CameraOptions, listed_cameras
from study.config.catalog import build, built_in_parts, find, ready_parts
from study.config.design import Design
from study.config.messages import BadKey, validated
from study.config.parameter_name import ParameterName
from study.config.reading import Draft, Source, drafted
from study.config.schema import Config
from study.config.space import declared_domains, section_for

MAX_STUDIES = 10_000
KEY = "compare.methods"


def read_comparison(source: Source, overrides: Iterable[str] = ()) -> tuple[Design, list[Config]]:
    """The design, and a config for each of its `studies`."""
    with drafted(source, overrides) as draft:
        listed = list(listed_cameras(draft.tree.get("camera", {})).values())
        base = validated(Config, draft.tree | {"camera": listed[0]}).with_loader(draft.loader)
        build("method", section_for(base, "method", base.method["name"]), draft.loader)
        if base.search.budget:
            raise BadKey("search.budget", "time would favour the quick methods; give search.trials alone")
        cameras = [
            validated(CameraOptions, one, "camera").model_dump(mode="json", exclude_none=True)
            for one in listed
        ]
        cameras = [camera for place, camera in enumerate(cameras) if camera not in cameras[:place]]
        methods, seeds = _methods(base), base.compare.seeds
        seeds = tuple(range(base.seed, base.seed + seeds)) if isinstance(seeds, int) else seeds
        design = Design(base.name, list(methods), cameras, list(dict.fromkeys(seeds)))
        if (count := len(design.studies)) > MAX_STUDIES:
            raise BadKey("compare", f"this would be {count:,} studies, and the limit is {MAX_STUDIES:,}")
        _check_space(base, [method["name"] for method in methods.values()])
        files: dict[Path, Snapshot] = {}
        drafts = {label: _draft_for(draft, base, method, files) for label, method in methods.items()}
        return design, [
            drafts[method].checked(
                {"name": design.study_name(method, camera, seed), "camera": camera, "seed": seed}
            )
            for method, camera, seed in design.studies
        ]


def _methods(base: Config) -> dict[str, dict[str, Any]]:
    """Each method's section as `compare.methods` gives it, by its label."""
    listed: Any = base.compare.methods
    if listed is None and "method.name" in base.search.space:
        listed = [{"name": name} for name in base.contestants("method")]
    elif listed in (None, "all"):
        listed = [{"name": name} for name in dict.fromkeys([*ready_parts("method"), base.method["name"]])]
    methods: dict[str, dict[str, Any]] = {}
    for entry in listed:
        try:
            find("method", entry["name"], base.loader)
        except BadKey as error:
            raise BadKey(KEY, str(error).partition(": ")[2]) from None
        label = str(entry.get("label", entry["name"]))
        section = {key: value for key, value in entry.items() if key != "label"}
        if methods.setdefault(label, section) != section:
            raise BadKey(
                KEY, f"two methods are called {label}; give each a label, as in {{name: kim, label: A}}"
            )
        if "label" in entry and (not label.strip() or not label.isprintable() or _is_taken(label, entry)):
            raise BadKey(KEY, f"{label!r} cannot be the label of {entry['name']}")
    return methods


def _is_taken(label: str, entry: dict[str, Any]) -> bool:
    return label != entry["name"] and label in (*built_in_parts("method"), "low_res", "high_res")


def _owns(base: Config, name: str, key: str) -> bool:
    """Whether a key of the search space is about a parameter of this method, as in a contest."""
    _, parameter, contestant = ParameterName.parse(key)
    declared = find("method", name, base.loader).declared_parameters.values()
    return contestant in (None, name) and any(one.key == parameter for one in declared)


def _check_space(base: Config, names: list[str]) -> None:
    """A key may also be about a method that the config names and this comparison leaves out."""
    known = [*names, *base.contestants("method")]
    for key in base.search.space:
        if _is_method_parameter(key) and not any(_owns(base, name, key) for name in known):
            raise BadKey(f"search.space.{key}", f"not a parameter of {' or '.join(names)}")


def _is_method_parameter(key: str) -> bool:
    return key.startswith("method.") and key != "method.name"


def _starts(base: Config, name: str) -> list[dict[str, Any]]:
    """Every method gets each start's recogniser, so that none begins with better advice than the others."""
    starts = []
    for start in base.search.starts:
        is_own = start.get("method.name", base.method["name"]) == name
        kept = {
            k: v for k, v in start.items() if k.startswith("recognizer.") or (is_own and k != "method.name")
        }
        starts += [kept] if kept and kept not in starts else []
    return starts


def _draft_for(draft: Draft, base: Config, method: dict[str, Any], files: dict[Path, Snapshot]) -> Draft:
    """The config with this method. `files` holds those read so far, so that each is in memory once."""
    name = method["name"]
    space = {"method": "default"} | {
        key: entry
        for key, entry in base.search.space.items()
        if key != "method.name" and (not _is_method_parameter(key) or _owns(base, name, key))
    }
    search = (draft.tree.get("search") or {}) | {"space": space, "starts": _starts(base, name)}
    section = (base.method if base.method["name"] == name else {}) | method
    own = replace(
        draft.apart({}),
        tree=draft.tree | {"method": section, "search": search},
        folder_of=lambda key: draft.folder_of(KEY if key in (f"method.{given}" for given in method) else key),
    )
    loader = own.loader
    config = own.checked({"camera": base.camera.model_dump(mode="json", exclude_none=True)})
    loader.files |= {path: files.setdefault(path, content) for path, content in loader.files.items()}
    if declared_domains(config):
        return own
    # Nothing to search: one trial, over an axis that has one value.
    only = {"recognizer.train_on": [build("recognizer", config.recognizer, loader).train_on]}
    return replace(own, tree=own.tree | {"search": search | {"trials": 1, "space": space | only}})
