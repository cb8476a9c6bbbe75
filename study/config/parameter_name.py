"""The name of a searched parameter."""

from typing import NamedTuple

SEARCHABLE = ("method", "recognizer")


class ParameterName(NamedTuple):
    """`method.lambda`, or `method.kim.lambda` where it belongs to one of several contestants."""

    section: str
    parameter: str
    contestant: str | None = None

    @classmethod
    def parse(cls, text: str) -> "ParameterName":
        """A contestant's name may hold dots, as in `method.my.code:Mine.x`."""
        section, _, rest = text.partition(".")
        contestant, _, parameter = rest.rpartition(".")
        return cls(section, parameter, contestant or None)

    @property
    def key(self) -> str:
        """Its key in a config, and in a trial's parameters."""
        return f"{self.section}.{self.parameter}"

    def __str__(self) -> str:
        return ".".join(filter(None, (self.section, self.contestant, self.parameter)))
