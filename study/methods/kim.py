"""Kim et al.: a sparse initial image, a bilateral filter, then the weighted-gradient descent."""

from typing import Literal

import numpy as np

from fsr_core.bilateral import bilateral
from fsr_core.camera import Camera
from fsr_core.sparse_coding import Codes, lasso, omp
from fsr_core.sparse_image import coupled_dictionaries, sparse_image
from fsr_core.weighted_gradient import descend, spectra, step_limit
from study.components.base import Arrays, Setting
from study.components.domain import Range
from study.components.parameters import parameter
from study.methods.base import Method, assumed_blur


class Kim(Method):
    prior_weight: float = parameter(
        0.05, key="lambda", search=Range(low=0.001, high=1, log=True), stage="reconstruct", ge=0
    )
    """λ in eq. 4."""
    omega: float = parameter(0.7, search=Range(low=0, high=1), stage="reconstruct", ge=0, le=1)
    """ω in eq. 6."""
    beta: float = parameter(0.3, search=Range(low=0.05, high=1.5), stage="reconstruct", gt=0)
    """The step β in eq. 4."""
    iterations: int = parameter(30, stage="reconstruct", ge=0, le=1_000_000)
    psf_sigma: float | None = assumed_blur()
    coder: Literal["omp", "lasso"] = parameter("omp")
    atoms: int = parameter(512, ge=1, le=4096)
    sparsity: int = parameter(3, ge=1, le=32)
    """Atoms a patch under OMP, which also learns the low-resolution dictionary for the LASSO."""
    lasso_penalty: float = parameter(0.1, ge=0.001, lt=1)
    """The weight of ‖α‖₁, for features of unit length."""
    bilateral_spatial: float = parameter(1.0, stage="prepare", ge=0, le=8)
    bilateral_range: float = parameter(0.05, stage="prepare", ge=0)

    def check(self, setting: Setting) -> None:
        limit = step_limit(self.assumed(setting.camera), self.prior_weight, self.omega)
        if self.beta >= limit:
            raise ValueError(
                f"the descent diverges: with lambda {self.prior_weight:.4g} and omega {self.omega:.4g}, "
                f"beta must be below {limit:.4g}, and is {self.beta:.4g}"
            )

    def _code(self, features: np.ndarray, dictionary: np.ndarray) -> Codes:
        if self.coder == "lasso":
            return lasso(features, dictionary, self.lasso_penalty)
        return omp(features, dictionary, self.sparsity)

    def fit(self, faces: np.ndarray, camera: Camera, rng: np.random.Generator) -> Arrays:
        low, high = coupled_dictionaries(faces, camera, self.atoms, self.sparsity, self._code, rng)
        return {"low": low, "high": high}

    def prepare(self, prior: Arrays, frames: np.ndarray, motion: np.ndarray, camera: Camera) -> Arrays:
        sparse = sparse_image(frames[:, 0], prior["low"], prior["high"], self._code, camera)
        initial = bilateral(sparse, self.bilateral_spatial, self.bilateral_range)
        return {"spectra": spectra(initial, frames[:, 0], camera)}

    def reconstruct(self, prior: Arrays, probes: Arrays, camera: Camera) -> np.ndarray:
        return descend(probes["spectra"], camera, self.prior_weight, self.omega, self.beta, self.iterations)
