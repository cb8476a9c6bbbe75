"""What `study.sweep` and `study.run` return."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from study.errors import InputError, Stopped
from study.evaluation.distances import read_distances
from study.evaluation.scorecard import OWN, Scorecard
from study.tracking.records import DISTANCES_FILE, TEST_SHEET_FILE

if TYPE_CHECKING:
    import pandas as pd


def frame(rows: Any, index: Any = None, columns: Any = None) -> pd.DataFrame:
    import pandas as pd  # the command line does without it

    return pd.DataFrame(rows, index, columns)


@dataclass(frozen=True, repr=False)
class Result:
    """Given by `study.sweep` for the winner on the test probes, and by `study.run`."""

    summary: dict[str, Any]
    """What `--json` prints."""
    scorecard: Scorecard
    _fetch: Callable[[str], bytes]
    """A file of its MLflow run, by name."""

    def __repr__(self) -> str:
        return "\n".join([self.summary["answer"], *(f"Warning: {text}" for text in self.summary["warnings"])])

    def _repr_html_(self) -> str:
        from study.results.in_html import result_html

        try:
            sheet = self._fetch(TEST_SHEET_FILE)
        except (Stopped, KeyError):  # the scores are shown without it
            sheet = b""
        return result_html(self.scorecard, self.summary["findings"], sheet)

    @property
    def scores(self) -> pd.DataFrame:
        """A row for the method and each of its controls."""
        return frame(list(self.scorecard.scores.values()), list(self.scorecard.scores))

    @property
    def probes(self) -> pd.DataFrame:
        """A row for each probe: its person, the prediction, its metrics, and its rank under each control.

        Impostors' probes come last, without ranks or metrics, and add the columns `impostor` and `accepted`.
        """
        return frame(self.scorecard.probe_rows())

    @property
    def distances(self) -> pd.DataFrame:
        """A row for each of `probes`, and a column for each enrolled person."""
        return self.distances_of(OWN)

    def distances_of(self, control: str) -> pd.DataFrame:
        """As `distances`, for another row of `scores`, such as `bicubic`."""
        if control not in list(self.scorecard.contenders):
            raise InputError(
                f"there are no distances of {control!r}; choose from {', '.join(self.scorecard.contenders)}"
            )
        return frame(read_distances(self._distances_file, control), columns=self.scorecard.people)

    @cached_property
    def _distances_file(self) -> bytes:
        return self._fetch(DISTANCES_FILE)
