"""The `fsr` command. Commands import what they need when they run, so that `--help` is instant."""

import atexit
import errno
import gc
import os
import signal
import sys
import warnings
from typing import Any, NoReturn

import typer

from study.cli import clusters, managing, models, reading, running, viewing
from study.errors import InputError, Stopped, redact

app = typer.Typer(
    help="Which super-resolution method, at which settings, best recognises faces from this camera?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for group in (running, reading, viewing, models, managing, clusters):
    app.add_typer(group.app)


SIGNALS = (signal.SIGINT, signal.SIGTERM)
_received: list[int] = []


class _Interrupted(BaseException):
    """Not a KeyboardInterrupt, which typer would swallow."""


def _interrupt(number: int, _: Any) -> None:
    for each in SIGNALS:  # a second signal must not cut the clean-up short
        signal.signal(each, signal.SIG_IGN)
    _received.append(number)
    raise _Interrupted


def _fail(message: object, code: int) -> NoReturn:
    print(f"fsr: {redact(message)}", file=sys.stderr)
    sys.exit(code)


def main() -> None:
    gc.set_threshold(20_000)  # imports make a million lasting objects, so collect garbage less often
    atexit.register(gc.freeze)  # and skip the collection at exit
    warnings.simplefilter("ignore")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    for number in SIGNALS:
        signal.signal(number, _interrupt)
    resumable = {"sweep", "compare", "run-job"} & {*sys.argv[1:2]}
    resume = " Finished trials are kept: the same command resumes." if resumable else ""
    try:
        app(prog_name="fsr")
    except BaseException as error:
        if _received:  # the signal may have ended child processes too, and so caused other errors
            _fail(f"stopped.{resume}", 128 + _received[0])
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(f"the disk is full ({error.strerror}); free some space.{resume}", 1)
        if isinstance(error, InputError | Stopped | OSError):
            _fail(error, 1 if isinstance(error, Stopped) else 2)
        raise
