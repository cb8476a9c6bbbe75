"""Find the pictures under a folder, and read their frames."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from study.data import limits
from study.data.images import is_image, read_image
from study.data.listing import natural_key
from study.data.video import is_video, read_video
from study.errors import InputError

_SYSTEM = re.compile(r"(?i)\..*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini")
_AMBIENT = re.compile(r"(?i)yaleB\d+_P\d+_Ambient\.\w+")


@dataclass(frozen=True)
class Found:
    """Paths are relative to the folder, with forward slashes, in natural order."""

    pictures: list[str]
    skipped: dict[str, list[str]]
    """The other files, by kind."""

    def notes(self) -> list[str]:
        return [
            f"Skipped {len(names):,} × {kind}, such as {names[0]}." for kind, names in self.skipped.items()
        ]


@contextmanager
def naming_unreadable_files() -> Iterator[None]:
    """Turn the system's refusals, such as a denied permission, into a message."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{error.filename or 'The data'} cannot be read: {error.strerror}.") from None


def find_pictures(root: Path) -> Found:
    """Image and video files at any depth."""
    pictures, skipped = [], defaultdict(list)
    for name in sorted(_walk(root), key=natural_key):
        if kind := _skipped_kind(root / name):
            skipped[kind].append(name)
        else:
            pictures.append(name)
    return Found(pictures, dict(skipped))


def as_clips(files: Iterable[Path]) -> dict[Path, list[Path]]:
    """Each video, and each folder with the images that lie directly in it."""
    clips = defaultdict(list)
    for file in files:
        clips[file if is_video(file) else file.parent].append(file)
    for clip, frames in clips.items():
        limits.CLIP_FRAMES.check(len(frames), clip)
    return clips


def frame_files(folder: Path) -> list[Path]:
    """The images of a folder that is one clip."""
    clips = as_clips(folder / name for name in find_pictures(folder).pictures if not is_video(Path(name)))
    if not clips:
        raise InputError(f"{folder} holds no images to use as frames.")
    if len(clips) > 1:
        raise InputError(f"{folder} is listed as one clip, but has images in {len(clips)} folders.")
    return clips.popitem()[1]


def read_frames(paths: Iterable[Path]) -> Iterator[np.ndarray]:
    """The frames of images and videos, one file after another."""
    for path in paths:
        yield from read_video(path) if is_video(path) else [read_image(path)]


def _walk(root: Path) -> Iterator[str]:
    """Links are followed, except back into a folder that is being walked."""
    pending, count = [("", frozenset({root.resolve()}))], 0
    while pending:
        prefix, ancestors = pending.pop()
        with os.scandir(root / prefix) as items:
            for item in items:
                count += 1
                limits.IMAGES.check(count, root)
                if _SYSTEM.fullmatch(item.name) or not item.is_dir():
                    yield prefix + item.name
                elif (target := Path(item).resolve()) not in ancestors:
                    pending.append((f"{prefix}{item.name}/", ancestors | {target}))


def _skipped_kind(path: Path) -> str | None:
    if _SYSTEM.fullmatch(path.name):
        return "hidden or system file"
    if _AMBIENT.fullmatch(path.name):
        return "ambient-light image"
    if path.suffix.lower() == ".bad":
        return "file marked .bad"
    if path.exists() and not path.is_file():
        return "special file"
    return None if is_video(path) or is_image(path) else "file that is not a picture"
