"""Failures that are told in one message, without a traceback."""

import re


class InputError(ValueError):
    """The user's config, data or command cannot be used; the message names the cause."""


class Stopped(RuntimeError):
    """Work could not go on; the message says why and what to do."""


class EvaluationFailed(Stopped):
    """One configuration could not be scored. A sweep records the reason and goes on."""


def redact(text: object) -> str:
    """`text` with the password of every URL in it masked."""
    masked = re.sub(r"(://[^:/\s]*:)\S*@", r"\1***@", str(text))
    return re.sub(r"(password=)[^&\s]+", r"\1***", masked)
