"""Connecting this process to Ray: to a private one on loopback, or to a cluster."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from subprocess import Popen
from typing import Any

from study.config.schema import ComputeOptions
from study.errors import Stopped, redact
from study.execution import ray_internals
from study.execution.ray_node import (
    LOCALHOST,
    ONE_THREAD,
    ROOT,
    NodeSettings,
    address_of,
    has_reported,
    node_process,
    report_failure,
    token_variables,
)

PACKAGES = [str(ROOT / name) for name in ("fsr_core", "study", "dashboards")]
OWN_CODE: dict[str, Any] = {"py_modules": PACKAGES, "env_vars": ONE_THREAD, "excludes": ["__pycache__"]}
"""The runtime environment in which a cluster's workers run this copy of fsr, whatever they have installed."""

_one_session = threading.RLock()  # a process can be connected to one Ray at a time


def worker_count(options: ComputeOptions) -> int:
    return ray_internals.usable_cores() if options.workers == "auto" else options.workers


@contextmanager
def environment(values: Mapping[str, str | None]) -> Iterator[None]:
    """Sets these environment variables for the block. None unsets one."""

    def apply(values: Mapping[str, str | None]) -> None:
        for name, value in values.items():
            os.environ.pop(name, None) if value is None else os.environ.update({name: value})

    before = {name: os.environ.get(name) for name in values}
    apply(values)
    try:
        yield
    finally:
        apply(before)


@dataclass(frozen=True)
class Starting:
    """A Ray that may still be starting."""

    is_ready: Callable[[], bool]
    connect: Callable[[], object]
    """Waits until it is ready. The connection lasts as long as the session."""


@contextmanager
def starting_ray(options: ComputeOptions) -> Iterator[Starting]:
    """A Ray that the calling program is connected to already is used as it is, and left running."""
    with _one_session, ExitStack() as stack:
        if not ("ray" in sys.modules and sys.modules["ray"].is_initialized()):
            if options.address == "local":
                settings = NodeSettings(cores=None if options.workers == "auto" else options.workers)
                node = stack.enter_context(node_process(settings))
                yield Starting(
                    partial(has_reported, node), lambda: stack.enter_context(_joined(node, settings))
                )
            else:
                joining = connection(options.address, runtime_env=OWN_CODE)
                yield Starting(lambda: True, lambda: stack.enter_context(joining))
            return
    yield Starting(lambda: True, lambda: None)


@contextmanager
def ray_session(options: ComputeOptions) -> Iterator[None]:
    with starting_ray(options) as starting:
        starting.connect()
        yield


@contextmanager
def own_head(settings: NodeSettings) -> Iterator[str]:
    """Starts a head, connects to it, and gives its address."""
    with node_process(settings) as node, _joined(node, settings) as address:
        yield address


@contextmanager
def _joined(node: Popen[str], settings: NodeSettings) -> Iterator[str]:
    ray_internals.import_ray()  # while the node starts
    address = address_of(node)
    report_failure(node)
    with connection(address, token=settings.token):
        yield address


@contextmanager
def connection(
    address: str, *, token: str | None = None, runtime_env: dict[str, Any] | None = None
) -> Iterator[None]:
    """`token` is given for fsr's own Ray. For any other, Ray finds it in the environment."""
    ray_internals.import_ray()
    import ray

    variables = {name: os.environ.get(name, value) for name, value in ray_internals.DRIVER_SETTINGS.items()}
    variables |= token_variables(token) if token else {}
    with ExitStack() as stack:
        stack.enter_context(
            ray_internals.quiet_driver(loopback=bool(token) and address.startswith(LOCALHOST + ":"))
        )
        stack.callback(ray_internals.reread_token)
        stack.callback(ray.shutdown)
        # ray.init also sets PYTHONBREAKPOINT.
        with environment(variables | {"PYTHONBREAKPOINT": None}), _own_sigterm_handler():
            ray_internals.reread_token()
            try:
                ray.init(
                    address,
                    job_config=ray_internals.job_config(),
                    runtime_env=runtime_env,
                    log_to_driver=False,
                    logging_level=logging.CRITICAL,
                )
            except Exception as error:
                raise Stopped(redact(f"Ray could not be joined at {address}: {error}")) from error
        yield


@contextmanager
def _own_sigterm_handler() -> Iterator[None]:
    """ray.init replaces the handler with one that exits without a message."""
    handler = signal.getsignal(signal.SIGTERM)
    if handler is None or threading.current_thread() is not threading.main_thread():
        yield
        return
    try:
        yield
    except SystemExit as stop:
        if stop.code == signal.SIGTERM and callable(handler):
            handler(signal.SIGTERM, None)
        raise
    finally:
        signal.signal(signal.SIGTERM, handler)
