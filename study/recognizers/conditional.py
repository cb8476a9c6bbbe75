"""The Gaussian recogniser, conditioned on each probe's lighting, pose and noise."""

from dataclasses import replace
from typing import Any

import numpy as np

from fsr_core import conditional_models
from fsr_core.camera import Camera
from fsr_core.conditional_models import Models
from fsr_core.posterior import noise_variance
from fsr_core.subspace import principal_components
from study.components.base import Arrays, Setting
from study.components.domain import Range
from study.components.parameters import parameter
from study.recognizers.subspace import SubspaceRecognizer

MOST_COMPONENTS = 200
COHORT = 16
"""Distances are given as multiples of the mean of this many nearest people's."""
BATCH_VALUES = 1 << 22
"""Entries of the probes' covariances that are held at once."""
_DIRECTIONS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)], float)


class Conditional(SubspaceRecognizer):
    """`fsr_core.conditional_models` on the leading principal components."""

    dimension: int | None = parameter(None, search=Range(low=20, high=120), stage="refine", ge=1)
    pooling: float = parameter(2.0, search=Range(low=0.1, high=30, log=True), stage="refine", ge=1e-2, le=1e6)
    """Weight of the covariance that people share, against 1 for a person's own."""
    shrinkage: float = parameter(
        0.01, search=Range(low=0.001, high=1, log=True), stage="refine", ge=1e-4, le=1e6
    )
    """Share of the shared covariance's mean variance added in every direction."""
    spread: float = parameter(0.01, search=Range(low=0.001, high=1, log=True), stage="refine", ge=0, le=1e6)
    """Share of the covariance of all faces that is added to it."""
    mirror: float = parameter(0.5, search=Range(low=0.02, high=1, log=True), stage="refine", ge=1e-3, le=1)
    """Weight of a mirrored gallery image in its person's model."""
    shift: float = parameter(1.0, ge=0, le=8)
    """How far the gallery is shifted to learn the shared covariance, in 32nds of a face's height."""
    neighbors: int = parameter(60, search=Range(low=10, high=300, log=True), stage="distances", ge=1)
    """The shared covariance is weighted towards about this many gallery images most like the probe."""
    candidates: int = parameter(16, stage="distances", ge=1)
    """People who are scored under the probe's own covariance."""
    refilm: bool = parameter(True)
    """With `train_on: camera`: film the sharp gallery without noise, and model the probes' noise."""
    psf_sigma: float | None = parameter(None, ge=0, le=64)
    """The blur that it is filmed with then; by default the camera's."""

    @property
    def films_gallery(self) -> bool:
        return self.refilm and self.train_on == "camera"

    def defaults(self, setting: Setting) -> dict[str, Any]:
        return {
            "dimension": min(80, self.ceilings(setting)["dimension"]),
            "psf_sigma": setting.camera.psf_sigma,
        }

    def ceilings(self, setting: Setting) -> dict[str, int]:
        height, width = setting.camera.shape
        return {"dimension": min(2 * setting.gallery - 1, height * width, MOST_COMPONENTS)}

    def enrol(self, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        return self._enrol(gallery, labels, Camera(gallery.shape[1:], scale=1))

    def enrol_through(self, camera: Camera, gallery: np.ndarray, labels: np.ndarray) -> Arrays:
        assumed = camera if self.psf_sigma is None else replace(camera, psf_sigma=self.psf_sigma)
        return self._enrol(gallery, labels, assumed) | {"noise": np.sqrt([noise_variance(camera)])}

    def _enrol(self, gallery: np.ndarray, labels: np.ndarray, camera: Camera) -> Arrays:
        order = np.argsort(labels, kind="stable")
        gallery, offsets = gallery[order], _DIRECTIONS * self.shift * gallery.shape[1] / 32

        def view(offset: np.ndarray) -> np.ndarray:
            moved = camera.moving(offset[None, None])
            faces = (moved.rows[0, 0] @ gallery @ moved.columns[0, 0].T).astype(np.float32)  # type: ignore[union-attr]
            return np.stack([self._samples(faces), self._samples(faces[..., ::-1])])

        plain = view(offsets[0])
        mean, axes = principal_components(np.concatenate(plain), MOST_COMPONENTS)
        views = [
            (plain - mean) @ axes.T,
            *((view(offset) - mean) @ axes.T for offset in offsets[1:] if self.shift),
        ]
        return {"mean": mean, "axes": axes, "faces": np.stack(views), "labels": labels[order]}

    def refine(self, enrolled: Arrays) -> Arrays:
        faces = enrolled["faces"][..., : self.dimension]
        models = conditional_models.learn(
            faces, enrolled["labels"], self.pooling, self.mirror, self.shrinkage, self.spread
        )
        kept = {name: enrolled[name] for name in ("mean", "noise") if name in enrolled}
        return kept | models._asdict() | {"axes": enrolled["axes"][: self.dimension]}

    def distances(self, fitted: Arrays, probes: np.ndarray) -> np.ndarray:
        models = Models(*(fitted[name] for name in Models._fields))
        size = BATCH_VALUES // len(fitted["axes"]) ** 2
        options = self.neighbors, self.shrinkage, self.candidates
        found = np.concatenate(
            [
                conditional_models.distances(
                    models, self._project(fitted, batch), self._noise(fitted, batch), *options
                )
                for batch in np.split(probes, range(size, len(probes), size))
            ]
        )
        # Each probe has its own covariance, so only relative distances can share a threshold.
        return found / (np.sort(found, axis=1)[:, :COHORT].mean(axis=1, keepdims=True) + 1e-30)

    def _noise(self, fitted: Arrays, probes: np.ndarray) -> np.ndarray | float:
        """Each probe's covariance of the camera's noise, as normalising leaves it: dark faces have more.

        Neighbouring pixels are nudged in opposite directions, so that the face's overall level stays.
        """
        if "noise" not in fitted:
            return 0.0
        nudge = (fitted["noise"] * (-1) ** np.indices(probes.shape[1:]).sum(axis=0)).astype(np.float32)
        lit = np.maximum(probes, np.abs(nudge))
        deviations = (self._samples(lit + nudge) - self._samples(lit)).astype(np.float32)
        return np.stack([(scaled := fitted["axes"] * one) @ scaled.T for one in deviations])
