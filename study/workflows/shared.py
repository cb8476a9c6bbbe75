"""What the sweeps of one command share: an executor with its caches, and the process that logs to MLflow."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from study.config.schema import Config
from study.execution.capacity import demands
from study.execution.choice import executor_for
from study.execution.executor import Executor
from study.tracking.logger_process import LoggerProcess
from study.tracking.sqlite_file import checkpoint
from study.tracking.tracker import Tracker
from study.workspace import Workspace


class Shared:
    """Each starts when first needed, and ends with `stack`."""

    def __init__(self, stack: ExitStack, configs: Iterable[Config]) -> None:
        self._stack = stack
        self._needs = {name: demand for config in configs for name, demand in demands(config).items()}
        self._executor: Executor | None = None
        self._loggers: dict[str | None, LoggerProcess] = {}

    @contextmanager
    def executor(self, config: Config, cache: Path) -> Iterator[Executor]:
        """For one sweep. What only earlier sweeps have used is freed when it ends."""
        self._executor = self._executor or self._stack.enter_context(
            executor_for(config, cache, needs=self._needs)
        )
        yield self._executor
        self._executor.release()

    def logger(self, workspace: Workspace) -> LoggerProcess:
        if workspace.tracking not in self._loggers:
            if database := Tracker(workspace).database:
                self._stack.callback(checkpoint, database)
            self._loggers[workspace.tracking] = logger = LoggerProcess(workspace)
            self._stack.callback(logger.close)
        return self._loggers[workspace.tracking]
