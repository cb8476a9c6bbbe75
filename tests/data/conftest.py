"""Fixtures made from the embedded ORL faces."""

from dataclasses import replace

import av
import h5py
import numpy as np
import pytest
from PIL import Image

from study.data.load import load
from study.data.options import DataOptions


@pytest.fixture(scope="session")
def read():
    return lambda path, frames=1, **options: load(DataOptions(path=path, **options), frames)


@pytest.fixture(scope="session")
def orl(read):
    """11 people, so that natural order differs from alphabetical, with 3 faces each."""
    return replace(read(None, subjects=11, images=3, size=24), originals="")


@pytest.fixture(scope="session")
def stills(orl):
    return orl.pixels[:, 0]


@pytest.fixture(scope="session")
def save():
    def save(path, image, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
        return path

    return save


@pytest.fixture
def write_faces(tmp_path, stills, save):
    """Saves the faces under names such as `s{person}/{number}.png`, and returns the folder."""

    def write(template, convert=np.asarray, **options):
        for index, face in enumerate(stills):
            name = template.format(
                person=index // 3 + 1, number=9 + index % 3, letter="abcdefghijk"[index // 3]
            )
            save(tmp_path / "faces" / name, convert(face), **options)
        return tmp_path / "faces"

    return write


@pytest.fixture(scope="session")
def save_video():
    def save(path, frames, codec="ffv1", pixel_format="gray", rotation=0, matrix=None, stretch=None):
        path.parent.mkdir(parents=True, exist_ok=True)
        with av.open(path, "w") as video:
            stream = video.add_stream(codec, rate=25)
            encoder = stream.codec_context
            encoder.height, encoder.width = frames[0].shape
            encoder.pix_fmt = pixel_format
            if stretch:
                encoder.sample_aspect_ratio = stretch
            if matrix:
                a, b, c, d = (65536 * entry for entry in matrix)
                stream.set_display_matrix([a, b, 0, c, d, 0, 0, 0, 2**30])
            if rotation:
                stream.set_display_rotation(rotation)
            for frame in frames:
                video.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(frame), "gray")))
            video.mux(stream.encode())
        return path

    return save


@pytest.fixture(scope="session")
def save_v73():
    """Writes as MATLAB's `save -v7.3` does: axes reversed, text as uint16, cells as references."""

    def put(file, name, value):
        if isinstance(value, list):
            items = [put(file, f"#refs#/{name}_{index}", item).ref for index, item in enumerate(value)]
            return file.create_dataset(name, data=np.array([items], h5py.ref_dtype))
        if value is None:
            empty = file.create_dataset(name, data=np.zeros(2, np.uint64))
            empty.attrs["MATLAB_empty"] = 1
            return empty
        if isinstance(value, str):
            text = file.create_dataset(name, data=np.array([[ord(letter)] for letter in value], np.uint16))
            text.attrs["MATLAB_class"] = np.bytes_("char")
            return text
        return file.create_dataset(name, data=np.atleast_2d(value).T, compression="gzip")

    def save(path, variables):
        with h5py.File(path, "w", userblock_size=512) as file:
            for name, value in variables.items():
                put(file, name, value)
        with path.open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")
        return path

    return save
