"""Still image files."""

import re
import warnings

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from study.data import limits
from study.data.paths import File, head
from study.errors import InputError

_FORMATS = {
    "AVIF": ".avif",
    "BMP": ".bmp",
    "GIF": ".gif",
    "JPEG": ".jpg .jpeg .jfif",
    "JPEG2000": ".jp2 .j2k",
    "PNG": ".png",
    "PPM": ".pgm .ppm .pnm",
    "SUN": ".ras",
    "TGA": ".tga",
    "TIFF": ".tif .tiff",
    "WEBP": ".webp",
}
UNREADABLE = set(
    ".heic .heif .hif .jxl .jxr .wdp .bpg .qoi .psd .xcf .exr .hdr .dcm .pcx .sgi .rgb .pam .pbm"  # noqa: SIM905
    " .raw .dng .cr2 .cr3 .crw .nef .nrw .arw .orf .raf .rw2 .pef .srw"
    " .mxf .y4m .h264 .hevc .dv .rm .rmvb".split()
)
"""Pictures that must be converted. Pillow would open some raw files, but only for their preview."""
SUFFIXES = {suffix for suffixes in _FORMATS.values() for suffix in suffixes.split()} | UNREADABLE
_SIGNATURE = re.compile(
    rb"(?s)P[2356]\s|BM.{4}\0{4}|\x89PNG|\xff\xd8\xff|GIF8|II\*\0|MM\0\*|RIFF.{4}WEBP"
    rb"|.{4}(ftyp(avi[fs]|hei[cx]|mif1)|jP  |JXL )"
)


def is_image(path: File) -> bool:
    """By its extension or, failing that, by its first bytes."""
    return path.suffix.lower() in SUFFIXES or bool(_SIGNATURE.match(head(path, 12)))


def read_image(path: File, color: bool = False) -> np.ndarray:
    """Upright grey `[height, width]`: uint8, or as stored if it has more bits. Alpha is ignored.

    With `color`, an 8-bit image is RGB `[height, width, 3]`.
    """
    try:
        if path.suffix.lower() in UNREADABLE:
            raise UnidentifiedImageError
        # Given a path, Pillow maps the file into memory, and then scrambles a rotated TIFF.
        with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
            image = Image.open(file, formats=list(_FORMATS))
            limits.PIXELS.check(image.width * image.height, path)
            if image.format == "PPM":
                _check_line_ends(path)
            ImageOps.exif_transpose(image, in_place=True)
            if not image.mode.startswith(("I", "F")):
                return np.asarray(image.convert("RGB" if color else "L"))
            values = np.asarray(image, np.float32 if image.mode == "F" else np.int32)
            # Pillow undoes a TIFF's white-is-zero only up to 8 bits.
            is_inverted = image.getexif().get(ExifTags.Base.PhotometricInterpretation) == 0
            return 65535 - values if is_inverted and image.mode.startswith("I;16") else values
    except InputError:
        raise
    except UnidentifiedImageError:
        raise InputError(
            f"The picture {path} cannot be read: it is damaged, or in a format that fsr does not read. "
            "Convert it (images to PNG, video to MP4) or remove it."
        ) from None
    except Exception as error:  # decoders raise many types on damaged input
        raise InputError(f"The image {path} cannot be read ({error}). Replace or remove it.") from None


def _check_line_ends(path: File) -> None:
    """A binary PGM or PPM that was copied as text would decode without complaint, as a sheared face."""
    if re.match(rb"P[56]\r\n(#.*\n)*\d+\s+\d+\s+\d+\r\n", head(path, 1024)):
        raise ValueError("its line ends were changed to CRLF, which shifts its pixels")
