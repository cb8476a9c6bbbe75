"""What methods and recognisers share: parameters that say how they are searched and cached."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from fsr_core.camera import Camera
from study.components.domain import Domain
from study.components.section import Section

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


@dataclass(frozen=True)
class Role:
    """How a parameter takes part in a study."""

    search: Domain | None = None
    stage: str | None = None


def parameter(
    default: Any,
    *,
    search: Domain | None = None,
    stage: str | None = None,
    key: str | None = None,
    **bounds: Any,
) -> Any:
    """Declare a parameter.

    `search` is its default search space. `stage` is the first stage that reads it: earlier stages are
    cached across its values and cannot see it. `key` is its name in a config where that differs from
    the attribute's, and `bounds` are pydantic's (`ge`, `gt`, `le`, `lt`).
    """
    field = Field(default, alias=key, **bounds)
    field.metadata.append(Role(search, stage))
    return field


class Component(Section):
    """A method or a recogniser, at one setting of its parameters."""

    stages: ClassVar[tuple[str, ...]]

    @classmethod
    def roles(cls) -> dict[str, Role]:
        """Each parameter's role, by attribute name."""
        return {
            name: next((item for item in field.metadata if isinstance(item, Role)), Role())
            for name, field in cls.model_fields.items()
        }

    def at(self, stage: str) -> Self:
        """A copy that holds only the parameters which `stage` may read."""
        later = self.stages[self.stages.index(stage) + 1 :]
        copy = self.model_copy()
        for name, role in self.roles().items():
            if role.stage in later:
                del copy.__dict__[name]
        return copy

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
