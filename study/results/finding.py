"""One sentence or warning about a result, which the terminal, JSON, MLflow and the report all show."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    topic: str
    """A word by which a program can pick it out. The first finding is the `answer`."""
    text: str
    is_warning: bool = False
    """Whether the result would mislead without it."""
