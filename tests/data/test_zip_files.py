import shutil
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from study.data import limits
from study.data.inputs import read_inputs
from study.errors import InputError


@pytest.fixture
def pack(tmp_path):
    """Zips the folder `faces`, and removes it."""

    def write():
        archive = shutil.make_archive(tmp_path / "set", "zip", tmp_path, "faces")
        shutil.rmtree(tmp_path / "faces")
        return tmp_path / archive

    return write


def test_a_zip_file_is_read_like_its_folder(tmp_path, write_faces, pack, read, orl):
    write_faces("é {person}/{number}.png")
    archive = pack()
    with zipfile.ZipFile(archive, "a") as file:
        file.writestr("__MACOSX/faces/._9.png", b"\0\5")
    for given in archive, archive / "faces", archive / "faces/*/*.png", tmp_path / "*.zip":
        assert read(given).checksum == orl.checksum
    assert list(tmp_path.iterdir()) == [archive]
    assert read_inputs([archive], 1, (24, 24))[0][0] == f"{archive}/faces/é 1/9.png"
    with pytest.raises(InputError, match=r"set\.zip/lost does not exist"):
        read(archive / "lost")


def test_a_manifest_and_its_video_load_from_a_zip_file(write_faces, save_video, pack, read, orl, stills):
    folder = write_faces("images/{person:02}{number:02}.png")
    rows = [f"../images/{file.name},{int(file.name[:2])}" for file in (folder / "images").iterdir()]
    (folder / "lists").mkdir()
    (folder / "lists/all.csv").write_text("\n".join(["path,person", *rows]))
    save_video(folder / "clips/ada/a.mkv", stills[:3])
    archive = pack()
    assert read(archive / "faces/lists/all.csv").checksum == orl.checksum
    assert np.array_equal(read(archive / "faces/clips").pixels[:, 0], stills[:3])


def test_a_zip_file_stands_for_its_manifest_if_paths_do_not_name_the_people(write_faces, pack, read, orl):
    folder = write_faces("{person:02}{number:02}.png")
    rows = [f"{file.name},{int(file.name[:2])}" for file in folder.iterdir()]
    (folder / "labels.csv").write_text("\n".join(["path,person", *rows]))
    (folder / "README.txt").write_text("Faces for the course")
    assert read(pack()).checksum == orl.checksum


@pytest.mark.parametrize("name", ["a.mat", "a.npz"])
def test_an_array_file_loads_from_a_zip_file(name, tmp_path, pack, read, orl, stills):
    (tmp_path / "faces").mkdir()
    write = savemat if name == "a.mat" else lambda path, variables: np.savez(path, **variables)
    write(tmp_path / "faces" / name, {"x": stills, "y": orl.labels})
    archive = pack()
    assert read(archive).checksum == read(archive / "faces" / name).checksum == orl.checksum


def test_a_zip_file_is_refused_by_its_unpacked_size(write_faces, pack, monkeypatch, read):
    (write_faces("{person}/{number}.png") / "zeros").write_bytes(bytes(10**6))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.Limit(10**6, "bytes"))
    with pytest.raises(InputError, match=r"set\.zip is past the limit"):
        read(pack())
