"""What the built-in recognisers share: normalised faces on their leading principal components."""

from typing import Any

import numpy as np

from fsr_core.photometric import Normalization, normalize
from fsr_core.subspace import principal_components
from study.components.base import Arrays, Setting
from study.components.domain import Range
from study.components.parameters import parameter
from study.recognizers.base import Recognizer

MOST_COMPONENTS = 600


def require_repeats(setting: Setting, name: str) -> None:
    """Refuse a gallery that shows nothing of how one person's images vary."""
    if setting.gallery <= setting.people:
        raise ValueError(
            f"{name} needs two or more gallery images of a person: "
            "raise protocol.gallery, or use recognizer.name=eigenfaces"
        )


class SubspaceRecognizer(Recognizer):
    """Principal components nest, so one decomposition of the gallery serves every `dimension`.

    At the camera's own resolution, it keeps as many components as there are.
    """

    takes_frames = True

    dimension: int | None = parameter(None, search=Range(low=20, high=300), stage="refine", ge=1)
    """Principal components kept; by default 100, or as many as the gallery has."""
    normalization: Normalization = parameter("none")
    gamma: float = parameter(1.0, ge=0.01, le=4)
    """Pixels are raised to this power before they are normalised."""

    def defaults(self, setting: Setting) -> dict[str, Any]:
        return {"dimension": min(100, self.ceilings(setting)["dimension"])}

    def ceilings(self, setting: Setting) -> dict[str, int]:
        height, width = setting.camera.shape
        return {"dimension": max(min(setting.gallery - 1, height * width, MOST_COMPONENTS), 1)}

    def enrol(self, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        samples = self._samples(gallery)
        mean, axes = principal_components(samples, MOST_COMPONENTS)
        order = np.argsort(labels, kind="stable")
        features = (samples - mean) @ axes.T
        return {"mean": mean, "axes": axes, "features": features[order], "labels": labels[order]}

    def refine(self, decomposition: Arrays) -> Arrays:
        return {
            "mean": decomposition["mean"],
            "axes": decomposition["axes"][: self.dimension],
            "features": decomposition["features"][:, : self.dimension].copy(),
            "labels": decomposition["labels"],
        }

    def _samples(self, faces: np.ndarray) -> np.ndarray:
        return normalize(faces, self.normalization, self.gamma).reshape(len(faces), -1)

    def _project(self, fitted: Arrays, faces: np.ndarray) -> np.ndarray:
        return (self._samples(faces) - fitted["mean"]) @ fitted["axes"].T
