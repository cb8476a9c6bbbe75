"""Super-resolution by coupled dictionaries (Kim's section III.A), which gives the descent its start."""

from collections.abc import Callable

import numpy as np

from fsr_core.camera import Camera
from fsr_core.chunks import chunks
from fsr_core.dictionary import fit_atoms, learn_dictionary
from fsr_core.interpolation import resize
from fsr_core.patches import PatchGrid, derivatives
from fsr_core.sparse_coding import Codes

Coder = Callable[[np.ndarray, np.ndarray], Codes]
"""Codes signals over a dictionary."""

_PATCHES = 40_000
_RIDGE = 3


def training_patches(
    faces: np.ndarray, camera: Camera, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """For about 40,000 patches: the features that the camera gives, and the detail that bicubic misses."""
    grid = PatchGrid(camera.low_shape)
    faces = faces[rng.permutation(len(faces))[: -(-_PATCHES // len(grid))]]
    frames = camera.digitise(camera.forward(faces)[None], [rng])[0]
    return grid.cut(derivatives(frames)), grid.cut(faces - resize(frames, camera.shape), camera.scale)


def coupled_dictionaries(
    faces: np.ndarray, camera: Camera, count: int, sparsity: int, coder: Coder, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """F D_l and D_h, of up to `count` atoms: a patch's code in the first gives its detail in the second."""
    features, details = training_patches(faces, camera, rng)
    low = learn_dictionary(features, count, sparsity, rng)
    return low, fit_atoms(coder(features, low), details, len(low), _RIDGE)


def sparse_image(
    frames: np.ndarray, low: np.ndarray, high: np.ndarray, coder: Coder, camera: Camera
) -> np.ndarray:
    """Faces `[n, height, width]` from frames `[n, h, w]`: bicubic, plus the detail of each patch's code."""
    grid = PatchGrid(camera.low_shape)
    faces = resize(frames, camera.shape)
    for part in chunks(len(frames), len(grid) * low.shape[1]):
        codes = coder(grid.cut(derivatives(frames[part])), low)
        faces[part] += grid.merge(codes.decode(high), camera.scale)
    return faces
