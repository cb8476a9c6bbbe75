"""Servers' URLs, which may hold passwords."""

import re
from urllib.parse import urlsplit

from study.errors import redact

UNENCODED = re.compile(r"\s|%(?![0-9A-Fa-f]{2})|://.*[/?#@\[\]].*@")
"""What would make a URL's parser take part of a password for something else, and repeat it in a message."""


def without_password(url: str | None) -> str | None:
    return url and re.sub(r":\*\*\*(?=@)|&?password=\*\*\*", "", redact(url))


def address(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.netloc.rpartition("@")[2].lower(), parts.path.rstrip("/")
