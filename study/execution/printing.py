"""Keeping what a user's code prints."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from study.components.user_code import running_user_code

MOST_CHARACTERS = 8000


class _Copying:
    """A stream that also notes what is written to it."""

    def __init__(self, stream: Any, written: list[str]) -> None:
        self._stream, self._written = stream, written

    def write(self, text: str) -> int:
        self._written.append(text)
        return self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def recording_prints(written: list[str]) -> Iterator[None]:
    with (
        running_user_code(),  # one thread at a time, since the streams belong to the whole process
        redirect_stdout(_Copying(sys.stdout, written)),  # type: ignore[type-var]
        redirect_stderr(_Copying(sys.stderr, written)),  # type: ignore[type-var]
    ):
        yield


def clipped(text: str) -> str:
    """The start and the end of a long text, without the characters that databases refuse."""
    half = MOST_CHARACTERS // 2
    text = text if len(text) <= MOST_CHARACTERS + 3 else f"{text[:half]}\n…\n{text[-half:]}"
    return text.replace("\0", "").encode(errors="replace").decode()
