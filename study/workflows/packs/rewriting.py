"""What changes in a study's records on their way into a pack, and out of one."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from study.config import yaml_text
from study.errors import redact
from study.results.description import description
from study.results.study_findings import study_findings
from study.search.record import StudyRecord
from study.tracking import records
from study.tracking.run_copies import RunCopy

MACHINE_KEYS = ("method_folder", "compute", "tracking")
"""A config's keys, beside `search.storage`, that say where code comes from and where faces go."""
_RESULT_FILES = (records.CONFIG_FILE, records.CONFIG_YAML, records.PROBES_FILE, records.DISTANCES_FILE)
_PLAIN_TAGS = (records.DESCRIPTION, "mlflow.runName")
_MANY_VALUES = re.compile(r"(?:-?\d[\d.e+-]*+[\s,;\[\]().]++){8,}|[\w+/=\\]{60,}")


def is_packed_file(name: str, *, with_faces: bool) -> bool:
    """Only files of known kinds. A logged report is never one."""
    if name in _RESULT_FILES or (name.startswith("code/") and name.endswith(".py")):
        return True
    return with_faces and (name.endswith(".png") or name == records.OUTPUT_FILE)


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def config_in(name: str, content: bytes) -> Any:
    """The tree in one of a run's files; None if it is no config."""
    if name == records.CONFIG_YAML:
        return yaml_text.parse(content, name)[0]
    return json.loads(content) if name == records.CONFIG_FILE else None


def described(run: RunCopy, record: StudyRecord) -> RunCopy:
    """A winner's description gives commands with names and folders, so it is worded anew for `record`."""
    if run.tags.get("fsr.role") != "winner" or not record.best:
        return run
    text = description(study_findings(record), record.best.params)
    return replace(run, tags=run.tags | {records.DESCRIPTION: text})


@dataclass(frozen=True)
class Rewriter:
    """Replaces texts wherever they stand, and drops what belongs to a machine or could hold a face."""

    replacements: dict[str, str]
    with_faces: bool

    def text(self, text: str) -> str:
        if found := [old for old in self.replacements if old in text]:
            pattern = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
            text = re.sub(rf"(?<![\w.])(?:{pattern})", lambda match: self.replacements[match[0]], text)
        return redact(text)

    def values(self, values: dict[str, Any]) -> dict[str, Any]:
        """Optuna's attributes, a config, or a run's tags or params."""
        dropped = MACHINE_KEYS if {"method", "recognizer"} <= values.keys() else ("method_folder",)
        is_quiet = not self.with_faces and "name" not in values  # a part may have a parameter `output`
        kept = {}
        for key, value in values.items():
            if key in dropped or (key == "output" and is_quiet):
                continue
            is_message = key in ("reason", "fsr.reason", "notes") and not self.with_faces
            kept[key] = self._value(value, self._message if is_message else self.text)
        return kept

    def run(self, run: RunCopy) -> RunCopy:
        tags = self.values({k: v for k, v in run.tags.items() if k.startswith("fsr.") or k in _PLAIN_TAGS})
        if self.with_faces:
            tags |= {key: value for key, value in run.tags.items() if key == "mlflow.loggedImages"}
        elif "fsr.reason" in tags:  # its description repeats what the trial printed
            tags[records.DESCRIPTION] = records.as_code(tags["fsr.reason"])
        return replace(run, params=self.values(run.params), tags=tags)

    def file(self, name: str, content: bytes) -> bytes:
        if tree := config_in(name, content):
            tree = self.values(tree)
            is_json = name == records.CONFIG_FILE
            return (json.dumps(tree, indent=2) if is_json else yaml_text.render(tree)).encode()
        is_text = name in (records.PROBES_FILE, records.OUTPUT_FILE)
        return self.text(content.decode()).encode() if is_text else content

    def _value(self, value: Any, rewrite: Callable[[str], str]) -> Any:
        if isinstance(value, dict):
            return self.values(value)
        if isinstance(value, list | tuple):
            return [self._value(item, rewrite) for item in value]
        return rewrite(value) if isinstance(value, str) else value

    def _message(self, text: str) -> str:
        """An exception may have been given an array."""
        return _MANY_VALUES.sub("… ", self.text(text))
