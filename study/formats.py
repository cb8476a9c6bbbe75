"""The versions of what fsr stores. A release reads its own and all earlier ones."""

from study.errors import InputError

WORKSPACE_FORMAT = 1
"""Of the folder's layout."""
STUDY_FORMAT = 2
"""Of what a study keeps in Optuna, and a run in MLflow."""
MODEL_FORMAT = 2
DISTANCES_FORMAT = 1
PACK_FORMAT = 1


def check_format(found: object, what: object, latest: int) -> None:
    if type(found) is not int or found < 1:
        raise InputError(f"{what} is damaged: its format is {found!r}, not a version number")
    if found > latest:
        raise InputError(f"{what} has format {found}, and this release reads up to {latest}; upgrade fsr")
