"""A loaded set of faces."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np


def fingerprint(image: np.ndarray) -> str:
    return hashlib.sha256(image.tobytes()).hexdigest()


@dataclass(frozen=True)
class Faces:
    """Samples grouped by person, people and samples both in their natural order.

    A sample is a still or a run of video frames. Its first frame is its still, and among clips a
    still repeats to fill its run.
    """

    pixels: np.ndarray
    """uint8 `[samples, frames, height, width]`; one frame unless there are clips."""
    labels: np.ndarray
    """Each sample's index into `people`, ascending."""
    people: tuple[str, ...]
    positions: np.ndarray
    """`[samples, 2]`: its place among the person's samples before any subset, from 1 and from -1."""
    sources: tuple[str, ...]
    """Where each sample came from, relative to the data's path."""
    conditions: tuple[str, ...]
    """Each sample's light or expression: the manifest's word, or else its position."""
    fingerprints: tuple[str, ...]
    """Of each sample's still as it was stored, before any resizing."""
    splits: tuple[str, ...] | None = None
    """A manifest's own `gallery`, `validation`, `test` or `probe` for each sample."""
    notes: tuple[str, ...] = ()
    """Sentences on what the reader skipped or decided."""
    originals: str = ""
    """A digest of the stills that were resized, as they were before: shrinking can hide a changed pixel."""
    clips: tuple[str, ...] | None = None
    """The source of the clip that each sample was cut from, and "" for a still. None without clips."""
    color: np.ndarray | None = None
    """With `data.color`: uint8 RGB `[samples, frames, height, width, 3]`, of which `pixels` is the luma."""

    @property
    def pictures(self) -> np.ndarray:
        """In colour if there is any."""
        return self.pixels if self.color is None else self.color

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[2], self.pixels.shape[3]

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of pixels and grouping: the same for any packaging of the same faces."""
        digest = hashlib.sha256(np.array([*self.pictures.shape, *self.labels], "<i8").tobytes())
        digest.update(np.ascontiguousarray(self.pictures).data)
        digest.update(self.originals.encode())
        return digest.hexdigest()
