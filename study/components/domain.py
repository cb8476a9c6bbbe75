"""The values that a search may give one parameter."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from study.components.section import Section


class Range(Section):
    """Numbers from `low` to `high`, both included; whole ones if the parameter is an integer."""

    low: float
    high: float
    log: bool = False
    step: Annotated[float, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _holds_values(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"the range is empty: low ({self.low:g}) is above high ({self.high:g})")
        if self.log and self.low <= 0:
            raise ValueError("a log range needs low above 0")
        if self.log and self.step:
            raise ValueError("a range takes log or step, not both")
        return self


class Choices(Section):
    """One of the listed values."""

    choices: tuple[Any, ...] = Field(min_length=1)


Domain = Range | Choices
