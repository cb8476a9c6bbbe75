"""Hyperparameter studies for low-resolution face recognition.

The public names load on first use, so that the command line and Ray's workers start quickly.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "study.api": (
        "sweep",
        "run",
        "studies",
        "trials",
        "best",
        "reproduce",
        "export",
        "report",
        "paper",
        "Result",
    ),
    "study.components.base": ("parameter",),
    "study.components.domain": ("Range", "Choices"),
    "study.errors": ("InputError", "Stopped"),
    "study.methods.base": ("Method", "assumed_blur"),
    "study.model": ("Model",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(module), name)
    raise AttributeError(f"module 'study' has no attribute {name!r}")
