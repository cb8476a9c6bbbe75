"""Pixel-domain super-resolution by projection onto convex sets (Patti, Sezan and Tekalp, 1997).

Every observed pixel gives a set: the faces that explain it to within a tolerance. One more set holds
the faces with values in [0, 1].
"""

import numpy as np

from fsr_core.camera import Camera
from fsr_core.chunks import chunks
from fsr_core.interpolation import resize


def project(
    frames: np.ndarray,
    motion: np.ndarray,
    camera: Camera,
    *,
    iterations: int,
    tolerance: float,
    relaxation: float,
) -> np.ndarray:
    """Faces `[n, height, width]`, after `iterations` passes over the frames from the bilinear start.

    A frame's pixels are projected on together, each scaled by its row sum of H Hᵀ. That is the exact
    projection where their footprints do not overlap, and stable for `relaxation` below 2 where they do.
    """
    faces = resize(frames[:, 0], camera.shape, "bilinear")
    for part in chunks(len(faces), faces[0].size):
        estimate = faces[part]
        observed = np.ascontiguousarray(frames[part].swapaxes(0, 1))[:, :, None]
        views = [camera.moving(motion[part, frame, None]) for frame in range(len(observed))]
        gains = [relaxation / view.forward(view.adjoint(np.ones_like(observed[0]))) for view in views]
        for _ in range(iterations):
            for view, frame, gain in zip(views, observed, gains, strict=True):
                residual = frame - view.forward(estimate)
                estimate += view.adjoint(gain * (residual - residual.clip(-tolerance, tolerance)))
            estimate.clip(0, 1, out=estimate)
    return faces
