"""Finding the built-in classes of a package, so that a new one needs nothing but its own file."""

import inspect
import pkgutil
from functools import cache
from importlib import import_module
from typing import Any

from study.components.base import short_name


@cache
def built_in(package: str, base: type) -> dict[str, Any]:
    """The package's concrete subclasses of `base` by short name: by their `order`, if any, and by name."""
    names = [found.name for found in pkgutil.iter_modules(import_module(package).__path__, f"{package}.")]
    kinds = {
        kind
        for name in names
        for _, kind in inspect.getmembers(import_module(name), inspect.isclass)
        if base in kind.__mro__[1:] and kind.__module__ == name and not inspect.isabstract(kind)
    }
    ordered = sorted(kinds, key=lambda kind: (getattr(kind, "order", 0), short_name(kind)))
    return {short_name(kind): kind for kind in ordered}
