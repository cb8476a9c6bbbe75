"""A study's winner as a config."""

from typing import Any

from study.config.parameter_name import SEARCHABLE, ParameterName
from study.errors import InputError
from study.search.record import StudyRecord


def best_config(record: StudyRecord) -> dict[str, Any]:
    """Complete, and marked as `tuned`; while the study runs, that of the best trial so far."""
    if not (best := record.best):
        raise InputError(f"the study {record.name} has no complete trial yet")
    config = {key: value for key, value in record.config.items() if key != "search"}
    params = {ParameterName.parse(key): value for key, value in best.params.items()}
    for section in SEARCHABLE:
        if record.result:
            config[section] = record.result.config[section]
        else:
            is_own = best.params.get(f"{section}.name") in (None, config[section]["name"])
            own = config[section] if is_own else {}
            config[section] = own | {
                name.parameter: v for name, v in params.items() if name.section == section
            }
    return config | {"tuned": {"study": record.name, "checksum": record.definition["checksum"]}}
