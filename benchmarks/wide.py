"""Every method, recogniser and command, on small inputs and on large ones."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.sweeps import IDLE, ours
from benchmarks.timing import FSR, Timed, timed
from study.config.catalog import ready_parts
from study.data.load import load
from study.data.options import DataOptions


def _many_faces(path: Path, people: int = 700, each: int = 20, size: int = 64) -> Path:
    """Each person is a blend of two from ORL."""
    orl, rng = load(DataOptions(size=(size, size))), np.random.default_rng(0)
    own = [orl.pixels[orl.labels == label, 0] for label in range(len(orl.people))]
    pairs = (rng.choice(len(own), 2, replace=False) for _ in range(people))
    faces = [
        np.mean([rng.choice(own[label], each) for label in pair], axis=0).astype(np.uint8) for pair in pairs
    ]
    np.savez(path, faces=np.concatenate(faces), labels=np.arange(people).repeat(each))
    return path


def _cell(run: Timed) -> str:
    return f"{run.seconds:.1f} s, {max(run.own_bytes, run.child_bytes) / 1e9:.1f} GB"


def components() -> Iterator[str]:
    """`fsr run` from cold caches, controls and logging included: seconds, and the largest process."""
    with TemporaryDirectory() as scratch:
        sets = {"ORL": ["orl"]}
        sets["14,000 faces"] = ["pie-kim", f"data.path={_many_faces(Path(scratch, 'many.npz'))}"]
        sets |= {"ORL 128×128": ["orl", "data.size=128"], "ORL 64 frames": ["orl", "camera.frames=64"]}
        choices = [
            [f"method.name={name}"] for name in ready_parts("method") if name not in ("nearest", "bilinear")
        ]
        choices += [
            ["method.name=bicubic", f"recognizer.name={name}"]
            for name in ready_parts("recognizer")
            if name != "fisherfaces"
        ]
        yield f"| | {' | '.join(sets)} |"
        for choice in choices:
            cells = []
            for arguments in sets.values():
                with TemporaryDirectory() as folder:
                    cells.append(_cell(timed(*FSR, "run", *arguments, *choice, "--workspace", folder)))
            yield f"| `{choice[-1].partition('=')[2]}` | {' | '.join(cells)} |"


def crowds() -> Iterator[str]:
    """`fsr run` on many people of two images each, where the distances grow as the square."""
    settings = ["data.size=32", "camera.scale=4", "protocol.gallery=1", "recognizer.name=eigenfaces"]
    for people in (2000, 20000):
        with TemporaryDirectory() as folder:
            faces = _many_faces(Path(folder, "crowd.npz"), people, each=2, size=32)
            run = timed(*FSR, "run", "orl", f"data.path={faces}", *settings, cwd=Path(folder))
            yield f"{people:,} people: {_cell(run)}"


def recognizer_sweeps(data: str) -> Iterator[str]:
    """100 trials of `pie-kim`, and the same with the recognisers that cost most."""
    gaussian = ["recognizer.name=gaussian"]
    enrolments = ["search.space.recognizer.train_on=[high_res, method]"]
    neighbors = ["search.space.recognizer.neighbors=[0, 10, 30]"]
    sweeps = {"fisherfaces": [], "gaussian": gaussian, "with both": gaussian + enrolments + neighbors}
    seconds = {
        name: ours("pie-kim", data, "search.trials=100", *own).command.seconds for name, own in sweeps.items()
    }
    yield from (f"{name}: {own:.1f} s, {own / seconds['fisherfaces']:.1f}×" for name, own in seconds.items())


def _both_ways(folder: Path, verb: str, *words: str) -> str:
    shell = timed(*FSR, verb, *words, cwd=folder)
    python = timed(sys.executable, "-c", f"import study; study.{verb}(*{words})", cwd=folder)
    return f"{shell.seconds:.1f} s / {python.seconds:.1f} s"


def _handing_over(folder: Path) -> dict[str, str]:
    """The commands that cannot be repeated, so that the shell and Python each get a study of their own."""
    steps = {
        "pack": (["orl", "--out", "a.zip"], "'orl', 'b.zip'"),
        "unpack": (["a.zip", "--name", "a"], "'b.zip', name='b'"),
        "rename": (["a", "a2"], "'b', 'b2'"),
        "delete": (["a2", "--yes"], "'b2', yes=True"),
    }
    cells = {}
    for verb, (words, arguments) in steps.items():
        shell = timed(*FSR, verb, *words, cwd=folder)
        python = timed(sys.executable, "-c", f"import study; study.{verb}({arguments})", cwd=folder)
        cells[verb] = f"{shell.seconds:.1f} s / {python.seconds:.1f} s"
    return cells


def _commands_on(arguments: list[str], folder: Path) -> dict[str, str]:
    sweep = timed(*FSR, "sweep", *arguments, cwd=folder)
    cells = {"sweep": f"{sweep.seconds:.1f} s, driver {sweep.own_bytes / 1e9:.2f} GB"}
    cells["sweep, finished"] = _both_ways(folder, "sweep", *arguments)
    cells["studies"] = _both_ways(folder, "studies")
    for verb in ("trials", "best", "reproduce", "report", "export"):
        cells[verb] = _both_ways(folder, verb, "orl")
    cells |= _handing_over(folder)
    timed(*FSR, "export", "orl", "--probes", "probes", cwd=folder)
    model = ["model.fsr", "probes", "--method-folder", Path(__file__).parent]
    for verb, rest in {"identify": model, "reconstruct": model, "data": [], "--help": []}.items():
        cells[verb] = f"{timed(*FSR, verb, *rest, cwd=folder).seconds:.2f} s"
    return cells


def commands() -> Iterator[str]:
    """Each command and its Python function in a new process, on the default study and on a long one."""
    studies = {"default": ["orl"], "2,000 trials": [*IDLE, "search.trials=2000"]}
    columns = []
    for arguments in studies.values():
        with TemporaryDirectory() as folder:
            columns.append(_commands_on(arguments, Path(folder)))
    yield f"| | {' | '.join(studies)} |"
    yield from (f"| `{name}` | {' | '.join(one[name] for one in columns)} |" for name in columns[0])
