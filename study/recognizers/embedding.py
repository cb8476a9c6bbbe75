"""Recognisers that turn each face into a vector, and compare the vectors."""

from abc import abstractmethod

import numpy as np

from fsr_core.neighbours import Metric, nearest_distances
from study.components.base import Arrays
from study.components.outputs import real_array
from study.components.parameters import parameter
from study.recognizers.base import Recognizer

BATCH = 256


class EmbeddingRecognizer(Recognizer):
    """Write `embed`. A probe's distance to a person is that to the person's nearest gallery vector."""

    metric: Metric = parameter("cosine", stage="distances")

    @abstractmethod
    def embed(self, faces: np.ndarray) -> np.ndarray:
        """`[n, features]` for `faces [n, height, width]` in [0, 1], each whatever the others are."""

    def enrol(self, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        order = np.argsort(labels, kind="stable")
        return {"features": self._features(gallery)[order], "labels": labels[order]}

    def distances(self, enrolled: Arrays, probes: np.ndarray) -> np.ndarray:
        features = self.at("enrol")._features(probes)  # gallery and probes must be embedded alike
        return nearest_distances(features, enrolled["features"], enrolled["labels"], self.metric)

    def _features(self, faces: np.ndarray) -> np.ndarray:
        batches = (faces[start : start + BATCH] for start in range(0, len(faces), BATCH))
        return np.concatenate([real_array(self.embed(b), "embed", (len(b), None)) for b in batches])
