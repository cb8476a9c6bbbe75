"""`python -m benchmarks [--pie PATH] [NAME…]`: both sides of each comparison, measured in one run."""

import argparse
import platform
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import kernels, sequences, sweeps, wide


def small_kernels() -> Iterator[str]:
    pairs = {
        "OMP against spams": kernels.omp,
        "Kim's descent against scipy.ndimage": kernels.descent,
        "gunturk against pocs, a sequence": sequences.face_space,
    }
    for name, measure in pairs.items():
        ours, peer = measure()
        yield f"{name}: {1000 * ours:.3g} ms against {1000 * peer:.4g} ms, so {peer / ours:.1f}×"
    yield f"Block matching: {sequences.block_matching():.0f} frames a second"


def main() -> None:
    benchmarks: dict[str, Callable[[], Iterator[str]]] = {
        "kernels": small_kernels,
        "pie-kim": lambda: sweeps.pie_kim(f"data.path={arguments.pie.resolve()}"),
        "empty": sweeps.empty,
        "workers": sweeps.workers,
        "many-workers": sweeps.many_workers,
        "components": lambda: wide.components(arguments.pie),
        "commands": wide.commands,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pie", type=Path, help="frontal CMU-PIE; pie-kim is skipped without it")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(benchmarks)}; by default all"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(benchmarks):
        parser.error(f"there is no benchmark {unknown.pop()}")
    print(f"{sweeps.CORES} cores, {platform.platform()}, Python {platform.python_version()}")
    for name in arguments.names or benchmarks:
        print(f"\n{name}")
        for line in (
            ["skipped: give --pie"] if name == "pie-kim" and not arguments.pie else benchmarks[name]()
        ):
            print(f"  {line}", flush=True)


main()
