"""Keeping Optuna's log quiet about fsr's own calls, and as it was for the calling program's."""

import inspect
import logging
import traceback

import optuna


def quieten_optuna() -> None:
    for handler in logging.getLogger(optuna.__name__).handlers:
        handler.addFilter(_is_wanted)


def _is_wanted(record: logging.LogRecord) -> bool:
    callers = traceback.walk_stack(inspect.currentframe().f_back)  # type: ignore[union-attr]
    is_ours = any(frame.f_globals.get("__package__") == __package__ for frame, _ in callers)
    return record.levelno >= logging.ERROR or not is_ours
