"""What a run holds: the names of its parameters, metrics, tags and files."""

import json
from collections.abc import Mapping
from typing import Any

from study.components.loader import Loader
from study.config.schema import Config, flatten
from study.config.yaml_text import render
from study.evaluation.assessment import Assessment
from study.evaluation.problem import Problem
from study.evaluation.provenance import Provenance
from study.evaluation.scorecard import OWN
from study.formats import STUDY_FORMAT
from study.metrics.description import RATE
from study.tables import as_csv
from study.tracking.tracker import RunRecord

CONFIG_FILE, CONFIG_YAML, OUTPUT_FILE = "config.json", "config.yaml", "output.txt"
PROBES_FILE, DISTANCES_FILE = "probes.csv", "distances.npz"
TEST_SHEET_FILE, MISTAKES_FILE = "test.png", "mistakes.png"
DESCRIPTION = "mlflow.note.content"
IMAGE_KEY = "sheet"
_IMAGE = f"images/{IMAGE_KEY}+step+0+timestamp+0+0"
SHEET_FILE = f"{_IMAGE}.png"
"""Named as `log_image` names it, for the UI's image grid, but with no random part: it can be resent."""


def problem_tags(problem: Problem) -> dict[str, str]:
    """What `reproduce` needs to know of the data and the code."""
    provenance = Provenance.of(problem.config.loader)
    tags = {
        "fsr.data": problem.sets.checksum,
        "fsr.split": problem.splits.digest,
        "fsr.code": provenance.code,
    }
    listings = {"versions": provenance.versions, "sources": provenance.sources, "inputs": provenance.files}
    tags |= {f"fsr.{name}": json.dumps(listing) for name, listing in listings.items() if listing}
    return tags | {"fsr.format": str(STUDY_FORMAT)}


def recorded_provenance(tags: Mapping[str, str]) -> Provenance:
    listings = (json.loads(tags.get(f"fsr.{name}", "{}")) for name in ("versions", "sources", "inputs"))
    return Provenance(tags["fsr.code"], *listings)


def measured(score: Mapping[str, float | None], prefix: str = "") -> dict[str, float]:
    """Of the intervals, only the rate's: MLflow's Compare page lists metrics by name, seven at a time."""
    return {
        prefix + name: value
        for name, value in score.items()
        if value is not None and (not name.endswith(("_low", "_high")) or name.rpartition("_")[0] == RATE)
    }


def run_record(
    config: Config,
    *,
    key: str,
    name: str,
    metrics: dict[str, float],
    tags: dict[str, str],
    sheet: bytes | None = None,
    params: dict[str, Any] | None = None,
    files: dict[str, bytes] | None = None,
    curves: dict[str, list[float]] | None = None,
    **timing: Any,
) -> RunRecord:
    """A run of a complete `config`. Its `tags` include the `problem_tags`."""
    tree = config.dump()
    settings = flatten(
        {section: value for section, value in tree.items() if section not in ("name", "search")}
    )
    params = {name: value for name, value in settings.items() if value is not None} | (params or {})
    files = {CONFIG_FILE: json.dumps(tree, indent=2).encode()} | (files or {})
    if sheet:
        # The image grid shows the second, and the Compare page lists only files outside any folder.
        files |= dict.fromkeys((SHEET_FILE, f"{_IMAGE}+compressed.png", f"{IMAGE_KEY}.png"), sheet)
        tags = tags | {"mlflow.loggedImages": "True"}
    epochs = {f"epoch_{figure}": curve for figure, curve in (curves or {}).items()}
    return RunRecord(key, name, params, metrics, tags, files, curves=epochs, **timing)


def result_files(assessment: Assessment, config: dict[str, Any]) -> dict[str, bytes]:
    """What a winner or a single run holds beyond a trial. `config` is what `fsr run` would take."""
    files = {
        CONFIG_YAML: render(config).encode(),
        PROBES_FILE: as_csv(assessment.scorecard.probe_rows()).encode(),
        DISTANCES_FILE: assessment.distances(),
        TEST_SHEET_FILE: assessment.evaluations[OWN].sheet,
        MISTAKES_FILE: assessment.mistakes,
    }
    return {name: content for name, content in files.items() if content} | _sources(
        assessment.problem.config.loader
    )


def _sources(loader: Loader) -> dict[str, bytes]:
    return {f"code/{path}": text for _, own in loader.modules.values() for path, text in own.contents.items()}


def as_code(text: str) -> str:
    """Markdown that shows `text` as it is."""
    return "\n".join(f"    {line}" for line in text.splitlines())
