"""Labelled rows of faces as one picture."""

import io
import zlib
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

CELL = 64
"""The least height of a face; smaller ones are enlarged by a whole factor."""
GAP = 2


@lru_cache(maxsize=32)
def _caption(text: str, width: int) -> np.ndarray:
    strip = Image.new("L", (width, 17), 255)
    ImageDraw.Draw(strip).text((1, 1), text, fill=0, font=ImageFont.load_default(13))
    return np.asarray(strip)


def draw_sheet(rows: dict[str, np.ndarray]) -> bytes:
    """A PNG of uint8 rows `[faces, height, width]`; smaller rows are enlarged without smoothing."""
    height = max(faces.shape[1] for faces in rows.values())
    height *= -(-CELL // height)
    strips = []
    for text, faces in rows.items():
        zoom = height // faces.shape[1]
        cells = np.pad(faces.repeat(zoom, 1).repeat(zoom, 2), ((0, 0), (0, 0), (0, GAP)), constant_values=255)
        strip = np.hstack(list(cells))[:, :-GAP]
        strips += [_caption(text, strip.shape[1]), strip]
    png = io.BytesIO()
    Image.fromarray(np.vstack(strips)).save(png, "PNG", compress_type=zlib.Z_RLE)
    return png.getvalue()
