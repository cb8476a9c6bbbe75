"""Every method, recogniser and command, on small inputs and on large ones."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.sweeps import IDLE
from benchmarks.timing import FSR, Timed, timed
from study.config.catalog import ready_parts
from study.data.load import load
from study.data.options import DataOptions


def _many_faces(path: Path, people: int = 700) -> Path:
    """Twenty 64×64 faces a person, each person a blend of two from ORL."""
    orl, rng = load(DataOptions(size=(64, 64))), np.random.default_rng(0)
    own = [orl.pixels[orl.labels == label, 0] for label in range(len(orl.people))]
    pairs = (rng.choice(len(own), 2, replace=False) for _ in range(people))
    faces = [
        np.mean([rng.choice(own[label], 20) for label in pair], axis=0).astype(np.uint8) for pair in pairs
    ]
    np.savez(path, faces=np.concatenate(faces), labels=np.arange(people).repeat(20))
    return path


def _cell(run: Timed) -> str:
    return f"{run.seconds:.1f} s, {max(run.own_bytes, run.child_bytes) / 1e9:.1f} GB"


def components(pie: Path | None) -> Iterator[str]:
    """`fsr run` from cold caches, controls and logging included: seconds, and the largest process."""
    with TemporaryDirectory() as scratch:
        sets = {"ORL": ["orl"]} | ({"PIE": ["pie-kim", f"data.path={pie}"]} if pie else {})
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


def commands() -> Iterator[str]:
    """Each command and its Python function in a new process, on the default study and on long ones."""
    studies = {"default": ["orl"], **{f"{n:,} trials": [*IDLE, f"search.trials={n}"] for n in (1000, 5000)}}
    table: dict[str, list[str]] = {}
    for arguments in studies.values():
        with TemporaryDirectory() as scratch:
            folder = Path(scratch)
            sweep = timed(*FSR, "sweep", *arguments, cwd=folder)
            table.setdefault("sweep", []).append(
                f"{sweep.seconds:.1f} s, driver {sweep.own_bytes / 1e9:.2f} GB"
            )
            calls = {"sweep, finished": ["sweep", *arguments], "studies": ["studies"]}
            calls |= {name: [name, "orl"] for name in ("trials", "best", "reproduce", "report", "export")}
            for name, (verb, *words) in calls.items():
                shell = timed(*FSR, verb, *words, cwd=folder)
                python = timed(sys.executable, "-c", f"import study; study.{verb}(*{words})", cwd=folder)
                table.setdefault(name, []).append(f"{shell.seconds:.1f} s / {python.seconds:.1f} s")
            timed(*FSR, "export", "orl", "--probes", "probes", cwd=folder)
            model = ["model.fsr", "probes", "--method-folder", Path(__file__).parent]
            for verb, rest in {"identify": model, "reconstruct": model, "data": [], "--help": []}.items():
                table.setdefault(verb, []).append(f"{timed(*FSR, verb, *rest, cwd=folder).seconds:.2f} s")
    yield f"| | {' | '.join(studies)} |"
    yield from (f"| `{name}` | {' | '.join(cells)} |" for name, cells in table.items())
