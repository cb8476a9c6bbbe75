"""Whatever happens to a file, loading it gives faces or a message that names it."""

import shutil

import numpy as np
import pytest
from scipy.io import savemat

from study.errors import InputError


def damaged(content, count):
    """Cut and corrupted copies by turns. Headers are hit most, since they steer the reader."""
    random = np.random.default_rng(0)
    for turn in range(count):
        copy = np.frombuffer(content, np.uint8).copy()
        places = (len(copy) * random.random(4) ** 3).astype(int)
        copy[places] = random.integers(0, 256, 4)
        yield copy.tobytes() if turn % 2 else content[: random.integers(len(content))]


@pytest.fixture
def refusals(read):
    def count(file, copies, path=None, **options):
        refused = 0
        for content in damaged(file.read_bytes(), copies):
            file.write_bytes(content)
            try:
                assert read(path or file, **options).pixels.dtype == np.uint8
            except InputError as error:
                assert file.name in str(error)
                refused += 1
        return refused

    return count


@pytest.mark.parametrize("suffix", ["pgm", "bmp", "png", "jpg", "gif", "tif", "webp"])
def test_damaged_images_give_a_message(suffix, tmp_path, save, stills, refusals):
    assert refusals(save(tmp_path / f"ada/face.{suffix}", stills[0]), 60, tmp_path, size=8) >= 25


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "libx264"), ("avi", "mpeg4"), ("mpg", "mpeg1video")])
def test_damaged_videos_give_a_message(suffix, codec, tmp_path, save_video, stills, refusals):
    file = save_video(tmp_path / f"ada/clip.{suffix}", stills, codec, "yuv420p")
    assert refusals(file, 30, tmp_path, size=8) >= 3


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_damaged_npz_files_give_a_message(write, tmp_path, orl, stills, refusals):
    write(tmp_path / "faces.npz", fea=stills, gnd=orl.labels)
    assert refusals(tmp_path / "faces.npz", 100) >= 90


def test_damaged_mat_files_give_a_message(tmp_path, save_v73, orl, stills, refusals):
    variables = {"fea": stills[:, ::6, ::6], "gnd": orl.labels}
    savemat(tmp_path / "v5.mat", variables)
    assert refusals(tmp_path / "v5.mat", 6) >= 3
    assert refusals(save_v73(tmp_path / "v73.mat", variables), 6) >= 3


def test_a_mat_file_that_crashes_the_native_reader_gives_a_message(tmp_path, read, orl, stills):
    file = tmp_path / "faces.mat"
    savemat(file, {"fea": stills.reshape(33, -1), "gnd": orl.labels})
    content = bytearray(file.read_bytes())
    content[176] = 0  # the type of the first variable's values, which scipy looks up unchecked
    file.write_bytes(content)
    with pytest.raises(InputError, match=r"faces\.mat cannot be read"):
        read(file)


def test_damaged_manifests_give_a_message(write_faces, refusals):
    file = write_faces("{person}/{number}.png") / "list.csv"
    rows = [f"{person}/9.png,p{person},test,6,8,18,8,12,20" for person in range(1, 6)]
    headings = "path,person,split,left_eye_x,left_eye_y,right_eye_x,right_eye_y,mouth_x,mouth_y"
    file.write_text("\n".join([headings, *rows]))
    assert refusals(file, 200) >= 100


def test_damaged_zip_files_give_a_message(tmp_path, write_faces, refusals):
    archive = shutil.make_archive(tmp_path / "set", "zip", write_faces("{person}/{number}.bmp"))
    assert refusals(tmp_path / archive, 100) >= 70
