"""What a run holds: the names of its parameters, metrics, tags and files."""

import json
from collections.abc import Mapping
from typing import Any

from study.components.user_code import source_digest, sources_of
from study.config.schema import flatten
from study.evaluation.problem import Candidate, Problem
from study.formats import STUDY_FORMAT
from study.provenance import code_digest, versions
from study.tracking.tracker import RunRecord

CONFIG_FILE = "config.json"
IMAGE_KEY = "sheet"
_IMAGE = f"images/{IMAGE_KEY}+step+0+timestamp+0+0"
SHEET_FILE = f"{_IMAGE}.png"
"""Named as `log_image` names it, for the UI's image grid, but with no random part: it can be resent."""


def provenance(problem: Problem, candidate: Candidate) -> dict[str, str]:
    tags = {"fsr.data": problem.checksum, "fsr.split": problem.split_digest, "fsr.code": code_digest()}
    tags |= {"fsr.method_code": digest} if (digest := source_digest(candidate.method)) else {}
    return tags | {"fsr.versions": json.dumps(versions()), "fsr.format": str(STUDY_FORMAT)}


def measured(score: Mapping[str, float | None], prefix: str = "") -> dict[str, float]:
    return {prefix + name: value for name, value in score.items() if value is not None}


def run_record(
    problem: Problem,
    candidate: Candidate,
    *,
    key: str,
    name: str,
    metrics: dict[str, float],
    tags: dict[str, str],
    sheet: bytes | None = None,
    params: dict[str, Any] | None = None,
    files: dict[str, bytes] | None = None,
    **timing: Any,
) -> RunRecord:
    """A run with the candidate's complete config and all that `reproduce` needs."""
    config = candidate.config.dump()
    settings = flatten(
        {section: value for section, value in config.items() if section not in ("name", "search")}
    )
    params = {name: value for name, value in settings.items() if value is not None} | (params or {})
    files = {CONFIG_FILE: json.dumps(config, indent=2).encode()} | (files or {})
    tags = provenance(problem, candidate) | tags
    if sheet:
        files |= {SHEET_FILE: sheet, f"{_IMAGE}+compressed.png": sheet}  # the grid shows the second
        tags["mlflow.loggedImages"] = "True"
    return RunRecord(key, name, params, metrics, tags, files, **timing)


def source_files(candidate: Candidate) -> dict[str, bytes]:
    sources = sources_of.get(type(candidate.method))
    return {f"method/{path}": text for _, path, text in sources.modules} if sources else {}
