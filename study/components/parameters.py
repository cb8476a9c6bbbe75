"""Declaring a part's parameters."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import Field
from pydantic.fields import FieldInfo

from study.components.domain import Choices, Domain, Range


class _Contents:
    """Marks a path whose contents are the parameter's value."""


File = Annotated[Path, _Contents]
"""The type of a parameter that names a file, such as weights. The part gets the path of a copy."""


@dataclass(frozen=True)
class Role:
    """What `parameter` was told beyond pydantic's own arguments."""

    search: Domain | None = None
    stage: str | None = None


def parameter(
    default: Any = ...,
    *,
    search: Domain | None = None,
    stage: str | None = None,
    key: str | None = None,
    ge: float | None = None,
    gt: float | None = None,
    le: float | None = None,
    lt: float | None = None,
) -> Any:
    """Declare a parameter. Without a default, a config must give it.

    `search` is its default search space. `stage` is the first stage that reads it: earlier stages are
    cached across its values and cannot see it. `key` is its name in a config where that differs from
    the attribute's. `ge`, `gt`, `le` and `lt` bound it.
    """
    if not isinstance(search, Range | Choices | None):
        raise TypeError(f"search should be Range(low=, high=) or Choices(choices=[…]), not {search!r}")
    field = Field(default, alias=key, ge=ge, gt=gt, le=le, lt=lt)
    field.metadata.append(Role(search, stage))
    return field


@dataclass(frozen=True)
class Parameter:
    """A declared parameter."""

    attribute: str
    key: str
    """Its name in a config."""
    search: Domain | None
    stage: str
    is_file: bool
    is_whole: bool

    @classmethod
    def of(cls, attribute: str, field: FieldInfo, stages: tuple[str, ...]) -> "Parameter":
        """Unless it says otherwise, a file is first read by `load`, and any other by the stage after it."""
        role = next((item for item in field.metadata if isinstance(item, Role)), Role())
        types = (field.annotation, *get_args(field.annotation))
        is_file = _Contents in field.metadata or File in types
        stage = role.stage or stages[0 if is_file else 1]
        if stage not in stages:
            raise TypeError(f"{attribute} has stage={stage!r}, and the stages are {', '.join(stages)}")
        is_whole = int in types and float not in types
        return cls(attribute, field.alias or attribute, role.search, stage, is_file, is_whole)
