"""Find the pictures under a folder."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from study.data import limits
from study.data.listing import natural_key
from study.data.paths import File, head
from study.data.pictures import images
from study.data.pictures.video import is_video
from study.errors import InputError

_SYSTEM = re.compile(r"(?i)\..*|__MACOSX|@eaDir|Thumbs\.db|desktop\.ini")
_OUR_OWN = ".fsr-output.json"  # marks a folder that fsr wrote
_AMBIENT = re.compile(r"(?i)yaleB\d+_P\d+_Ambient\.\w+")
_OTHER = "file that is not a picture"


@dataclass(frozen=True)
class Found:
    """Paths are relative to the folder, with forward slashes, in natural order."""

    pictures: list[str]
    """Also those in a format that cannot be read, so that reading them stops the load."""
    skipped: dict[str, list[str]]
    """The other files, by kind."""

    @property
    def others(self) -> list[str]:
        """The files that are neither pictures nor clutter."""
        return self.skipped.get(_OTHER, [])

    def notes(self) -> list[str]:
        return [
            f"Skipped {len(names):,} × {kind}, such as {names[0]}." for kind, names in self.skipped.items()
        ]


def is_picture(path: File) -> bool:
    return is_video(path) or images.is_image(path)


def find_pictures(root: File) -> Found:
    """Image and video files at any depth."""
    kinds = {name: _skipped_kind(root / name) for name in sorted(_walk(root), key=natural_key)}
    readable = [name for name, kind in kinds.items() if not kind and not _is_unreadable(name)]
    stems, forms = {name.rpartition(".")[0] or name for name in readable}, set(map(_form, readable))
    pictures: list[str] = []
    skipped: dict[str, list[str]] = defaultdict(list)
    for name, kind in kinds.items():
        is_companion = name.rpartition(".")[0] in stems  # landmarks, or the raw file of a JPEG
        if not kind and _is_unreadable(name) and is_companion:
            kind = "unreadable version of another picture"
        elif kind == _OTHER and not is_companion and _form(name) in forms and _is_binary(root / name):
            kind = None  # named like the pictures, so one in a format that we have not heard of
        (skipped[kind] if kind else pictures).append(name)
    return Found(pictures, dict(skipped))


def as_clips(files: Iterable[File]) -> dict[File, list[File]]:
    """Each video, and each folder with the images that lie directly in it."""
    clips = defaultdict(list)
    for file in files:
        clips[file if is_video(file) else file.parent].append(file)
    for clip, frames in clips.items():
        limits.CLIP_FRAMES.check(len(frames), clip)
    return clips


def frame_files(folder: File) -> list[File]:
    """The images of a folder that is one clip."""
    files = [folder / name for name in find_pictures(folder).pictures]
    clips = as_clips(file for file in files if not is_video(file))
    if not clips:
        raise InputError(f"{folder} holds no images to use as frames.")
    if len(clips) > 1:
        raise InputError(f"{folder} is listed as one clip, but has images in {len(clips)} folders.")
    return clips.popitem()[1]


def _walk(root: File) -> Iterator[str]:
    """Links are followed, except back into a folder that is being walked."""
    pending, count = [("", frozenset({root.resolve()}))], 0
    while pending:
        prefix, ancestors = pending.pop()
        for item in (root / prefix).iterdir():
            count += 1
            limits.IMAGES.check(count, root)
            if _SYSTEM.fullmatch(item.name) or not item.is_dir():
                if item.name != _OUR_OWN:
                    yield prefix + item.name
            elif (target := item.resolve()) not in ancestors:
                pending.append((f"{prefix}{item.name}/", ancestors | {target}))


def _skipped_kind(path: File) -> str | None:
    if _SYSTEM.fullmatch(path.name):
        return "hidden or system file"
    if _AMBIENT.fullmatch(path.name):
        return "ambient-light image"
    if path.suffix.lower() == ".bad":
        return "file marked .bad"
    if not path.is_file() and path.exists():
        return "special file"
    return None if is_picture(path) else _OTHER


def _is_unreadable(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in images.UNREADABLE


def _form(name: str) -> tuple[int, str]:
    """How deep a file lies, and its stem; in a numbered one, each number is `#` and each word `a`."""
    *folders, file = name.split("/")
    stem = re.sub(r"\d+", "#", file.rpartition(".")[0] or file)
    return len(folders), re.sub(r"[^\W\d_]+", "a", stem) if "#" in stem else stem


def _is_binary(file: File) -> bool:
    is_data = file.suffix.lower() in (".mat", ".npy", ".npz", ".h5", ".pkl", ".pt", ".xlsx", ".pdf")
    return not is_data and bool(re.search(rb"[\x00-\x08]", head(file, 4096)))
