"""The probabilistic recogniser: the person under whose Gaussian the probe is most likely."""

import numpy as np

from fsr_core.person_models import PersonModels, local_covariance, surprises
from fsr_core.subspace import whitener
from study.components.base import Arrays, Setting
from study.components.domain import Range
from study.components.parameters import parameter
from study.recognizers.subspace import SubspaceRecognizer, require_repeats


class Gaussian(SubspaceRecognizer):
    """`fsr_core.person_models` on the leading principal components."""

    pooling: float = parameter(
        4.0, search=Range(low=0.3, high=100, log=True), stage="refine", ge=1e-3, le=1e6
    )
    """Weight of the covariance that people share, against 1 for a person's own."""
    shrinkage: float = parameter(
        0.1, search=Range(low=0.001, high=1, log=True), stage="refine", ge=1e-6, le=1e6
    )
    """Share of the shared covariance's mean variance added in every direction."""
    mirror: bool = parameter(True, stage="refine")
    """Learn the shared covariance from the mirrored gallery too."""
    neighbors: int = parameter(0, stage="distances", ge=0)
    """Weight the shared covariance towards about this many gallery images most like the probe; 0 for not."""

    def check(self, setting: Setting) -> None:
        require_repeats(setting, "gaussian")

    def enrol(self, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        decomposition = super().enrol(gallery, labels)
        mirrored = self._project(decomposition, gallery[..., ::-1])
        return decomposition | {"mirrored": mirrored[np.argsort(labels, kind="stable")]}

    def refine(self, decomposition: Arrays) -> Arrays:
        fitted = super().refine(decomposition)
        features, labels = fitted["features"], fitted["labels"]
        if self.mirror:  # a mirrored person is one more person, who is never a candidate
            features = np.concatenate([features, decomposition["mirrored"][:, : self.dimension]])
            labels = np.concatenate([labels, labels + labels[-1] + 1])
        places, misses = surprises(features, labels, self.pooling, self.shrinkage)
        return fitted | {"places": places, "surprises": misses.astype(np.float32)}

    def distances(self, fitted: Arrays, probes: np.ndarray) -> np.ndarray:
        features, misses = self._project(fitted, probes), fitted["surprises"].astype(np.float64)
        models = PersonModels(fitted["features"], fitted["labels"], self.pooling)
        total = fitted["features"].var(axis=0).sum()
        if not self.neighbors:
            return models.distances(
                features, whitener(misses.T @ misses / len(misses), self.shrinkage, total)
            )
        local = (local_covariance(probe, fitted["places"], misses, self.neighbors) for probe in features)
        whitenings = (whitener(shared, self.shrinkage, total) for shared in local)
        return np.stack(list(map(models.local_distances, features, whitenings)))
