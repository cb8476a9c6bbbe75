import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageFilter

from study.data.copies import photo_ids
from study.data.describe import describe
from study.data.faces import Faces, fingerprint
from study.data.pixels import resized


def as_faces(stills):
    count = len(stills)
    names = tuple(map(str, range(count)))
    pixels, prints = np.array(stills)[:, None], tuple(map(fingerprint, stills))
    return Faces(pixels, np.zeros(count, int), ("ada",), np.ones((count, 2), int), names, names, prints)


def jpeg(still, quality):
    file = io.BytesIO()
    Image.fromarray(still).save(file, "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def shrunk(stills, side, resample=Image.Resampling.BICUBIC, blur=0, noise=0):
    images = [Image.fromarray(still).filter(ImageFilter.GaussianBlur(blur)) for still in stills]
    small = np.array([image.resize((side, side), resample) for image in images], float)
    return np.rint(np.random.default_rng(0).normal(small, noise)).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def photos(read):
    return read(None, size=64, subjects=20).pixels[:, 0]


@pytest.mark.parametrize(("side", "quality"), [(64, 95), (64, 75), (64, 50), (32, 75), (16, 90)])
def test_a_jpeg_is_the_same_photo_as_its_original(side, quality, photos):
    originals = shrunk(photos, side)
    first, second = photo_ids(as_faces(originals), as_faces([jpeg(still, quality) for still in originals]))
    assert np.array_equal(first, second)
    assert len(set(first)) == len(photos)


def test_a_thumbnail_that_was_enlarged_again_is_the_same_photo(photos):
    enlarged = [resized(still, (64, 64)) for still in shrunk(photos, 32, Image.Resampling.BILINEAR)]
    (ids,) = photo_ids(as_faces([*photos, *enlarged]))
    assert np.array_equal(*np.split(ids, 2))
    assert len(set(ids)) == len(photos)


CAMERAS = [
    {},
    {"resample": Image.Resampling.NEAREST},
    {"resample": Image.Resampling.BOX, "noise": 4},
    {"resample": Image.Resampling.BILINEAR, "blur": 2, "noise": 2},
]


@pytest.mark.parametrize("side", [8, 16])
@pytest.mark.parametrize("camera", CAMERAS)
def test_probes_made_from_the_gallery_are_found_and_other_photos_are_not(side, camera, photos):
    gallery = as_faces(photos[::2])
    enrolled, made = photo_ids(gallery, as_faces(shrunk(photos[::2], side, **camera)))
    assert np.array_equal(enrolled, made)
    others, enrolled = photo_ids(as_faces(shrunk(photos[1::2], side, **camera)), gallery)
    assert not np.isin(others, enrolled).any()


def test_a_few_shrunk_originals_are_found_among_real_probes(photos):
    probes = shrunk([*photos[:6:2], *photos[1::2]], 8, Image.Resampling.LANCZOS)
    enrolled, asked = photo_ids(as_faces(photos[::2]), as_faces(probes))
    assert np.flatnonzero(np.isin(asked, enrolled)).tolist() == [0, 1, 2]


@pytest.mark.parametrize("noise", [3, 6, 12])
def test_a_noisy_probe_never_gets_the_id_of_another_photo(noise, photos):
    probes = as_faces(shrunk(photos, 6, blur=4, noise=noise))
    originals, asked = photo_ids(as_faces(photos), probes)
    assert not np.isin(asked[asked != originals], originals).any()
    enrolled, asked = photo_ids(as_faces(photos[::2]), as_faces(probes.pixels[1::2, 0]))
    assert not np.isin(asked, enrolled).any()


def test_shrunk_copies_are_found_in_a_gallery_that_has_each_photo_twice(photos):
    gallery = as_faces([*photos, *(jpeg(still, 90) for still in photos)])
    enrolled, asked = photo_ids(gallery, as_faces(shrunk(photos, 8, noise=2)))
    assert np.array_equal(asked, enrolled[: len(photos)])


def test_slightly_different_light_and_nearly_black_photos_stay_apart(photos):
    slope = np.linspace(0.97, 1.03, 64)
    lit = np.rint(photos[:20] * slope).clip(0, 255).astype(np.uint8)
    (ids,) = photo_ids(as_faces([*photos[:20], *lit, *(photos[:20] // 128)]))
    assert len(set(ids)) == 60


def test_equal_stored_files_are_one_photo_at_any_size(photos):
    large = as_faces(photos[:3])
    tiny = replace(as_faces(shrunk(photos[:3], 2)), fingerprints=large.fingerprints)
    assert np.array_equal(*photo_ids(large, tiny))


def test_runs_of_a_clip_stay_apart_and_match_those_of_its_copy(tmp_path, photos, save_video, read):
    noise = np.random.default_rng(0).integers(0, 2, (6, 64, 64), np.uint8)
    frames = photos[0] // 2 + noise
    save_video(tmp_path / "ada/a.mkv", frames)
    save_video(tmp_path / "ada/b.mkv", [jpeg(frame, 90) for frame in frames])
    faces = read(tmp_path, frames=2)
    assert faces.clips == ("ada/a.mkv",) * 3 + ("ada/b.mkv",) * 3
    assert photo_ids(faces)[0].tolist() == [0, 1, 2, 0, 1, 2]


def test_a_converted_copy_is_reported_as_a_repeat(write_faces, read):
    write_faces("s{person}/{number}.jpg")
    report = describe(read(write_faces("s{person}/{number}.png")))
    assert report["duplicates"] == 33
    assert report["identical"][0] == ["s1/9.jpg", "s1/9.png"]


@pytest.mark.parametrize(
    ("name", "options"),
    [("pie-frontal", {"size": 64}), ("jiang/CMUPIE_Originalfaces.mat", {"shape": (32, 28)})],
)
def test_neighbouring_flashes_are_not_taken_for_shrunk_copies(name, options, face_data, read):
    stills = read(face_data / name, **options).pixels[:, 0]
    enrolled, asked = photo_ids(as_faces(stills[::2]), as_faces(shrunk(stills[1::2], 8, noise=2)))
    assert not np.isin(asked, enrolled).any()
