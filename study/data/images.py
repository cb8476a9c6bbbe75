"""Still image files."""

import re
import warnings
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from study.data import limits
from study.data.pixels import to_bytes, white_level
from study.errors import InputError

SUFFIXES = {".pgm", ".ppm", ".pnm", ".bmp", ".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp"}
_FORMATS = ("BMP", "PPM", "PNG", "JPEG", "GIF", "TIFF", "WEBP")
_SIGNATURE = re.compile(rb"(?s)P[2356]\s|BM.{4}\0{4}|\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|RIFF.{4}WEBP")


def is_image(path: Path) -> bool:
    """By its extension or, failing that, by its first bytes."""
    if path.suffix.lower() in SUFFIXES:
        return True
    with path.open("rb") as file:
        return bool(_SIGNATURE.match(file.read(12)))


def read_image(path: Path) -> np.ndarray:
    """Upright grey uint8 `[height, width]`; alpha is ignored."""
    try:
        # Given a path, Pillow maps the file into memory, and then scrambles a rotated TIFF.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            image = Image.open(file, formats=_FORMATS)
            limits.PIXELS.check(image.width * image.height, path)
            if image.format == "PPM":
                _check_line_ends(path)
            ImageOps.exif_transpose(image, in_place=True)
            if not image.mode.startswith(("I", "F")):
                return np.asarray(image.convert("L"))
            values = np.asarray(image)
            sixteen_bit = image.mode.startswith("I;16") or image.format == "PPM"
            grey = to_bytes(values, 65535 if sixteen_bit else white_level(values, path))
            # Pillow undoes a TIFF's white-is-zero only up to 8 bits.
            return ~grey if image.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0 else grey
    except InputError:
        raise
    except Exception as error:  # decoders raise many types on damaged input
        cause = "it is not a known kind of image" if isinstance(error, UnidentifiedImageError) else error
        raise InputError(f"The image {path} cannot be read ({cause}). Replace or remove it.") from None


def _check_line_ends(path: Path) -> None:
    """A binary PGM or PPM that was copied as text would decode without complaint, as a sheared face."""
    with path.open("rb") as file:
        if re.match(rb"P[56]\r\n(#.*\n)*\d+\s+\d+\s+\d+\r\n", file.read(1024)):
            raise ValueError("its line ends were changed to CRLF, which shifts its pixels")
