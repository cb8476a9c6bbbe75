"""What every result stands beside: its own recogniser, on the same probes, without its method."""

from study.components.discovery import built_in
from study.evaluation.controls.base import Control


def controls() -> dict[str, Control]:
    return {name: kind() for name, kind in built_in(__name__, Control).items()}
