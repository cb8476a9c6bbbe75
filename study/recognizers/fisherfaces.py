"""Fisherfaces: the nearest gallery image along the directions that best tell people apart."""

import numpy as np

from fsr_core.subspace import discriminants, person_means, whitener, within_covariance
from study.components.base import Arrays, Setting
from study.components.parameters import parameter
from study.recognizers.eigenfaces import Eigenfaces
from study.recognizers.subspace import require_repeats

_SAFE_LOAD = 0.2
"""Components per degree of freedom up to which the within-person scatter is trusted as measured."""


class Fisherfaces(Eigenfaces):
    """Belhumeur, Hespanha and Kriegman's recogniser: discriminant analysis of the eigenfaces' features."""

    shrinkage: float | None = parameter(None, stage="refine", ge=0, le=1e6)
    """Share of the mean within-person variance added in every direction; by default as needed."""

    def check(self, setting: Setting) -> None:
        require_repeats(setting, "fisherfaces")

    def enrol(self, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        decomposition = super().enrol(gallery, labels)
        features, labels = decomposition["features"], decomposition["labels"]
        return decomposition | {
            "means": person_means(features, labels),
            "within": within_covariance(features, labels),
        }

    def refine(self, decomposition: Arrays) -> Arrays:
        fitted = super().refine(decomposition)
        images, kept = fitted["features"].shape
        means = decomposition["means"][:, :kept]
        ridge = self.shrinkage
        if ridge is None:
            ridge = max(kept / max(images - len(means), 1) - _SAFE_LOAD, 0)
        whiten = whitener(decomposition["within"][:kept, :kept], ridge, means.var(axis=0).sum())
        directions = discriminants(means, whiten).astype(np.float32)
        return fitted | {"axes": directions @ fitted["axes"], "features": fitted["features"] @ directions.T}
