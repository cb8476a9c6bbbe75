"""An exception in a part, told by the lines of the user's own code that led to it."""

import traceback
from pathlib import Path

import fsr_core
import study
from study.components.user_code import is_library
from study.errors import EvaluationFailed, redact

_OWN_FOLDERS = [Path(str(package.__file__)).parent for package in (fsr_core, study)]
MOST_FRAMES = 20


def as_failure(error: BaseException) -> EvaluationFailed:
    """The reason ends with the last line of the user's code, or else with the line that raised."""
    frames = traceback.extract_tb(error.__traceback__)
    foreign = [frame for frame in frames if not (_is_fsrs(frame.filename) or frame.filename.startswith("<"))]
    users = [frame for frame in foreign if not is_library(Path(frame.filename))]
    last = (users or frames)[-1]
    message = f"{type(error).__name__}: {error!s:.1000} ({Path(last.filename).name}, line {last.lineno})"
    failure = EvaluationFailed(redact(message), may_pass=isinstance(error, MemoryError | OSError))
    shown = foreign[foreign.index(users[0]) :] if users else foreign
    failure.trace = redact("".join(traceback.format_list(shown[-MOST_FRAMES:])))
    return failure


def _is_fsrs(file: str) -> bool:
    return any(Path(file).is_relative_to(folder) for folder in _OWN_FOLDERS)
