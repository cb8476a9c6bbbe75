"""The parts of a report, and the one HTML file that holds them all."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from dashboards.charts import Chart
from dashboards.tables import Table
from study import __version__

_TYPES = {"svg": "image/svg+xml", "png": "image/png", "csv": "text/csv;charset=utf-8", "tex": "text/x-tex"}


@dataclass(frozen=True)
class Picture:
    name: str
    png: bytes

    def files(self) -> dict[str, bytes]:
        return {f"{self.name}.png": self.png}


@dataclass(frozen=True)
class Exhibit:
    title: str
    content: Table | Chart | Picture | str | None
    """A string is shown as code. With None there is only the caption."""
    caption: str = ""
    folded: bool = False


@dataclass(frozen=True)
class Chapter:
    """One study, or the comparison of several."""

    title: str
    folder: str
    """What its downloads start with, and where its exports go in a report of several chapters."""
    answer: str
    warnings: list[str] = field(default_factory=list)
    facts: dict[str, str] = field(default_factory=dict)
    sections: dict[str, list[Exhibit]] = field(default_factory=dict)

    def files(self) -> Iterator[tuple[str, bytes]]:
        for exhibits in self.sections.values():
            for exhibit in exhibits:
                if isinstance(exhibit.content, Table | Chart | Picture):
                    yield from exhibit.content.files().items()


def render(chapters: list[Chapter]) -> str:
    return fill("report.html", chapters=chapters)


def fill(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(version=__version__, **values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("dashboards"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["embedded"] = _embedded
    templates.filters["kind"] = lambda content: type(content).__name__
    return templates


def _embedded(content: bytes, name: str) -> str:
    return f"data:{_TYPES[name.rpartition('.')[2]]};base64,{base64.b64encode(content).decode()}"
