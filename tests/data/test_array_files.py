import struct
import zipfile

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from study.errors import InputError


def by_column(stills):
    return stills.transpose(0, 2, 1).reshape(len(stills), -1)


def cell(items):
    array = np.empty(len(items), object)
    array[:] = list(items)
    return array


def names(labels):
    return [f"s{label + 1}" for label in labels]


@pytest.fixture
def npz(tmp_path):
    def write(**variables):
        np.savez(tmp_path / "faces.npz", **variables)
        return tmp_path / "faces.npz"

    return write


NPZ = {
    "rows": lambda x, y: {"a": x.reshape(33, -1), "b": y},
    "columns of 0 to 1": lambda x, y: {"a": x.reshape(33, -1).T / 255, "b": y + 1.0},
    "stack with text": lambda x, y: {"a": x, "b": np.array(names(y))},
    "stack counted last": lambda x, y: {
        "a": x.transpose(1, 2, 0).astype(float),
        "b": np.array(names(y), "S"),
    },
    "16-bit": lambda x, y: {"a": x.astype(np.uint16) * 257, "b": y[:, None]},
    "16-bit shifted": lambda x, y: {"a": x.astype(np.uint16) << 8, "b": y},
    "12-bit": lambda x, y: {"a": np.rint(x / 255 * 4095).astype(np.uint16), "b": y},
    "one channel": lambda x, y: {"a": x[..., None], "b": y},
    "colour": lambda x, y: {"a": np.stack([x] * 3, -1), "b": y},
    "people interleaved": lambda x, y: {
        "a": x.reshape(11, 3, -1).swapaxes(0, 1).reshape(33, -1),
        "b": np.arange(33) % 11,
    },
    "flags and indices": lambda x, y: {"a": x, "b": y, "isTest": y % 2, "index": np.arange(33), "seed": 3},
    "a mean face": lambda x, y: {"X": x.reshape(33, -1), "Y": y, "mean": x[0].ravel()},
    "scikit-learn's": lambda x, y: {"data": x.reshape(33, -1) / 255, "images": x / 255, "target": y},
    "one-hot": lambda x, y: {"a": x, "b": np.eye(11, dtype=np.float32)[y]},
    "one-hot beside its vector": lambda x, y: {"X": x, "Y": np.eye(11)[y], "gnd": y},
    "colour first": lambda x, y: {"a": np.stack([x] * 3, 1), "b": y},
    "objects beside": lambda x, y: {"a": x, "b": y, "about": np.array({"by": "me"})},
}
V5 = {
    "rows": lambda x, y: {"fea": by_column(x) / 255, "gnd": y + 1, "isTest": y % 2},
    "columns with a char matrix": lambda x, y: {"a": by_column(x).T, "b": names(y)},
    "stack in a struct": lambda x, y: {"set": {"a": x.transpose(1, 2, 0), "b": cell(names(y))}},
    "cell per person": lambda x, y: {"a": cell([by_column(x[y == k]).T for k in range(11)])},
    "cell per face": lambda x, y: {"a": cell(x), "b": y},
    "an empty cell": lambda x, y: {"a": cell([x[0], cell([]), *x[1:]]), "b": np.insert(y, 1, 7)},
    "one-hot by column": lambda x, y: {"a": by_column(x).T, "b": np.eye(11)[y].T},
    "table of cells": lambda x, y: {"a": cell(x).reshape(11, 3)},
}
V73 = {
    "rows with text": lambda x, y: {"a": by_column(x).astype(float), "b": names(y)},
    "an empty cell": lambda x, y: {"a": [x[0], None, *x[1:]], "b": np.insert(y, 1, 7)},
    "stack per person": lambda x, y: {"a": [x[y == k].transpose(1, 2, 0) for k in range(11)]},
}


@pytest.mark.parametrize("layout", NPZ)
def test_every_npz_layout_gives_the_same_faces(layout, npz, read, orl, stills):
    assert read(npz(**NPZ[layout](stills, orl.labels))).checksum == orl.checksum


@pytest.mark.parametrize("layout", V5)
def test_every_mat_layout_gives_the_same_faces(layout, tmp_path, read, orl, stills):
    savemat(tmp_path / "faces.mat", V5[layout](stills, orl.labels), do_compression=True)
    assert read(tmp_path / "faces.mat").checksum == orl.checksum


@pytest.mark.parametrize("layout", V73)
def test_every_v73_layout_gives_the_same_faces(layout, tmp_path, save_v73, read, orl, stills):
    assert read(save_v73(tmp_path / "faces.mat", V73[layout](stills, orl.labels))).checksum == orl.checksum


def test_equal_cells_of_many_faces_are_not_read_crosswise(tmp_path, read, stills):
    savemat(tmp_path / "faces.mat", {"a": cell([by_column(stills[:16]), by_column(stills[16:32])])})
    assert np.array_equal(read(tmp_path / "faces.mat").pixels[:, 0], stills[:32])


def test_pose_files_are_pooled_by_list_glob_or_folder(tmp_path, read, orl, stills):
    paths = [tmp_path / f"Pose{pose}.npz" for pose in (5, 9, 27)]
    for index, path in enumerate(paths):
        np.savez(path, fea=stills[index::3], gnd=np.arange(11))
    for given in paths, tmp_path / "Pose*.npz", tmp_path:
        assert read(given).checksum == orl.checksum


def test_flattened_oblong_faces_ask_for_their_shape(npz, read, orl, stills):
    narrow = stills[:, :, 2:22]
    path = npz(a=narrow.reshape(33, -1), b=orl.labels)
    with pytest.raises(InputError, match=r"data\.shape.*likeliest first: \[24, 20\], .*\[20, 24\]"):
        read(path)
    assert np.array_equal(read(path, shape=[24, 20]).pixels[:, 0], narrow)
    assert "try data.shape=[24, 20]" in read(path, shape=[20, 24]).notes[-1]


def test_sideways_faces_are_noticed_and_order_sets_them_upright(npz, read, orl, stills):
    path = npz(a=by_column(stills), b=orl.labels)
    assert "data.order=column" in read(path).notes[-1]
    upright = read(path, order="column")
    assert upright.checksum == orl.checksum
    assert not any("look" in note for note in upright.notes)


def test_two_likely_label_vectors_need_a_choice(npz, read, orl, stills):
    path = npz(a=stills, who=orl.labels, light=np.arange(33) % 3)
    with pytest.raises(InputError, match=r"(?s)data\.labels=who.*data\.labels=light"):
        read(path)
    assert read(path, labels="who").checksum == orl.checksum
    with pytest.raises(InputError, match=r"data\.variable is fea, but .* holds a \(33×24×24\)"):
        read(path, variable="fea")


def test_a_square_matrix_needs_its_axis(npz, read, stills):
    tiny = stills[:16, ::6, ::6]
    path = npz(a=tiny.reshape(16, 16).T, b=np.arange(16) // 4)
    with pytest.raises(InputError, match=r"data\.axis=last"):
        read(path)
    assert np.array_equal(read(path, axis="last").pixels[:, 0], tiny)


def test_labels_out_of_step_are_refused(npz, read, orl, stills):
    with pytest.raises(InputError, match=r"one label each.*b \(32\)"):
        read(npz(a=stills, b=orl.labels[1:]))


@pytest.mark.parametrize(
    "spoil", [lambda x: x - x.mean(), lambda x: np.where(x > 99, np.nan, x), lambda x: x * 1e6]
)
def test_values_that_are_not_grey_levels_are_refused(spoil, npz, read, orl, stills):
    with pytest.raises(InputError, match="not grey levels"):
        read(npz(a=spoil(stills), b=orl.labels))


def test_objects_are_never_unpickled(npz, tmp_path, read, stills):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    with pytest.raises(InputError, match="never unpickled"):
        read(npz(a=stills, b=cell([Trap()] * 33)))
    assert not (tmp_path / "sprung").exists()


def test_a_small_file_that_declares_huge_variables_is_refused(tmp_path, read):
    with h5py.File(tmp_path / "huge.mat", "w") as file:
        file.create_dataset("fea", (100_000, 100_000), "u1", chunks=True)
    with pytest.raises(InputError, match="past the limit"):
        read(tmp_path / "huge.mat")
    with zipfile.ZipFile(tmp_path / "huge.npz", "w") as archive, archive.open("fea.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**14,)}
        )
    with pytest.raises(InputError, match=r"huge\.npz cannot be read"):
        read(tmp_path / "huge.npz")


@pytest.mark.parametrize("unreadable", [lambda y: cell(names(y)), lambda y: 0.9 * np.eye(11)[y]])
@pytest.mark.parametrize("kinds", [2, 3])
def test_poses_do_not_stand_in_for_unreadable_labels(unreadable, kinds, npz, read, orl, stills):
    path = npz(x=stills, y=unreadable(orl.labels), pose=np.arange(33) % kinds)
    with pytest.raises(InputError, match="y may be the people"):
        read(path)
    assert len(read(path, labels="pose").people) == kinds


def test_a_flag_with_a_usual_name_is_a_question(npz, read, orl, stills):
    with pytest.raises(InputError, match="more than one way"):
        read(npz(x=stills, who=names(orl.labels), label=np.arange(33) % 2))


def test_matlabs_categorical_labels_are_missed_aloud(tmp_path, save_v73, read, stills):
    path = tmp_path / "faces.mat"
    save_v73(path, {"fea": by_column(stills), "gnd": np.ones((6, 1)), "pose": np.arange(33.0)[:, None] % 3})
    with h5py.File(path, "r+") as file:
        file["gnd"].attrs["MATLAB_object_decode"] = 3
    with pytest.raises(InputError, match="gnd may be the people, but holds Python or MATLAB objects"):
        read(path)


def append_matlab_string(path, name):
    """A variable of class 17, as MATLAB's `save -v7` writes a string: three names, then a reference."""

    def element(kind, content):
        return struct.pack("<II", kind, len(content)) + content + bytes(-len(content) % 8)

    def matrix(kind, *parts):
        return element(14, element(6, struct.pack("<II", kind, 0)) + b"".join(parts))

    reference = matrix(13, element(5, struct.pack("<ii", 6, 1)), element(1, b""), element(6, bytes(24)))
    with path.open("ab") as file:
        file.write(matrix(17, *(element(1, text) for text in (name, b"MCOS", b"string")), reference))


def test_a_matlab_string_matters_only_if_it_may_be_the_labels(tmp_path, read, orl, stills):
    path = tmp_path / "faces.mat"
    savemat(path, {"fea": by_column(stills), "who": orl.labels})
    append_matlab_string(path, b"readme")
    assert read(path).checksum == orl.checksum
    append_matlab_string(path, b"gnd")
    with pytest.raises(InputError, match="gnd may be the people"):
        read(path)


def test_an_array_of_structs_loads(tmp_path, read, orl, stills):
    structs = np.array(list(zip(stills, orl.labels, strict=True)), [("img", object), ("label", object)])
    savemat(tmp_path / "faces.mat", {"db": structs})
    assert read(tmp_path / "faces.mat").checksum == orl.checksum


def test_a_sideways_stack_is_noticed_and_can_be_turned(npz, read, orl, stills):
    path = npz(x=stills.mT, y=orl.labels)
    assert "try data.transpose=true" in read(path).notes[-1]
    turned = read(path, transpose=True)
    assert turned.checksum == orl.checksum and "sideways" not in turned.notes[-1]


def test_14_bits_fill_the_range(npz, read, orl, stills):
    assert (
        read(npz(x=np.rint(stills * (16383 / 255)).astype(np.uint16), y=orl.labels)).checksum == orl.checksum
    )


def test_an_empty_v73_cell_keeps_later_people_with_their_names(tmp_path, save_v73, read, stills):
    stacks = [stills[:3].transpose(1, 2, 0), None, stills[3:6].transpose(1, 2, 0)]
    faces = read(save_v73(tmp_path / "faces.mat", {"a": stacks, "names": ["ada", "bob", "cy"]}))
    assert faces.people == ("ada", "cy")
    assert np.array_equal(faces.pixels[:, 0], stills[:6])


@pytest.mark.parametrize(
    ("kind", "white", "stray"),
    [(np.int16, 255, 256), (np.int16, 255, -90), (np.uint16, 255, 65535), (float, 1, 1.25), (float, 1, 255)],
)
def test_a_stray_value_does_not_set_the_white_level(kind, white, stray, npz, read, orl, stills):
    values, expected = (stills / (255 / white)).astype(kind), stills.copy()
    values[4, 5, 6], expected[4, 5, 6] = stray, 255 * (stray > 0)
    assert np.array_equal(read(npz(x=values, y=orl.labels)).pixels[:, 0], expected)


def test_one_face_on_another_scale_is_named(npz, read, orl, stills):
    values = stills / 255
    values[4] *= 255
    with pytest.raises(InputError, match=r"mixes two scales.* face 5"):
        read(npz(x=values, y=orl.labels))


def test_npy_files_are_the_variables_of_one_set(tmp_path, read, orl, stills):
    np.save(tmp_path / "faces.npy", stills / np.float32(255))
    np.save(tmp_path / "target.npy", orl.labels)
    for given in tmp_path, tmp_path / "*.npy":
        assert read(given).checksum == orl.checksum
    assert read(tmp_path / "faces.npy", per_person=3).checksum == orl.checksum


def test_hdf5_files_keep_their_axes_and_text(tmp_path, read, orl, stills):
    with h5py.File(tmp_path / "faces.h5", "w") as file:
        file["set/images"] = stills[:, :, :20]
        file["set/who"] = [f"é{name}" for name in names(orl.labels)]
    faces = read(tmp_path / "faces.h5")
    assert np.array_equal(faces.pixels[:, 0], stills[:, :, :20])
    assert faces.people[:2] == ("és1", "és2")


def test_an_axis_may_count_the_people(tmp_path, npz, read):
    faces = read(None, subjects=5, images=4, size=[32, 24])
    grid = faces.pixels.reshape(5, 4, 32, 24)
    savemat(tmp_path / "faces.mat", {"a": grid.transpose(2, 3, 1, 0)})
    for path in tmp_path / "faces.mat", npz(a=grid):
        loaded = read(path)
        assert np.array_equal(loaded.pixels, faces.pixels) and np.array_equal(loaded.labels, faces.labels)
    with pytest.raises(InputError, match=r"data\.per_person=4  gives 5 people"):
        read(npz(a=grid.swapaxes(0, 1)))
    assert np.array_equal(read(npz(a=grid.swapaxes(0, 1)), per_person=4).pixels, faces.pixels)


def test_faces_without_labels_are_counted_off(tmp_path, npz, read, orl, stills):
    savemat(path := tmp_path / "faces.mat", {"faces": by_column(stills).T})
    with pytest.raises(InputError, match=r"data\.per_person"):
        read(path)
    assert read(path, per_person=3).checksum == orl.checksum
    with pytest.raises(InputError, match="no faces that come 5 to a person"):
        read(path, per_person=5)
    with pytest.raises(InputError, match="for faces without labels"):
        read(npz(x=stills, y=orl.labels), per_person=11)


@pytest.mark.parametrize(
    "keys",
    [
        ("trainX", "trainY", "testX", "testY"),
        ("x_train", "y_train", "x_test", "y_test"),
        ("Xtr", "ytr", "Xte", "yte"),
        ("gallery", "gallery_labels", "probes", "probe_labels"),
    ],
)
def test_training_and_test_variables_are_a_split(keys, npz, read, orl, stills):
    last = np.arange(33) % 3 == 2
    parts = stills[~last], orl.labels[~last], stills[last], orl.labels[last]
    path = npz(**dict(zip(keys, parts, strict=True)))
    faces = read(path)
    assert faces.checksum == orl.checksum
    assert faces.splits == ("gallery", "gallery", "probe") * 11
    assert read(path, variable=keys[0]).splits is None


def test_three_parts_of_one_size_keep_their_own_labels(npz, read, orl, stills):
    variables = {}
    for place, part in enumerate(["train", "val", "test"]):
        order = np.roll(np.arange(11), place)
        variables |= {f"x_{part}": stills[place::3][order], f"y_{part}": order}
    faces = read(npz(**variables))
    assert faces.checksum == orl.checksum
    assert faces.splits == ("gallery", "validation", "test") * 11


TABLES = {
    "label last": lambda x, y: [[*(f"pixel{i}" for i in range(576)), "label"], *np.c_[x, y]],
    "as pandas saves it": lambda x, y: [["", *range(576), "target"], *np.c_[np.arange(33), x / 255, y]],
    "one cell": lambda x, y: [
        ["who", "pixels"],
        *([f"s{b}", " ".join(map(str, a))] for a, b in zip(x, y, strict=True)),
    ],
    "a title, and columns in text order": lambda x, y: [
        ["My faces"],
        [*(f" p{i}" for i in sorted(range(576), key=str)), "", " label"],
        *([*a[sorted(range(576), key=str)], "", b] for a, b in zip(x, y, strict=True)),
    ],
    "no headings": lambda x, y: np.c_[y, x],
}


@pytest.mark.parametrize("layout", TABLES)
@pytest.mark.parametrize("delimiter", ",;")
def test_a_table_of_pixels_gives_the_same_faces(layout, delimiter, tmp_path, read, orl, stills):
    rows = TABLES[layout](stills.reshape(33, -1), orl.labels)
    (tmp_path / "faces.csv").write_text("".join(delimiter.join(map(str, row)) + "\n" for row in rows))
    assert read(tmp_path / "faces.csv").checksum == orl.checksum


def test_a_study_py_in_the_current_folder_is_never_run(tmp_path, monkeypatch, read, orl, stills):
    savemat(tmp_path / "faces.mat", {"fea": by_column(stills), "gnd": orl.labels})
    (tmp_path / "study.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert read("faces.mat").checksum == orl.checksum
    assert not (tmp_path / "ran").exists()
