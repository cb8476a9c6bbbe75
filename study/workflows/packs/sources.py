"""The user's code and files as they gave a study's results. Nothing here runs that code."""

import hashlib
from pathlib import Path

from study.components.loader import Loader
from study.config.schema import Config
from study.errors import InputError
from study.evaluation.provenance import Provenance
from study.search.record import StudyRecord
from study.tracking.records import recorded_provenance
from study.tracking.run_copies import RunCopy


def own_parts(config: dict) -> list[str]:
    return [name for _, name in Config.model_validate(config).part_names if ":" in str(name)]


def is_recorded_code(code: dict[str, bytes], recorded: Provenance) -> bool:
    """Of a module with many files the record has only one digest, which is not checked."""
    digests = {path: hashlib.sha256(text).hexdigest() for path, text in code.items()}
    files = {path: digest for path, digest in recorded.sources.items() if path.endswith(".py")}
    return bool(code) and all(digests.get(path, "").startswith(digest) for path, digest in files.items())


def read_code(record: StudyRecord, runs: list[RunCopy], folder: Path) -> tuple[dict[str, bytes], Provenance]:
    """From `folder`, for a study whose winner holds no code. `runs` start with the best trial's."""
    loader, recorded = Loader(folder), recorded_provenance(runs[0].tags)
    advice = "restore the code that gave its results"
    for name in own_parts(record.config):
        try:
            code = loader.origin(name, {}).code
        except (ImportError, SyntaxError) as error:
            reason = str(error).partition(";")[0]
            raise InputError(f"the study {record.name} cannot be packed: {reason}; {advice}") from None
        assert code
        # Release 0.1.0 noted the digest of each run's own method.
        digests = (run.tags.get("fsr.method_code") for run in runs if run.params.get("method.name") == name)
        if not recorded.sources and next(filter(None, digests), code.digest) != code.digest:
            raise InputError(f"{code.module} in {folder} has changed since the study {record.name}; {advice}")
    now = Provenance.of(loader)
    if changed := [path for path, digest in recorded.sources.items() if now.sources.get(path) != digest]:
        raise InputError(f"{changed[0]} in {folder} has changed since the study {record.name}; {advice}")
    files = {path: text for _, own in loader.modules.values() for path, text in own.contents.items()}
    return files, now


def read_file(paths: list[Path], digest: str) -> bytes:
    """A `File` parameter's contents, from whichever of its paths still has them."""
    for path in paths:
        if path.is_file() and hashlib.sha256(content := path.read_bytes()).hexdigest() == digest:
            return content
    raise InputError(
        f"{paths[0]} is missing, or has changed since the study; restore it, or pack without files"
    )
