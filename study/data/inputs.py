"""The unlabelled low-resolution pictures that a model is put to use on."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from study.data import limits
from study.data.listing import some
from study.data.paths import File, expand, naming_unreadable_files
from study.data.pictures.files import as_clips, find_pictures
from study.data.pictures.reader import PictureReader
from study.data.pictures.video import is_video
from study.data.pixels import in_rgb, resized
from study.errors import InputError


class Inputs(list[tuple[str, np.ndarray]]):
    """Pairs of a source's name and its uint8 `[frames, height, width]`, in colour with a last axis of 3."""

    def __init__(self) -> None:
        super().__init__()
        self.resized: list[str] = []
        """The files and clips that had another size."""
        self.notes: list[str] = []
        """Sentences on what was skipped and resized."""


@naming_unreadable_files()
def read_inputs(
    paths: Iterable[Path | str],
    frames: int,
    shape: tuple[int, int],
    *,
    clips: bool = False,
    color: bool = False,
) -> Inputs:
    """An image is a sequence of one frame, and a clip gives runs of up to `frames`, named `clip:1-16`.

    A folder stands for the pictures in it, at any depth. With `clips`, each folder's images are one clip.
    """
    inputs, loaded, reader = Inputs(), 0, PictureReader(color=color)
    sources = [(source, reader.frames_of(files)) for source, files in _sources(paths, clips, inputs.notes)]
    for source, read in sources:
        clip, sizes = [], set()
        for frame in read():
            loaded += shape[0] * shape[1] * (3 if color else 1)
            limits.LOADED_BYTES.check(loaded, "The input")
            sizes.add(frame.shape[:2])
            clip.append(in_rgb(resized(frame, shape)) if color else resized(frame, shape))
        if sizes != {shape}:
            inputs.resized.append(str(source))
        for start in range(0, len(clip), frames):
            run = np.stack(clip[start : start + frames])
            span = f":{start + 1}-{start + len(run)}" if source.is_dir() or is_video(source) else ""
            inputs.append((f"{source}{span}", run))
    inputs.notes += reader.notes
    if inputs.resized:
        inputs.notes.append(f"Resized to {shape[0]}×{shape[1]}: {some(inputs.resized)}.")
    return inputs


def _sources(paths: Iterable[Path | str], clips: bool, notes: list[str]) -> Iterator[tuple[File, list[File]]]:
    """Each still or clip, with the files that hold its frames."""
    for path in (match for given in paths for match in expand(Path(given))):
        if not path.is_dir():
            yield path, [path]
        else:
            found = find_pictures(path)
            if not found.pictures:
                raise InputError(f"{path} holds no images or videos.")
            notes += found.notes()
            files = [path / name for name in found.pictures]
            yield from as_clips(files).items() if clips else ((file, [file]) for file in files)
