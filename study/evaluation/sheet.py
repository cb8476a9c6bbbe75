"""Labelled rows of faces as one picture."""

import io
import zlib
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from fsr_core.color import as_rgb

CELL = 64
"""The least height of a face; smaller ones are enlarged by a whole factor."""
GAP = 2


@lru_cache(maxsize=32)
def _caption(text: str, width: int) -> np.ndarray:
    strip = Image.new("L", (width, 17), 255)
    ImageDraw.Draw(strip).text((1, 1), text, fill=0, font=ImageFont.load_default(13))
    return np.asarray(strip)


def draw_sheet(rows: dict[str, np.ndarray]) -> bytes:
    """A PNG of uint8 rows `[faces, height, width]`, or RGB. Smaller rows are enlarged without smoothing."""
    height = max(faces.shape[1] for faces in rows.values())
    height *= -(-CELL // height)
    strips = []
    for text, faces in rows.items():
        zoom = height // faces.shape[1]
        gaps = [(0, GAP if axis == 2 else 0) for axis in range(faces.ndim)]
        cells = np.pad(faces.repeat(zoom, 1).repeat(zoom, 2), gaps, constant_values=255)
        strip = np.hstack(list(cells))[:, :-GAP]
        caption = _caption(text, strip.shape[1])
        strips += [as_rgb(caption) if strip.ndim == 3 else caption, strip]
    png = io.BytesIO()
    Image.fromarray(np.vstack(strips)).save(png, "PNG", compress_type=zlib.Z_RLE)
    return png.getvalue()
