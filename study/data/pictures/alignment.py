"""Crop a face by its eyes and mouth, as Gunturk et al. do."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from study.data.pixels import resized
from study.errors import InputError

TARGETS = np.array([(0.28, 0.30), (0.72, 0.30), (0.50, 0.82)])
"""Where the two eyes and the mouth land: (x, y) in fractions of the crop's width and height."""

_FLATTEST = 0.05  # the least height of the landmarks' triangle, over its longest side


def aligned(
    frames: Iterable[np.ndarray], landmarks: np.ndarray, size: tuple[int, int], what: str
) -> Iterator[np.ndarray]:
    """Every frame under the one affine map that takes `landmarks`, (x, y) by row, to the targets.

    One map serves a whole clip, so that the face's motion stays in it.
    """
    across, down = landmarks[1:] - landmarks[0]
    turn = across[0] * down[1] - across[1] * down[0]
    if abs(turn) <= _FLATTEST * max(across @ across, down @ down):
        raise InputError(f"{what}: the eyes and the mouth lie on one line.")
    points = landmarks[[1, 0, 2]] if turn < 0 else landmarks  # the person's own left must not mirror the face
    # Pillow puts the centre of the first pixel at (0.5, 0.5).
    to_picture = np.linalg.solve(np.column_stack([TARGETS, np.ones(3)]), points + 0.5).T
    for frame in frames:
        height, width = frame.shape
        if np.any(landmarks < 0) or np.any(landmarks > (width, height)):
            raise InputError(
                f"{what}: a landmark lies outside the picture, which is {width} wide and {height} high."
            )
        yield _crop(frame, to_picture, size)


def _crop(frame: np.ndarray, to_picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Cut at the picture's own resolution and then shrink, which does not alias."""
    spans = np.minimum(np.linalg.norm(to_picture[:, :2], axis=0), max(frame.shape))
    width, height = max(round(spans[0]), size[1]), max(round(spans[1]), size[0])
    matrix = (to_picture / (width, height, 1)).ravel().tolist()
    crop = Image.fromarray(frame).transform(
        (width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC
    )
    return resized(np.asarray(crop), size)
