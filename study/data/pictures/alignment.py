"""Crop a face by its landmarks: three as Gunturk et al. do, or five as ArcFace does."""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from study.data.pixels import resized
from study.errors import InputError

TARGETS = np.array([(0.28, 0.30), (0.72, 0.30), (0.50, 0.82)])
"""Where the two eyes and the mouth land: (x, y) in fractions of the crop's width and height."""
ARCFACE = np.array(
    [(38.2946, 51.6963), (73.5318, 51.5014), (56.0252, 71.7366), (41.5493, 92.3655), (70.7299, 92.2041)]
)
"""InsightFace's template for eyes, nose and mouth corners: (x, y) in the pixels of a 112×112 crop."""

_FLATTEST = 0.05  # the least height of the landmarks' triangle, over its longest side


def aligned(
    frames: Iterable[np.ndarray], landmarks: np.ndarray, size: tuple[int, int], what: str
) -> Iterator[np.ndarray]:
    """Every frame under the one affine map that takes `landmarks`, (x, y) by row, to the targets.

    One map serves a whole clip, so that the face's motion stays in it.
    """
    has_five = len(landmarks) == len(ARCFACE)
    mouth = landmarks[3:].mean(axis=0) if has_five else landmarks[2]
    across, down = landmarks[1] - landmarks[0], mouth - landmarks[0]
    turn = across[0] * down[1] - across[1] * down[0]
    if abs(turn) <= _FLATTEST * max(across @ across, down @ down):
        raise InputError(f"{what}: the eyes and the mouth lie on one line.")
    points = landmarks + 0.5  # Pillow puts the centre of the first pixel at (0.5, 0.5)
    if turn < 0:  # the person's own left must not mirror the face
        points[:2] = points[[1, 0]]
    if has_five:
        to_picture = _similarity(points, size)
    else:
        to_picture = np.linalg.solve(np.column_stack([TARGETS, np.ones(3)]), points).T
    for frame in frames:
        height, width = frame.shape[:2]
        if np.any(landmarks < 0) or np.any(landmarks > (width, height)):
            raise InputError(
                f"{what}: a landmark lies outside the picture, which is {width} wide and {height} high."
            )
        yield _crop(frame, to_picture, size)


def _similarity(points: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """From fractions of the crop to the picture: the inverse of the least-squares fit to the template.

    The template fills the crop's height, and is centred in its width.
    """
    if (points[4] - points[3]) @ (points[1] - points[0]) < 0:
        points = points[[0, 1, 2, 4, 3]]
    height, width = size
    template = (ARCFACE + 0.5) * height / 112 + ((width - height) / 2, 0)
    factor, shift = np.polyfit(points @ (1, 1j), template @ (1, 1j), 1)  # as complex numbers
    columns = np.array([width, 1j * height, -shift]) / factor
    return np.array([columns.real, columns.imag])


def _crop(frame: np.ndarray, to_picture: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Cut at the picture's own resolution and then shrink, which does not alias."""
    spans = np.minimum(np.linalg.norm(to_picture[:, :2], axis=0), max(frame.shape[:2]))
    width, height = max(round(spans[0]), size[1]), max(round(spans[1]), size[0])
    matrix = (to_picture / (width, height, 1)).ravel().tolist()
    crop = Image.fromarray(frame).transform(
        (width, height), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC
    )
    return resized(np.asarray(crop), size)
