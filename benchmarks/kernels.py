"""Two kernels of Kim's method against their peers, on one thread, for 748 ORL probes at 64→16."""

import numpy as np
import spams
from sklearn.linear_model import orthogonal_mp

from benchmarks import per_image
from benchmarks.timing import median_seconds
from fsr_core import sparse_coding, weighted_gradient
from fsr_core.camera import Camera
from fsr_core.dictionary import learn_dictionary
from fsr_core.interpolation import resize
from fsr_core.patches import PatchGrid, derivatives
from study.data.load import load
from study.data.options import DataOptions

CAMERA = Camera((64, 64), scale=4, psf_sigma=1.5)
PROBES, SHARDS = 748, 8


def _frames() -> np.ndarray:
    faces = load(DataOptions(size=CAMERA.shape)).pixels[:, 0] / np.float32(255)
    faces = np.concatenate([faces, faces[:, :, ::-1]])[:PROBES]
    return CAMERA.digitise(CAMERA.forward(faces), [])


def omp(rounds: int = 15) -> tuple[float, float]:
    """Seconds for ours and for SPAMS to code 47,872 patches in float32, by 3 of 512 atoms.

    SPAMS's `omp` is the order-recursive variant, which picks other atoms after the first. So our codes
    are checked against scikit-learn's, and our squared error to be within 15% of SPAMS's.
    """
    patches = PatchGrid(CAMERA.low_shape).cut(derivatives(_frames()))
    atoms = learn_dictionary(patches, per_image.ATOMS, per_image.SPARSITY, np.random.default_rng(0))

    def ours() -> sparse_coding.Codes:
        return sparse_coding.omp(patches, atoms, per_image.SPARSITY)

    def peer() -> np.ndarray:
        return spams.omp(patches.T, D=atoms.T, L=per_image.SPARSITY, eps=0.0, numThreads=1)

    decoded = ours().decode(atoms)
    sample = patches[::100].astype(float)
    expected = orthogonal_mp(atoms.T.astype(float), sample.T, n_nonzero_coefs=per_image.SPARSITY).T @ atoms
    agreement = np.mean(np.abs(decoded[::100] - expected).max(axis=1) < 1e-4)
    np.testing.assert_array_less(0.99, agreement)  # rounding decides between atoms that nearly tie
    errors = [np.square(patches - result).sum() for result in (decoded, peer().T @ atoms)]
    np.testing.assert_allclose(errors[0], errors[1], rtol=0.15)
    our_seconds, peer_seconds = median_seconds([ours, peer], rounds)
    return our_seconds, peer_seconds


def descent(rounds: int = 3) -> tuple[float, float]:
    """Seconds for ours and for a scipy.ndimage loop to take 30 steps from X₀, at the paper's settings.

    Ours works in shards as a sweep does, and pays for the transform of X₀, which a sweep caches.
    """
    frames = _frames()
    initial = resize(frames, CAMERA.shape)
    settings = 0.05, 0.7, 0.3, per_image.ITERATIONS

    def ours() -> list[np.ndarray]:
        weighted_gradient._propagator.cache_clear()
        shards = zip(np.array_split(initial, SHARDS), np.array_split(frames, SHARDS), strict=True)
        blocks = (weighted_gradient.spectra(*shard, CAMERA) for shard in shards)
        return [weighted_gradient.descend(block, CAMERA, *settings) for block in blocks]

    def peer() -> list[np.ndarray]:
        return [per_image.descend(x, y, CAMERA, *settings) for x, y in zip(initial, frames, strict=True)]

    np.testing.assert_allclose(np.concatenate(ours()), peer(), atol=1e-5)
    our_seconds, peer_seconds = median_seconds([ours, peer], rounds)
    return our_seconds, peer_seconds
