"""A Gaussian prior over faces that needs no pixels × pixels matrix."""

import math
from typing import NamedTuple

import numpy as np

from fsr_core.camera import Camera
from fsr_core.cosine import cosines, dct, idct
from fsr_core.warp import shifted

_EXAMPLES = 2048
_LOCAL_SAMPLES = 2048
_LOCAL_FREQUENCIES = 1024
_MISALIGNMENT = 0.02
"""The spread of the shifts that vary the training faces, as a share of the face."""
_EXAMPLE_SHARE = 0.08
"""The weight of the examples' own covariance beside the local one."""
_STATIONARY_SHARE = 0.1
"""Of the examples' power, within the local part's band. Above it the stationary part has all of it."""


class FacePrior(NamedTuple):
    """`x = mean + Σ aᵢ componentᵢ + e`, all as spectra, with standard normal aᵢ and a stationary e."""

    mean: np.ndarray
    examples: np.ndarray
    """The first components: training faces, less the mean. They describe the people who are known."""
    local: np.ndarray
    """The other components, cut to low frequencies. They describe what nearby pixels share in any face."""
    power: np.ndarray
    """The variance of e at each frequency."""

    def _band(self) -> tuple[slice, ...]:
        return np.s_[:, : self.local.shape[1], : self.local.shape[2]]

    def analyse(self, spectra: np.ndarray) -> np.ndarray:
        """Inner products `[n, components]`."""
        pairs = (spectra, self.examples), (spectra[self._band()], self.local)
        return np.hstack([a.reshape(len(a), -1) @ b.reshape(len(b), -1).T for a, b in pairs])

    def synthesise(self, coefficients: np.ndarray) -> np.ndarray:
        """Σ aᵢ componentᵢ: the adjoint of `analyse`."""
        of_examples, of_local = np.hsplit(coefficients, [len(self.examples)])
        spectra = np.tensordot(of_examples, self.examples, 1)
        spectra[self._band()] += np.tensordot(of_local, self.local, 1)
        return spectra

    def gram(self, weights: np.ndarray) -> np.ndarray:
        """The components' inner products with each other, under a weight for each frequency."""
        top = self.analyse(self.examples * weights)
        corner = np.tensordot(self.local * weights[None][self._band()], self.local, ((1, 2), (1, 2)))
        return np.block([[top], [top[:, len(top) :].T, corner]])


def _local_band(camera: Camera) -> tuple[int, ...]:
    """The frequencies that the frames say something about, as far as the budget goes."""
    wanted = np.minimum(camera.shape, 2.5 * math.sqrt(camera.frames) * np.array(camera.low_shape))
    return tuple(np.ceil(wanted * min(1, math.sqrt(_LOCAL_FREQUENCIES / wanted.prod()))).astype(int))


def _local_components(
    faces: np.ndarray, mean: np.ndarray, taper: float, rng: np.random.Generator
) -> np.ndarray:
    """A factor of the covariance of shifted and mirrored faces, tapered with the distance between pixels.

    It is worked out on the coarse grid that holds the frequencies of `mean`.
    """
    picks = np.resize(rng.permutation(2 * len(faces)), _LOCAL_SAMPLES)
    samples = faces[picks // 2]
    samples[picks % 2 == 1] = samples[picks % 2 == 1, :, ::-1]
    shrinkers, tapers = [], []
    for size, coarse in zip(faces.shape[1:], mean.shape, strict=True):
        shrink = (cosines(coarse).T @ cosines(size)[:coarse]).astype(np.float32)
        shrinkers.append(shifted(shrink, rng.normal(0, _MISALIGNMENT * size, len(samples))))
        places = np.arange(coarse) / coarse
        tapers.append(np.exp(-0.5 * ((places[:, None] - places) / taper) ** 2))
    samples = (shrinkers[0] @ samples @ shrinkers[1].mT - idct(mean)).reshape(len(samples), -1)
    covariance = samples.T @ samples * np.kron(tapers[0] / len(samples), tapers[1])
    covariance[np.diag_indices(mean.size)] += 1e-6 * covariance.trace() / math.sqrt(mean.size) + 1e-12
    return dct(np.linalg.cholesky(covariance).T.astype(np.float32).reshape(-1, *mean.shape))


def learn_prior(faces: np.ndarray, camera: Camera, taper: float, rng: np.random.Generator) -> FacePrior:
    """`taper` is the distance over which pixels stay related, as a share of the face."""
    mean = dct(faces.mean(axis=0, dtype=float).astype(np.float32))
    examples = dct(faces[rng.permutation(len(faces))[:_EXAMPLES]]) - mean
    rows, columns = _local_band(camera)
    local = _local_components(faces, mean[:rows, :columns], taper, rng)
    shares = np.ones_like(mean)
    shares[:rows, :columns] = _STATIONARY_SHARE
    # However few the faces, no frequency is ruled out.
    down, across = np.ix_(*(np.pi * np.arange(size) / size for size in mean.shape))
    floor = 1e-5 / (1e-4 + down**2 + across**2) ** 1.5
    power = shares * np.einsum("nyx,nyx->yx", examples, examples) / len(examples) + floor
    examples *= math.sqrt(_EXAMPLE_SHARE / len(examples))
    return FacePrior(mean, examples, local, power.astype(np.float32))
