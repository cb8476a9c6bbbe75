"""Recognisers that turn each face into a vector, and compare the vectors."""

from abc import abstractmethod

import numpy as np

from fsr_core.adaptation import Adaptation, learn_adaptation
from fsr_core.neighbours import Metric, nearest_distances, unit_length
from fsr_core.subspace import person_means
from study.components.base import Arrays, Setting
from study.components.outputs import real_array
from study.components.parameters import parameter
from study.recognizers.base import Recognizer

BATCH = 256
MOST_ADAPTED = 8192
"""Features beyond which the square matrices of `adapt` would take minutes and gigabytes."""


class EmbeddingRecognizer(Recognizer):
    """Write `embed`. A probe's distance to a person is that to the person's nearest gallery vector.

    With `adapt`, it is that to where the person's mean vector is expected after camera and method.
    """

    flip: bool = parameter(False)
    """Average each face's vector with that of its mirror image."""
    metric: Metric = parameter("cosine", stage="refine")
    adapt: bool = parameter(False, stage="refine")
    """Learn from the prior's faces what camera and method do to the vectors."""
    adapt_faces: int = parameter(1000, stage="refine", ge=2)
    """The most faces that it learns from."""

    @abstractmethod
    def embed(self, faces: np.ndarray) -> np.ndarray:
        """`[n, features]` for `faces [n, height, width]` in [0, 1], each whatever the others are."""

    def check(self, setting: Setting) -> None:
        if self.adapt and self.train_on != "high_res":
            raise ValueError("adapt matches probes with a sharp gallery, so it needs train_on=high_res")
        if self.adapt and setting.training < 4:
            raise ValueError("adapt needs a prior of at least four faces")

    def features_of(self, faces: np.ndarray) -> np.ndarray:
        alike = self.at("enrol")  # gallery and probes must be embedded alike
        features = alike._embedded(faces)
        return (features.astype(float) + alike._embedded(faces[:, :, ::-1])) / 2 if self.flip else features

    def _embedded(self, faces: np.ndarray) -> np.ndarray:
        batches = (
            np.ascontiguousarray(faces[start : start + BATCH]) for start in range(0, len(faces), BATCH)
        )
        return np.concatenate([real_array(self.embed(b), "embed", (len(b), None)) for b in batches])

    def enrol(self, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        order = np.argsort(labels, kind="stable")
        return {"features": self.features_of(gallery)[order], "labels": labels[order]}

    def adapted(self, enrolled: Arrays, sharp: np.ndarray, degraded: np.ndarray) -> Arrays:
        """`sharp` and `degraded` are the features of the same training faces."""
        if sharp.shape[1] > MOST_ADAPTED:
            raise ValueError(f"adapt takes up to {MOST_ADAPTED} features, not {sharp.shape[1]}")
        adaptation = learn_adaptation(self._scaled(sharp), self._scaled(degraded))
        means = person_means(self._scaled(enrolled["features"]), enrolled["labels"])
        people = {"features": adaptation.predicted(means), "labels": np.arange(len(means))}
        return enrolled | people | adaptation._asdict()

    def distances(self, enrolled: Arrays, probes: np.ndarray) -> np.ndarray:
        features = self.features_of(probes)
        if self.adapt:
            adaptation = Adaptation(*(enrolled[name] for name in Adaptation._fields))
            features = adaptation.observed(self._scaled(features))
        return nearest_distances(features, enrolled["features"], enrolled["labels"], self.metric)

    def _scaled(self, features: np.ndarray) -> np.ndarray:
        return unit_length(features.astype(float)) if self.metric == "cosine" else features


def adapts(recognizer: Recognizer) -> bool:
    return isinstance(recognizer, EmbeddingRecognizer) and recognizer.adapt
