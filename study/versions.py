"""The versions of fsr's own code and of the packages that it computes with."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import fsr_core

PACKAGES = ("numpy", "scipy", "pillow", "av", "pydantic", "ray", "optuna", "mlflow")
OPTIONAL = ("onnxruntime", "onnxruntime-gpu")


@cache
def code_digest() -> str:
    """Of fsr's own source, so that it tells uncommitted edits and releases apart alike."""
    digest = hashlib.sha256()
    for package in (Path(fsr_core.__file__).parent, Path(__file__).parent):
        for path in sorted(package.rglob("*.py")):
            digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()[:16]


@cache
def versions() -> dict[str, str]:
    from study import __version__

    python = ".".join(platform.python_version_tuple()[:2])
    required = {name: metadata.version(name) for name in PACKAGES}
    return {"fsr": __version__, "python": python} | required | _optional()


@cache
def _optional() -> dict[str, str]:
    return {name: found.version for name in OPTIONAL for found in metadata.distributions(name=name)}


def cache_version() -> str:
    return "-".join([code_digest(), metadata.version("numpy"), *_optional().values()])
