"""Process-wide settings that MLflow needs. They last only while fsr is using it, in any thread."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar

PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
"""Without these MLflow contacts its makers."""
_SERVER_CLIENT = {
    # MLflow's own retries can block for minutes, and can create a run twice.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "30",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",  # the URL may hold a password
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
}
_is_quiet = ContextVar("is_quiet", default=False)


class SharedSetting:
    """Enters the context that `make` returns for its first user, and leaves it after its last."""

    def __init__(self, make: Callable[[], AbstractContextManager[None]]) -> None:
        self._make, self._users = make, 0
        self._lock, self._entered = threading.Lock(), ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._entered.enter_context(self._make())
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._entered.close()


@contextmanager
def _environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values.keys() - before.keys():
            os.environ.pop(name, None)
        os.environ.update(before)


_private = SharedSetting(lambda: _environment(PRIVATE))
_server_client = SharedSetting(lambda: _environment(_SERVER_CLIENT))


@contextmanager
def mlflow_environment(*, for_server: bool) -> Iterator[None]:
    """MLflow reads these variables at each call, and has no other way to be told. None is a secret."""
    with _private, _server_client if for_server else ExitStack():
        yield


@contextmanager
def quiet_mlflow() -> Iterator[None]:
    """Drops what MLflow logs in this thread, since fsr words its failures itself."""
    import mlflow

    for handler in logging.getLogger(mlflow.__name__).handlers:
        handler.addFilter(_is_wanted)
    token = _is_quiet.set(True)
    try:
        yield
    finally:
        _is_quiet.reset(token)


def _is_wanted(_: logging.LogRecord) -> bool:
    return not _is_quiet.get()
