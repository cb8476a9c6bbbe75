"""Choosing the executor that a config asks for."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from study.components.resources import Resources
from study.config.schema import Config
from study.execution.capacity import demands, refuse_unmet, this_machine
from study.execution.disk_cache import DiskCache
from study.execution.executor import Executor
from study.execution.head_start import HeadStartExecutor
from study.execution.inline import InlineExecutor
from study.execution.ray_session import starting_ray
from study.versions import cache_version


@contextmanager
def executor_for(
    config: Config,
    cache: Path | None,
    *,
    brief: bool = False,
    head_start: bool = False,
    needs: dict[str, Resources] | None = None,
) -> Iterator[Executor]:
    """`brief` work would end before a local Ray has started, so it runs in this process.

    With `head_start`, for work in short steps, this process computes until a local Ray is ready.
    `needs` stand in for the config's own, where other configs will share the executor.
    """
    disk = DiskCache(cache, cache_version()) if cache else None
    needs = demands(config) if needs is None else needs
    if config.compute.address == "inline" or (brief and not needs and config.compute.address == "local"):
        for name, demand in needs.items():
            refuse_unmet(demand, [this_machine()], name)
        yield InlineExecutor(disk, config.search.timeout)
        return
    with starting_ray(config.compute) as starting:

        def connect() -> Executor:
            starting.connect()
            from study.execution.on_ray import RayExecutor  # which imports Ray

            executor = RayExecutor(disk, config.search.timeout)
            for name, demand in needs.items():
                executor.require(demand, name)
            return executor

        if head_start and not needs and not starting.is_ready():
            yield HeadStartExecutor(disk, config.search.timeout, starting.is_ready, connect)
        else:
            yield connect()
