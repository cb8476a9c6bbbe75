"""Motion of each frame against the first, from `frames [n, frames, h, w]` alone.

Results follow `fsr_core.warp`: (down, right) in high-resolution pixels.
"""

import numpy as np

from fsr_core.chunks import chunks
from fsr_core.interpolation import mirror, separable

BLOCK = 8
REACH = 8
"""The furthest search, in the frames' own pixels."""
SUBPIXELS = 4
_REFINEMENTS = 5


def _cosines(positions: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The orthonormal DCT-II basis of a line at any `positions`, and its slope: `[..., size]` each.

    Reading a line's cosine series between its pixels is ideal interpolation with mirrored borders.
    """
    frequencies = np.arange(size, dtype=np.float32) * np.float32(np.pi / size)
    gains = np.sqrt(np.where(frequencies > 0, 2, 1) / size, dtype=np.float32)
    phases = (positions.astype(np.float32)[..., None] + 0.5) * frequencies
    return gains * np.cos(phases), -gains * frequencies * np.sin(phases)


def _spectrum(images: np.ndarray) -> np.ndarray:
    rows, columns = (_cosines(np.arange(size), size)[0].T for size in images.shape[-2:])
    return separable(rows, images, columns)


def _candidates(down: int, right: int) -> np.ndarray:
    """Every step within ±`down` and ±`right`, shortest first, so that ties go to the least motion."""
    steps = np.mgrid[-down : down + 1, -right : right + 1].reshape(2, -1).T
    return steps[np.argsort((steps**2).sum(axis=1), kind="stable")]


def _whole_pixel_shifts(frames: np.ndarray) -> np.ndarray:
    """The best of all whole-pixel shifts up to a quarter of the frame, by squared error."""
    n, count, height, width = frames.shape
    steps = _candidates(min(REACH, height // 4), min(REACH, width // 4))
    rows = mirror(steps[:, :1] + np.arange(height), height)
    columns = mirror(steps[:, 1:] + np.arange(width), width)
    moved = frames[:, 0, rows[:, :, None], columns[:, None]].reshape(n, len(steps), -1).astype(float)
    errors = (moved**2).sum(axis=2)[:, None] - 2 * frames.reshape(n, count, -1) @ moved.mT
    return steps[errors.round(9).argmin(axis=2)]


def _register(frames: np.ndarray) -> np.ndarray:
    n, count, height, width = frames.shape
    reference = _spectrum(frames[:, :1])
    shifts = _whole_pixel_shifts(frames).astype(np.float32)
    for _ in range(_REFINEMENTS):
        rows, row_slopes = _cosines(shifts[..., :1] + np.arange(height), height)
        columns, column_slopes = _cosines(shifts[..., 1:] + np.arange(width), width)
        down, across = rows @ reference, reference @ columns.mT
        slopes = np.stack([row_slopes @ across, down @ column_slopes.mT], axis=2).reshape(n, count, 2, -1)
        residuals = (frames - rows @ across).reshape(n, count, -1, 1)
        # The ridge holds a featureless frame still.
        step = np.linalg.solve(slopes @ slopes.mT + 1e-5 * np.eye(2), slopes @ residuals)
        shifts += step[..., 0].clip(-0.5, 0.5)
    return shifts


def global_motion(frames: np.ndarray, scale: int) -> np.ndarray:
    """One shift a frame, `[n, frames, 2]`: a whole-pixel search, refined by Gauss-Newton steps."""
    shifts = np.concatenate([_register(frames[part]) for part in chunks(len(frames), frames[0].size)])
    shifts[:, 0] = 0
    return shifts * scale


def _block_sums(size: int) -> np.ndarray:
    """Row i adds up the block round pixel i, which slides inwards at the borders to stay whole."""
    starts = (np.arange(size) - BLOCK // 2).clip(0, max(size - BLOCK, 0))
    within = np.arange(size) - starts[:, None]
    return ((within >= 0) & (within < BLOCK)).astype(np.float32)


def _fine_grid(size: int) -> np.ndarray:
    """Reads a line's spectrum at every quarter pixel that the search can reach.

    Past the first mirrored pixel the border repeats: a face is so symmetric that its mirror image
    would be a false match.
    """
    positions = np.arange(-REACH * SUBPIXELS, (size - 1 + REACH) * SUBPIXELS + 1) / SUBPIXELS
    return _cosines(positions.clip(-1, size), size)[0]


def _match_blocks(sequence: np.ndarray) -> np.ndarray:
    count, height, width = sequence.shape
    sequence = sequence - sequence[0, 0, 0]  # rounding then cannot break the ties of a blank frame
    fine = separable(_fine_grid(height), _spectrum(sequence[0]), _fine_grid(width))
    steps = _candidates(REACH * SUBPIXELS, REACH * SUBPIXELS)
    strides = np.array([fine.shape[1], 1])
    origins = (np.moveaxis(np.mgrid[:height, :width], 0, -1) + REACH) * SUBPIXELS @ strides
    rows, columns = _block_sums(height), _block_sums(width)
    least = np.full((count, height, width), np.inf, np.float32)
    best = np.zeros((count, height, width), int)
    for part in chunks(len(steps), height * width):
        moved = fine.take(origins[..., None] + steps[part] @ strides)
        for frame in range(1, count):
            differences = np.abs(moved - sequence[frame, :, :, None])
            errors = (rows @ (columns @ differences).reshape(height, -1)).reshape(moved.shape)
            winners = errors.argmin(axis=2)
            error = np.take_along_axis(errors, winners[..., None], axis=2)[..., 0]
            better = error < least[frame]
            least[frame][better] = error[better]
            best[frame][better] = part.start + winners[better]
    return steps[best] / SUBPIXELS


def block_motion(frames: np.ndarray, scale: int) -> np.ndarray:
    """A vector for every pixel, `[n, frames, h, w, 2]`, as in Gunturk's section V-H.

    Each pixel's 8×8 block is sought in the first frame, at every quarter pixel within ±8, by the mean
    absolute difference.
    """
    return np.array([_match_blocks(sequence) * scale for sequence in frames], np.float32)


estimate_motion = global_motion
