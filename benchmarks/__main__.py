"""`python -m benchmarks [--data FOLDER] [NAME…]`: both sides of each comparison, measured in one run."""

import argparse
import platform
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import embedding, kernels, search, sequences, sweeps, wide


def small_kernels() -> Iterator[str]:
    pairs: dict[str, Callable[[], tuple[float, float]]] = {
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
        "pie-kim": lambda: sweeps.pie_kim(f"data.path={pie}"),
        "fixed-costs": lambda: sweeps.fixed_costs(f"data.path={pie}"),
        "empty": sweeps.empty,
        "workers": sweeps.workers,
        "many-workers": sweeps.many_workers,
        "components": wide.components,
        "crowds": wide.crowds,
        "recognizers": lambda: wide.recognizer_sweeps(f"data.path={pie}"),
        "uneven": sweeps.uneven_trials,
        "search": lambda: search.searches(arguments.data, arguments.figure),
        "window": search.windows,
        "embedding": embedding.against_a_bare_loop,
        "commands": wide.commands,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the real face sets; pie-kim needs its pie-frontal")
    parser.add_argument("--figure", type=Path, default=Path("search.png"), help="where search draws")
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"of {', '.join(benchmarks)}; by default all"
    )
    arguments = parser.parse_args()
    pie = arguments.data and (arguments.data / "pie-frontal").resolve()
    if unknown := set(arguments.names) - set(benchmarks):
        parser.error(f"there is no benchmark {unknown.pop()}")
    print(f"{sweeps.CORES} cores, {platform.platform()}, Python {platform.python_version()}")
    for name in arguments.names or benchmarks:
        print(f"\n{name}")
        is_skipped = name in ("pie-kim", "fixed-costs", "recognizers") and not pie
        for line in ["skipped: give --data"] if is_skipped else benchmarks[name]():
            print(f"  {line}", flush=True)


main()
