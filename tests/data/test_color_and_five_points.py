import numpy as np
import pytest
from PIL import Image
from skimage.transform import SimilarityTransform

from study.data.describe import contact_sheet
from study.data.inputs import read_inputs
from study.data.pictures.alignment import ARCFACE, aligned
from study.errors import InputError

CELEBA = "lefteye_x,lefteye_y,righteye_x,righteye_y,nose_x,nose_y,leftmouth_x,leftmouth_y,rightmouth_x"


def tinted(face):
    return np.dstack([face, face // 2, 255 - face])


def test_images_and_arrays_keep_their_colour_beside_its_luma(read, write_faces, stills, orl, tmp_path):
    folder, colored = write_faces("s{person}/{number}.png", tinted), np.array(list(map(tinted, stills)))
    np.savez(tmp_path / "faces.npz", faces=colored.transpose(0, 3, 1, 2), labels=orl.labels)
    faces, grey = read(folder, color=True), read(folder)
    np.testing.assert_array_equal(faces.color[:, 0], colored)
    assert np.abs(faces.pixels.astype(int) - grey.pixels).max() <= 1 and grey.color is None
    assert read(tmp_path / "faces.npz", color=True).checksum == faces.checksum != grey.checksum
    small = read(folder, color=True, size=12)
    np.testing.assert_array_equal(
        small.color[..., 0], read(tmp_path / "faces.npz", color=True, size=12).color[..., 0]
    )
    assert small.color.shape == (33, 1, 12, 12, 3) and contact_sheet(small).mode == "RGB"
    np.testing.assert_array_equal(read_inputs([folder], 1, (12, 12), color=True)[0][1], small.color[0])


def test_grey_faces_get_equal_channels_and_a_note(read, write_faces, stills):
    faces = read(write_faces("s{person}/{number}.png"), color=True)
    np.testing.assert_array_equal(faces.pixels[:, 0], stills)
    assert not np.ptp(faces.color, axis=-1).any() and "every face is grey" in faces.notes[-1]


def test_clips_are_aligned_in_colour(read, face_data):
    options = {"path": face_data / "grid/landmarks.csv", "frames": 8, "subjects": 1, "size": 32}
    faces, grey = read(**options, color=True), read(**options)
    red, _, blue = faces.color.mean(axis=(0, 1, 2, 3))
    assert red > blue + 20 and np.abs(faces.pixels.astype(int) - grey.pixels).mean() < 1.5


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("size", "left"), [((112, 112), 0), ((112, 96), 8)])
def test_five_points_go_where_the_least_squares_similarity_takes_them(seed, size, left):
    random = np.random.default_rng(seed)
    turned = SimilarityTransform(scale=random.uniform(1, 1.6), rotation=random.uniform(-0.6, 0.6))
    points = turned(ARCFACE - 56) + 120 + random.normal(0, 3, (5, 2))
    expected = SimilarityTransform.from_estimate(points, ARCFACE - (left, 0))(points)
    y, x = np.mgrid[:240, :240]
    spots = [(250 * np.exp(-((x - a) ** 2 + (y - b) ** 2) / 18)).astype(np.uint8) for a, b in points]
    given = points[[1, 0, 2, 4, 3]] if seed % 2 else points  # the person's own left and right
    for crop, place in zip(aligned(spots, given, size, "spots"), expected, strict=True):
        centre = [(axis * crop).sum() / crop.sum() for axis in np.indices(size)[::-1]]
        np.testing.assert_allclose(centre, place, atol=0.1)


def test_a_manifest_with_five_points_gives_arcface_crops(read, tmp_path):
    scene = np.random.default_rng(0).integers(0, 255, (150, 160, 3), np.uint8)
    Image.fromarray(scene).save(tmp_path / "scene.png")
    cells, manifest = ",".join(map(str, (ARCFACE + np.array([30, 10])).ravel())), tmp_path / "list.csv"
    manifest.write_text(f"path,person,{CELEBA},Mouth right y\nscene.png,a,{cells}")
    faces = read(manifest, color=True)
    assert np.abs(faces.color[0, 0].astype(int) - scene[10:122, 30:142]).max() <= 1
    assert "five-point" in faces.notes[0]
    manifest.write_text(f"path,person,{CELEBA}\nscene.png,a,{cells.rpartition(',')[0]}")
    with pytest.raises(InputError, match="has no right_mouth_y"):
        read(manifest)
