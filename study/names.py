"""A study's name as a folder and as a command-line argument."""

import hashlib
import re
import shlex


def slug(name: str) -> str:
    """A folder name for any text, distinct also on file systems that ignore case."""
    plain = re.sub(r"[^a-z0-9_]+", "-", name.lower()).strip("-")[:60]
    return name if plain == name else f"{plain}.{hashlib.sha1(name.encode()).hexdigest()[:8]}".lstrip(".")


def study_arguments(name: str, *options: str) -> str:
    """A study's name and a command's options, as a user must type them."""
    return shlex.join([*options, "--", name] if name.startswith("-") else [name, *options])
