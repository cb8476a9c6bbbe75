"""Eigenfaces: the nearest gallery image on the leading principal components."""

import numpy as np

from fsr_core.face_space import FaceFeatures
from fsr_core.neighbours import Metric, nearest_distances
from study.components.base import Arrays
from study.components.parameters import parameter
from study.recognizers.subspace import SubspaceRecognizer


class Eigenfaces(SubspaceRecognizer):
    """Turk and Pentland's recogniser. One gallery image a person is enough."""

    metric: Metric = parameter("l2", stage="distances")

    def distances(self, fitted: Arrays, probes: np.ndarray) -> np.ndarray:
        return self._nearest(fitted, self._project(fitted, probes))

    def feature_distances(self, fitted: Arrays, probes: FaceFeatures) -> np.ndarray:
        """Change basis without making pictures, unless the pixels have to be normalised."""
        if self.normalization != "none" or self.gamma != 1:
            return super().feature_distances(fitted, probes)
        axes = fitted["axes"].T
        change = probes.basis.reshape(len(probes.basis), -1) @ axes
        return self._nearest(fitted, probes.features @ change - fitted["mean"] @ axes)

    def _nearest(self, fitted: Arrays, features: np.ndarray) -> np.ndarray:
        return nearest_distances(features, fitted["features"], fitted["labels"], self.metric)
