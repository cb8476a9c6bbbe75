"""How well one threshold on the distance tells the right person from others."""

import numpy as np

from study.metrics.base import SetMetric, ThresholdMetric
from study.metrics.pairs import Curve, Pairs


class Auc(SetMetric):
    """The area under the ROC curve: the chance that a genuine pair is nearer than another pair."""

    title = "AUC"
    is_share = True
    digits = 2
    tolerance = 0.001
    in_tables = False
    order = 20

    def measure(self, pairs: Pairs) -> float:
        false, true = pairs.verification.corners
        return float(np.diff(false) @ (true[1:] + true[:-1]) / 2)


class Eer(SetMetric):
    """The equal error rate: where the ROC curve has as many false rejects as false accepts."""

    title = "EER"
    higher_is_better = False
    is_share = True
    tolerance = 0.001
    in_tables = False
    order = 21

    def measure(self, pairs: Pairs) -> float:
        false, true = pairs.verification.corners
        return float(np.interp(1, false + true, false))


class Tar(ThresholdMetric):
    """The true-accept rate: the share of probes that are accepted as their own person."""

    title = "TAR"
    in_tables = False
    order = 22

    def curve(self, pairs: Pairs) -> Curve:
        return pairs.verification


class OpenSetRate(ThresholdMetric):
    """The share of enrolled people's probes whose own person is nearest, and near enough."""

    title = "open-set rate"
    in_tables = False
    order = 23

    def curve(self, pairs: Pairs) -> Curve | None:
        return pairs.open_set
