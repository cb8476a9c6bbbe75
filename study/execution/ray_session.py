"""Starting a private Ray on loopback, or joining a cluster."""

import logging
import os
import secrets
import signal
import site
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from study.config.schema import ComputeOptions
from study.errors import Stopped, redact

PACKAGES = [str(Path(__file__).parents[2] / name) for name in ("fsr_core", "study", "dashboards")]

QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_ACCEL_ENV_VAR_OVERRIDE_ON_ZERO": "0",
}
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
"""Despite its name, this keeps Ray on 127.0.0.1 on Linux too."""

_token = secrets.token_hex(32)  # Ray reads its token once in a process
_turn = threading.RLock()  # a process has one Ray, which ends with the session that started it


def worker_count(options: ComputeOptions) -> int:
    if options.workers != "auto":
        return options.workers
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def environment(values: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            os.environ.pop(name) if value is None else os.environ.update({name: value})


def private_home(folder: Path) -> dict[str, str]:
    """The environment for Ray's daemons. Only this file in their HOME stops them probing cloud addresses."""
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    return {"HOME": str(folder), "FSR_USER_HOME": str(Path.home()), "PYTHONUSERBASE": site.getuserbase()}


@contextmanager
def ray_session(options: ComputeOptions) -> Iterator[None]:
    """A Ray that the calling program has started itself is used as it is, and left running."""
    with _turn:
        if not ("ray" in sys.modules and sys.modules["ray"].is_initialized()):
            with _own_ray(options):
                yield
            return
    yield


@contextmanager
def _own_ray(options: ComputeOptions) -> Iterator[None]:
    local = options.address == "local"
    with ExitStack() as stack:
        stack.enter_context(environment(QUIET))
        import ray

        settings: dict[str, Any]
        if local:
            stack.enter_context(_loopback_only())
            folder = Path(stack.enter_context(_short_temporary_folder()))
            stack.enter_context(environment({"RAY_AUTH_TOKEN": _token}))
            daemons = private_home(folder) | ONE_THREAD
            settings = {"num_cpus": worker_count(options), "num_gpus": 0, "_temp_dir": str(folder)}
            settings |= {"include_dashboard": False}
        else:
            daemons, settings = {}, _cluster_settings()
        stack.callback(ray.shutdown)
        with environment(daemons), _own_sigterm_handler():
            try:
                ray.init(options.address, log_to_driver=False, logging_level=logging.CRITICAL, **settings)
            except Exception as error:
                action = "start" if local else f"be joined at {options.address}"
                raise Stopped(redact(f"Ray could not {action}: {error}")) from error
        if local:
            _end_monitors(folder)
        yield


def _end_monitors(folder: Path) -> None:
    """A private Ray neither scales nor forwards logs, and its shutdown would wait a second for these two."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            command = " ".join(child.cmdline())
            if "monitor.py" in command and str(folder) in command:
                child.kill()


@contextmanager
def _loopback_only() -> Iterator[None]:
    """Ray has read LOOPBACK on import; its daemons and workers will read it when they start."""
    from ray._private import ray_constants

    before, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        with environment(LOOPBACK):
            yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = before


def _cluster_settings() -> dict[str, Any]:
    """Workers run the driver's copy of fsr, whatever they have installed. A job has sent it already."""
    if "RAY_JOB_CONFIG_JSON_ENV_VAR" in os.environ:
        return {}
    return {"runtime_env": {"py_modules": PACKAGES, "env_vars": ONE_THREAD, "excludes": ["__pycache__"]}}


def _short_temporary_folder() -> tempfile.TemporaryDirectory[str]:
    """Ray's socket paths hold 107 bytes, which leaves about 40 for the folder."""
    parent = tempfile.gettempdir() if len(os.fsencode(tempfile.gettempdir())) <= 26 else "/tmp"
    return tempfile.TemporaryDirectory(prefix="fsr-", dir=parent, ignore_cleanup_errors=True)


@contextmanager
def _own_sigterm_handler() -> Iterator[None]:
    """ray.init replaces the handler with one that exits without a word."""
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
