"""Failures that are told in one message, without fsr's own traceback."""

import re


class InputError(ValueError):
    """The user's config, data or command cannot be used; the message names the cause."""


class Stopped(RuntimeError):
    """Work could not go on; the message says why and what to do."""


class EvaluationFailed(Stopped):
    """One configuration could not be scored. A sweep records the reason and goes on."""

    def __init__(self, reason: str, *, timeout: float | None = None, may_pass: bool = False) -> None:
        super().__init__(reason)
        self.reason = reason
        """One line."""
        self.timeout = timeout
        """The `search.timeout` that it ran past, if it did."""
        self.may_pass = may_pass
        """Whether the cause may lie with the machine, such as a lack of memory, and be gone next time."""
        self.trace = ""
        """The calls in the user's own code that led to it."""
        self.printed = ""

    def __str__(self) -> str:
        return f"{self.reason}\n{self.trace}".rstrip()


def redact(text: object) -> str:
    """`text` with the password of every URL in it masked."""
    masked = re.sub(r"(://[^:/\s]*:)\S*@", r"\1***@", str(text))
    return re.sub(r"(password=)[^&\s]+", r"\1***", masked)
