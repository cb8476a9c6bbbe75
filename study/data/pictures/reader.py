"""Read the pictures of one set, with one white level for all that have more than 8 bits."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import filterfalse

import numpy as np

from study.data.paths import File
from study.data.pictures.images import read_image
from study.data.pictures.video import is_video, read_video
from study.data.pixels import to_bytes, white_level
from study.errors import InputError


class PictureReader:
    """Name all of a set's files with `frames_of` before reading any."""

    def __init__(self, *, color: bool = False) -> None:
        self._color = color
        self._files: dict[File, None] = {}
        self._whites: dict[str, int] = {}
        self.notes: list[str] = []

    def frames_of(
        self, files: list[File], *, square_pixels: bool = True
    ) -> Callable[[], Iterator[np.ndarray]]:
        """A function that reads the files' frames as uint8, grey or RGB, one file after another."""
        self._files.update(dict.fromkeys(files))

        def read() -> Iterator[np.ndarray]:
            for file in files:
                yield from (
                    read_video(file, square_pixels, self._color) if is_video(file) else [self._image(file)]
                )

        return read

    def _image(self, file: File) -> np.ndarray:
        values = read_image(file, self._color)
        if values.dtype == np.uint8:
            return values
        kind = values.dtype.kind
        if kind not in self._whites:
            self._whites[kind], notes = white_level(self._deep_images(kind), f"The set of {file}")
            self.notes += [f"Images of more than 8 bits have white at {self._whites[kind]}.", *notes]
        white = self._whites[kind]
        step = (white + 1) // 256
        if step > 1 and not np.any(values % step):  # 8 bits that were shifted up, not stretched
            white = 255 * step
        return to_bytes(values, white)

    def _deep_images(self, kind: str) -> Iterator[tuple[str, np.ndarray]]:
        """Also those that a subset leaves out, so that a face is the same in every subset."""
        for file in filterfalse(is_video, self._files):
            with suppress(InputError):  # a damaged one is reported if it is wanted
                if (values := read_image(file)).dtype.kind == kind:
                    yield file.name, values
