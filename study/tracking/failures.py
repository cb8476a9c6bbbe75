"""MLflow's failures: those that may pass, and those that repeating cannot mend."""

from collections.abc import Sequence
from typing import Any

from study.errors import Stopped, redact


class Refused(Stopped):
    """MLflow will not do this, however often it is asked."""

    results: Sequence[Any] = ()
    """The `Result`s that the command had computed all the same."""


class Unusable(Refused):
    """Nothing can be logged to this database."""


def as_stopped(error: Exception, place: object) -> Stopped:
    """`error`, from MLflow at `place`, in one line."""
    reason = next(iter(redact(error).strip().splitlines()), type(error).__name__)
    kind = Stopped if may_pass(error) else Refused
    return kind(f"MLflow at {place} failed: {reason:.300}")


def may_pass(error: Exception) -> bool:
    """True of a server that is down, busy or failing, and of a locked database or a full disk."""
    import sqlite3

    from mlflow import MlflowException
    from requests import HTTPError
    from sqlalchemy.exc import OperationalError

    if isinstance(error, MlflowException):
        # Another process has just made the same experiment, which the next try finds.
        return error.error_code == "RESOURCE_ALREADY_EXISTS" or _is_temporary(error.get_http_status_code())
    if isinstance(error, HTTPError) and error.response is not None:
        return _is_temporary(error.response.status_code)
    if isinstance(error, PermissionError | FileNotFoundError | NotADirectoryError):
        return False
    return isinstance(error, OSError | OperationalError | sqlite3.OperationalError)


def _is_temporary(status: int) -> bool:
    return status >= 500 or status in (408, 409, 429)
