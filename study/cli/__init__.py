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

from study.cli import clusters, models, reading, running, viewing
from study.errors import InputError, Stopped, redact

app = typer.Typer(
    help="Which super-resolution method, at which settings, best recognises faces from this camera?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for group in (running, reading, viewing, models, clusters):
    app.add_typer(group.app)


class _Interrupted(BaseException):
    """Not a KeyboardInterrupt, which typer would swallow."""


def _interrupt(number: int, _: Any) -> None:
    for each in (signal.SIGINT, signal.SIGTERM):  # a second signal must not cut the clean-up short
        signal.signal(each, signal.SIG_IGN)
    raise _Interrupted(number)


def _fail(message: object, code: int) -> NoReturn:
    print(f"fsr: {redact(message)}", file=sys.stderr)
    sys.exit(code)


def main() -> None:
    gc.set_threshold(20_000)  # the libraries load a million objects, and none is garbage
    atexit.register(gc.freeze)  # nor need they be searched on the way out
    warnings.simplefilter("ignore")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    resume = (
        " Finished trials are kept: the same command resumes."
        if {"sweep", "run-job"} & {*sys.argv[1:2]}
        else ""
    )
    try:
        app(prog_name="fsr")
    except _Interrupted as interruption:
        _fail(f"stopped.{resume}", 128 + interruption.args[0])
    except InputError as error:
        _fail(error, 2)
    except Stopped as error:
        _fail(error, 1)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            _fail(f"the disk is full ({error.strerror}); free some space.{resume}", 1)
        _fail(error, 2)
