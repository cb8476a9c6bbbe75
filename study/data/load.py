"""From the `data` section of a config to faces."""

import hashlib
import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fsr_core.color import luma
from study.data import limits
from study.data.faces import Faces, fingerprint
from study.data.listing import Entry, natural_key, some
from study.data.options import DataOptions
from study.data.paths import naming_unreadable_files
from study.data.pictures.reader import PictureReader
from study.data.pixels import in_rgb, resized, to_bytes
from study.data.sources import list_sources
from study.data.subset import choose_images, choose_people
from study.errors import InputError

_BLACK, _DARK = 16, 64  # the brightest pixels of 12 and of 14 bits in a 16-bit colour file


@naming_unreadable_files()
def load(options: DataOptions, frames: int = 1) -> Faces:
    """Read faces. Clips are cut into runs of `frames` that do not overlap, each one sample."""
    reader = PictureReader(color=bool(options.color))
    listing = list_sources(options, reader)
    notes = listing.notes
    samples = _cut_clips(_by_person(listing.entries, options), frames, options.size, notes)
    positions = _positions(samples)
    conditions = [s.condition or str(place) for s, place in zip(samples, positions[:, 0], strict=True)]
    keep = choose_images(positions, conditions, options.images, "data.images")
    kept = [samples[index] for index in keep]
    people = {person: label for label, person in enumerate(dict.fromkeys(s.person for s in kept))}
    if absent := list(dict.fromkeys(s.person for s in samples if s.person not in people)):
        notes.append(f"data.images leaves no image of {some(absent)}.")
    splits = tuple(sample.split for sample in kept if sample.split)
    if 0 < len(splits) < len(kept):
        raise InputError(
            f"{next(s.source for s in kept if not s.split)} has no split, though other images do."
        )
    length = frames if any(sample.is_clip for sample in kept) else 1
    pixels, fingerprints, shapes = _read(kept, length, options.size, bool(options.color))
    color = pixels if options.color else None
    if color is not None:
        pixels = np.array([to_bytes(luma(sample)) for sample in color])
        if all((color[..., channel] == pixels).all() for channel in range(3)):
            notes.append("data.color is set, but every face is grey.")
    notes += [*reader.notes, *_check_brightness(pixels), *_note_squashed(kept, shapes, pixels.shape[2:])]
    of_resized = [
        bytes.fromhex(stored)
        for sample, stored, shape in zip(kept, fingerprints, shapes, strict=True)
        if shape != pixels.shape[2:] and not sample.is_clip
    ]
    return Faces(
        pixels=pixels,
        labels=np.array([people[sample.person] for sample in kept]),
        people=tuple(people),
        positions=positions[keep],
        sources=tuple(sample.source for sample in kept),
        conditions=tuple(conditions[index] for index in keep),
        fingerprints=fingerprints,
        splits=splits or None,
        notes=tuple(notes),
        originals=hashlib.sha256(b"".join(of_resized)).hexdigest() if of_resized else "",
        clips=tuple(sample.clip for sample in kept) if any(sample.clip for sample in kept) else None,
        color=color,
    )


def _by_person(entries: list[Entry], options: DataOptions) -> list[Entry]:
    """The chosen people's entries, people in natural order."""
    groups = defaultdict(list)
    for entry in entries:
        groups[unicodedata.normalize("NFKC", entry.person)].append(entry)
    people = choose_people(sorted(groups, key=natural_key), options.subjects)
    return [replace(entry, person=person) for person in people for entry in groups[person]]


def _cut_clips(
    entries: list[Entry], frames: int, size: tuple[int, int] | None, notes: list[str]
) -> list[Entry]:
    """Stills as they are, and an entry for each whole run of each clip."""
    samples, short, loaded = [], [], 0
    for entry in entries:
        if not entry.is_clip:
            samples.append(entry)
            continue
        clip, originals = [], []
        for frame in entry.read():
            originals.append((fingerprint(frame), frame.shape[:2]))
            clip.append(resized(frame, size))
            loaded += clip[-1].size
            limits.LOADED_BYTES.check(loaded, "The data")
        if len(clip) < frames:
            short.append(f"{entry.source} ({len(clip)})")
        for start in range(0, len(clip) - frames + 1, frames):
            source = f"{entry.source}:{start + 1}-{start + frames}"
            read = partial(iter, clip[start : start + frames])
            samples.append(
                replace(entry, source=source, read=read, original=originals[start], clip=entry.source)
            )
        limits.IMAGES.check(len(samples), "The data")
    if short and not any(sample.is_clip for sample in samples):
        raise InputError(f"camera.frames is {frames}, but every clip has fewer frames: {some(short)}.")
    if short:
        notes.append(f"Skipped clips of fewer than {frames} frames: {some(short)}.")
    return samples


def _positions(samples: list[Entry]) -> np.ndarray:
    counts = Counter(sample.person for sample in samples).values()
    return np.array([(place + 1, place - count) for count in counts for place in range(count)])


def _read(
    samples: list[Entry], frames: int, size: tuple[int, int] | None, color: bool
) -> tuple[np.ndarray, tuple[str, ...], tuple[tuple[int, ...], ...]]:
    """`Faces.pictures`, and the fingerprint and shape of each still as it was stored."""
    originals = []
    height, width = size or next(iter(samples[0].read())).shape[:2]
    shape = (len(samples), frames, height, width, *([3] if color else []))
    limits.LOADED_BYTES.check(math.prod(shape), "The data")
    pixels = np.empty(shape, np.uint8)
    for row, sample in zip(pixels, samples, strict=True):
        stored = list(sample.read())
        for frame in stored:
            if size is None and frame.shape[:2] != (height, width):
                raise InputError(
                    f"The images differ in size: {samples[0].source} is {height}×{width} and {sample.source} "
                    f"is {frame.shape[0]}×{frame.shape[1]}. Set data.size, as in data.size=[64,64]."
                )
        fitted = [resized(frame, size) for frame in stored]
        row[:] = list(map(in_rgb, fitted)) if color else fitted  # a still repeats
        originals.append(sample.original or (fingerprint(stored[0]), stored[0].shape[:2]))
    fingerprints, shapes = zip(*originals, strict=True)
    return pixels, fingerprints, shapes


def _check_brightness(pixels: np.ndarray) -> list[str]:
    brightest = pixels.max()
    advice = (
        f"the brightest pixel is {brightest} of 255. If they were scaled to unit length, or fill only the "
        "low bits of colour files, save them at full range."
    )
    if brightest <= _BLACK:
        raise InputError(f"The faces are all but black: {advice}")
    return [f"The faces are dark: {advice}"] if brightest <= _DARK else []


def _note_squashed(
    samples: list[Entry], shapes: Sequence[tuple[int, ...]], size: tuple[int, ...]
) -> list[str]:
    """Cropped faces are upright, and may be made square. Wide pictures and video are whole scenes."""
    squashed = []
    for sample, (height, width) in zip(samples, shapes, strict=True):
        change = width / height / (size[1] / size[0])
        if max(change, 1 / change) >= (1.2 if sample.is_clip or width > 1.1 * height else 1.45):
            squashed.append(f"{sample.clip or sample.source} ({width} wide, {height} high)")
    if not squashed:
        return []
    return [
        f"{len(squashed):,} of {len(samples):,} images were squashed into {size[0]}×{size[1]}, such as "
        f"{squashed[0]}. If they are whole frames, recognition can use background and clothes: crop the "
        "faces, or give their landmarks in a manifest."
    ]
