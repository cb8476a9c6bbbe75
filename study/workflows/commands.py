"""The commands that reproduce a winner, as they can be pasted in any folder of this machine."""

import re
import shlex
import sys
from pathlib import Path

from study.tracking.records import DESCRIPTION, as_code
from study.tracking.tracker import Tracker

_HEADING = "To recompute or run it:"
_BLOCK = re.compile(rf"{_HEADING}\n(\n    .*)+")


def commands(target: list[str], workspace: Path) -> list[str]:
    """`target` is the winner's run id: a study's name may change, and be another's in another workspace."""
    script = Path(sys.executable).with_name("fsr")  # its environment need not be active
    program = [str(script)] if script.exists() else [sys.executable, "-P", "-m", "study"]

    def command(verb: str, *arguments: str) -> str:
        return shlex.join([*program, verb, "--workspace", str(workspace), *arguments])

    return [  # in short lines, since MLflow never wraps code
        command("reproduce", *target),
        f"{command('best', *target)} > best.yaml &&\n{command('run', 'best.yaml')}",
    ]


def write_commands(tracker: Tracker, run_id: str, *, only_update: bool = False) -> None:
    """Into the run's description, in place of earlier ones. Whatever a user has written around them stays."""
    if run := tracker.find_run(run_id):
        before = run.tags.get(DESCRIPTION, "")
        block = "\n".join([_HEADING, "", *map(as_code, commands([run_id], tracker.workspace.path))])
        text, found = _BLOCK.subn(lambda _: block, before)
        text += "" if found or only_update else f"\n\n{block}"
        if text != before:
            with tracker.errors():
                tracker.client.set_tag(run_id, DESCRIPTION, text)
