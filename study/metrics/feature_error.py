"""Gunturk's eq. 33: the error of a reconstruction in the face space."""

from typing import Any

import numpy as np

from fsr_core.face_space import principal_axes
from fsr_core.metrics import feature_error
from study.components.base import Arrays, Setting
from study.components.parameters import parameter
from study.metrics.base import Metric, Probes


class FeatureError(Metric):
    """The face space Φ is that of the prior's faces, and so the same for every method."""

    title = "feature error"
    higher_is_better = False
    digits = 3
    tolerance = 0.002
    needs_truth = True
    in_tables = False
    order = 12

    dimension: int | None = parameter(None, ge=1)

    def defaults(self, setting: Setting) -> dict[str, Any]:
        return {"dimension": setting.feature_dimension}

    def fit(self, faces: np.ndarray) -> Arrays:
        assert self.dimension
        return {"axes": principal_axes(faces.reshape(len(faces), -1), self.dimension)[0]}

    def score(self, fitted: Arrays, probes: Probes) -> np.ndarray:
        assert probes.estimates is not None and probes.truth is not None
        count, axes = len(probes.truth), fitted["axes"].T
        return feature_error(
            probes.estimates.reshape(count, -1) @ axes, probes.truth.reshape(count, -1) @ axes
        )
