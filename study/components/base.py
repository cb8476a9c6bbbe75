"""The base class of every part."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

from fsr_core.camera import Camera
from study.components.fingerprint import fingerprint
from study.components.parameters import Parameter
from study.components.resources import Resources
from study.components.section import Section
from study.components.snapshot import Snapshot
from study.components.user_code import UserCode

Arrays = dict[str, np.ndarray]
"""Fitted state. Plain numeric arrays, so that caches and exported models need no pickle."""


@dataclass(frozen=True)
class Setting:
    """The sizes of a study, which bound some parameters."""

    camera: Camera
    training: int
    """Faces that the method's prior is fitted on."""
    gallery: int
    people: int
    feature_dimension: int = 40


@dataclass(frozen=True)
class Origin:
    """What a part needs beyond fsr itself, as it was when the command began."""

    code: UserCode | None = None
    sources: Snapshot | None = None
    attribute: str = ""
    """The name of the user's class in its module."""
    files: dict[str, Snapshot] = field(default_factory=dict)
    """By the attribute of the parameter that names each."""


class Component(Section):
    """A method, recogniser, metric or degradation, at one setting of its parameters."""

    stages: ClassVar[tuple[str, ...]] = ("load", "run")
    cache_on_disk: ClassVar[bool] = False
    """For a user's part: a promise that it reads nothing but its source, its parameters and its `File`s.

    Only then do later commands reuse what it has fitted.
    """
    takes_color: ClassVar[bool] = False
    """Whether its pictures, given and returned, have a last axis of 3 for RGB. If not, it sees their luma."""
    declared_parameters: ClassVar[dict[str, Parameter]] = {}
    """By attribute."""

    _origin: Origin = PrivateAttr(default_factory=Origin)

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        cls.declared_parameters = {
            name: Parameter.of(name, declared, cls.stages) for name, declared in cls.model_fields.items()
        }
        if any(declared.key == "name" for declared in cls.declared_parameters.values()):
            raise TypeError("no parameter can be called `name`: in a config, that key names the class")

    def at(self, stage: str) -> Self:
        """A copy that holds only the parameters which `stage` may read."""
        later = self.stages[self.stages.index(stage) + 1 :]
        copy = self.model_copy()
        for name, declared in self.declared_parameters.items():
            if declared.stage in later:
                copy.__dict__.pop(name, None)
        return copy

    def __getattr__(self, name: str) -> Any:
        if declared := self.declared_parameters.get(name):
            raise AttributeError(
                f"{name} is read before its stage, {declared.stage!r}; declare it with an earlier `stage`"
            )
        return super().__getattr__(name)  # type: ignore[misc]

    def load(self) -> Any:
        """Make heavy state, such as a network. It sees the `File`s, and parameters with `stage="load"`."""

    @property
    def loaded(self) -> Any:
        """What `load` returned. Each worker calls it once for each setting of what it sees."""
        early = self.at("load")
        slot = _loaded(type(self), identity(early))
        if not slot:
            slot.append(early.load())
        return slot[0]

    def resources(self) -> Resources:
        """What each task that runs the part reserves. It sees what `load` sees."""
        return Resources()

    def defaults(self, setting: Setting) -> dict[str, Any]:
        """Values, by config key, for the parameters left at None because they depend on the data."""
        return {}

    def ceilings(self, setting: Setting) -> dict[str, int]:
        """The largest value that the data allows, by config key.

        Defaults and default search spaces are cut to these; a user's value above one is refused.
        """
        return {}

    def check(self, setting: Setting) -> None:
        """Raise ValueError if these parameters cannot work together. Runs before every trial: be quick."""


@lru_cache(maxsize=8)
def _loaded(kind: type, identity: str) -> list[Any]:
    """A place for one part's state. Each command imports a user's class anew, and so gets a new place."""
    return []


def set_origin(part: Component, origin: Origin) -> None:
    part._origin = origin


def origin_of(part: Component) -> Origin:
    """With only the files that the part can see at its stage."""
    origin = part._origin
    if not origin.files:
        return origin
    return replace(origin, files={name: file for name, file in origin.files.items() if name in vars(part)})


def identity(part: Component) -> str:
    """Equal for parts with the same source, parameters and files, wherever those lie."""
    origin, kind = origin_of(part), type(part)
    values = {name: value for name, value in vars(part).items() if name in part.declared_parameters}
    values |= {name: file.key for name, file in origin.files.items()}
    code = origin.code and (origin.code.digest, origin.code.packages)
    return fingerprint((kind.__module__, kind.__qualname__, code, values))


def short_name(kind: type) -> str:
    """`FeatureError` is `feature_error`: the name of a built-in part, and of any metric's scores."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", kind.__name__).lower()
