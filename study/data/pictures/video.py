"""Video files."""

from collections.abc import Iterator

import numpy as np

from study.data import limits
from study.data.paths import File
from study.data.pixels import resized
from study.errors import InputError

SUFFIXES = {
    *(".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"),
    *(".mpeg", ".mpg", ".mts", ".ogv", ".ts", ".vob", ".webm", ".wmv"),
}

_LARGEST = {"max_pixels": str(limits.PIXELS.most)}
# FFmpeg is handed an open file and may open nothing else, so no playlist or address is ever followed.
_OPTIONS = _LARGEST | {
    "format_whitelist": "asf,avi,flv,matroska,mov,mpeg,mpegts,mpegvideo,ogg",
    "protocol_whitelist": "none",
}


def is_video(path: File) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_video(path: File, square_pixels: bool = True, color: bool = False) -> Iterator[np.ndarray]:
    """Grey or RGB uint8 frames as a player shows them, one at a time."""
    import av

    count = 0
    try:
        with path.open("rb") as file, av.open(file, "r", options=_OPTIONS) as video:
            if not video.streams.video:
                raise ValueError("it has no picture")
            stream = video.streams.video[0]
            limits.CLIP_FRAMES.check(stream.frames, path)
            decoder = stream.codec_context
            limits.PIXELS.check(decoder.width * decoder.height, path)
            decoder.options = {**_LARGEST}  # a later frame may be larger
            stretch = float(stream.sample_aspect_ratio or 1) if square_pixels else 1
            for count, frame in enumerate(video.decode(stream), 1):
                limits.CLIP_FRAMES.check(count, path)
                if frame.is_corrupt:
                    raise ValueError(f"frame {count} is damaged")
                width = max(round(frame.width * stretch), 1)
                limits.PIXELS.check(width * max(frame.height, frame.width * (width != frame.width)), path)
                shown = resized(frame.to_ndarray(format="rgb24" if color else "gray"), (frame.height, width))
                matrix = frame.side_data.get("DISPLAYMATRIX")
                yield shown if matrix is None else _turned(shown, np.frombuffer(bytes(matrix), np.int32))
            if not count:
                raise ValueError("it has no frames")
    except InputError:
        raise
    except Exception as error:  # decoders raise many types on damaged input
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The video {path} cannot be read ({cause}). Replace or remove it.") from None


def _turned(frame: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Turn and mirror as a display matrix says: it shows (x, y) at (ax + cy, bx + dy)."""
    a, b, _, c, d = matrix[:5].tolist()
    frame, across, down = (frame, a, d) if abs(a) >= abs(b) else (frame.swapaxes(0, 1), c, b)
    return frame[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
