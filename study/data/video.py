"""Video files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from study.data import limits
from study.errors import InputError

SUFFIXES = {".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".webm", ".wmv"}

_LARGEST = {"max_pixels": str(limits.PIXELS.most)}
# FFmpeg is handed an open file and may open nothing else, so no playlist or address is ever followed.
_OPTIONS = _LARGEST | {
    "format_whitelist": "asf,avi,flv,matroska,mov,mpeg,mpegts,mpegvideo,ogg",
    "protocol_whitelist": "none",
}


def is_video(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def read_video(path: Path) -> Iterator[np.ndarray]:
    """Upright grey uint8 frames, one at a time."""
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
            for count, frame in enumerate(video.decode(stream), 1):
                limits.CLIP_FRAMES.check(count, path)
                if frame.is_corrupt:
                    raise ValueError(f"frame {count} is damaged")
                yield np.rot90(frame.to_ndarray(format="gray"), round(frame.rotation / 90))
            if not count:
                raise ValueError("it has no frames")
    except InputError:
        raise
    except Exception as error:  # decoders raise many types on damaged input
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"The video {path} cannot be read ({cause}). Replace or remove it.") from None
