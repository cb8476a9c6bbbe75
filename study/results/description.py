"""Findings as the Markdown of an MLflow run's description."""

import re
from collections.abc import Mapping
from typing import Any

from study.results.findings import Finding
from study.results.phrases import plain

MOST_CHARACTERS = 4000
"""Older MLflow servers cut a tag at 5,000, and the commands come after this."""


def description(findings: list[Finding], settings: Mapping[str, Any] | None = None) -> str:
    """The answer, the chosen settings, the warnings, then the rest. Users' names in them stay text."""
    answer, *others = findings
    lines = [escaped(answer.text)]
    if settings:
        lines.append("**Settings:** " + escaped(", ".join(f"{k} = {plain(v)}" for k, v in settings.items())))
    for finding in sorted(others, key=lambda finding: not finding.is_warning):
        lines.append(f"{'**Warning:** ' if finding.is_warning else ''}{escaped(finding.text)}")
    return "\n\n".join(lines)[:MOST_CHARACTERS]


def escaped(text: str) -> str:
    """Underscores within a word, as in `psf_sigma`, mean nothing to Markdown."""
    marked = re.sub(r"[\\`*\[\]#~]|(?<!\w)_|_(?!\w)|__+", lambda found: "\\" + "\\".join(found[0]), text)
    return re.sub(r"<(?! )", "&lt;", marked.replace("&", "&amp;"))
