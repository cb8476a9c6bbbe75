"""What a result stores about a metric, so that it can be shown without the metric's code."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

RATE, MARGIN, PICTURE_QUALITY = "rate", "margin", "psnr"
"""The metrics that decide: which candidate is better, which of two equal ones, and whose pictures are."""
OPEN_SET_RATE = "open_set_rate"
"""Its threshold is the one that an exported model keeps."""
USUAL_FAR = 0.01
NEAR_TIES, NEAR_TIE_SHARE = 2, 0.005
"""The probes that another processor may decide differently: the larger of a count and a share."""


def threshold_of(metric: str) -> str:
    """The field of a score that holds the distance below which the metric accepts."""
    return f"{metric}_threshold"


def far_of(metric: str) -> str:
    """The field that holds the false-accept rate which that threshold really got."""
    return f"{metric}_far"


@dataclass(frozen=True)
class MetricDescription:
    """The fields are those of `Metric`."""

    name: str
    title: str
    higher_is_better: bool
    digits: int | None
    is_share: bool
    tolerance: float | None
    in_tables: bool

    @property
    def heading(self) -> str:
        return f"{self.title} (%)" if self.is_share else self.title

    def show(self, value: float) -> str:
        if self.is_share:
            return f"{100 * value:.{self.digits or 1}f}"
        return f"{value:.4g}" if self.digits is None else f"{value:.{self.digits}f}"

    def agrees(self, recorded: float, recomputed: float, leeway: float = 0) -> bool:
        """A share without a tolerance of its own may differ by `leeway`."""
        if self.tolerance is None and not self.is_share:
            return math.isclose(recorded, recomputed, rel_tol=1e-3, abs_tol=1e-9)
        return abs(recorded - recomputed) <= (self.tolerance or leeway) + 1e-12


def disagreements(
    metrics: Iterable[MetricDescription],
    recorded: Mapping[str, float],
    recomputed: Mapping[str, float | None],
    probes: int,
) -> list[str]:
    """A line for each recorded metric that is not given again within its tolerance.

    Shares must be equal, unless the margin shows that the same `probes` were rounded differently. Then a near
    tie may have fallen the other way.
    """
    is_rounded_differently = recorded.get(MARGIN) != recomputed.get(MARGIN)
    leeway = max(NEAR_TIES / probes, NEAR_TIE_SHARE) if is_rounded_differently else 0
    pairs = ((one, recorded[one.name], recomputed.get(one.name)) for one in metrics if one.name in recorded)
    return [
        f"{metric.name}: {before:.6g} → {'none' if now is None else format(now, '.6g')}"
        for metric, before, now in pairs
        if now is None or not metric.agrees(before, now, leeway)
    ]
