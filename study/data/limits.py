"""Bounds far above real use, checked before the memory is taken."""

from dataclasses import dataclass

from study.errors import InputError


@dataclass(frozen=True)
class Limit:
    most: int
    unit: str

    def check(self, amount: int, what: object) -> None:
        if amount > self.most:
            raise InputError(f"{what} is past the limit of {self.most:,} {self.unit}.")


PIXELS = Limit(64_000_000, "pixels an image")
IMAGES = Limit(250_000, "images or files a set")
CLIP_FRAMES = Limit(20_000, "frames a clip")
LOADED_BYTES = Limit(2**31, "bytes of loaded pixels; set a smaller data.size or take a subset")
UNPACKED_BYTES = Limit(2**32, "unpacked bytes a zip or array file")
MANIFEST_BYTES = Limit(2**26, "bytes a manifest")
SHEET_BYTES = Limit(2**28, "unpacked bytes a workbook")
