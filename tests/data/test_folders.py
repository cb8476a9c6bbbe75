import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from study.errors import InputError


def in_mode(mode):
    return lambda face: Image.fromarray(face).convert(mode)


def deep(face):
    return face.astype(np.uint16) * 257


@pytest.mark.parametrize(
    ("suffix", "file_format", "convert"),
    [
        (".pgm", "PPM", np.asarray),
        (".pgm", "PPM", deep),
        (".ppm", "PPM", in_mode("RGB")),
        (".BMP", "BMP", np.asarray),
        (".png", "PNG", in_mode("RGBA")),
        (".png", "PNG", in_mode("LA")),
        (".png", "PNG", in_mode("P")),
        (".PNG", "PNG", deep),
        (".gif", "GIF", np.asarray),
        (".tif", "TIFF", deep),
        (".tiff", "TIFF", lambda face: face / np.float32(255)),
        ("", "GIF", np.asarray),
        ("", "BMP", np.asarray),
        (".jpg", "PNG", np.asarray),
    ],
)
def test_every_lossless_format_gives_the_same_faces(suffix, file_format, convert, write_faces, read, orl):
    folder = write_faces("s{person}/{number}" + suffix, convert, format=file_format)
    assert read(folder).checksum == orl.checksum


@pytest.mark.parametrize("suffix", [".JPG", ".png", ".tif"])
def test_exif_rotation_is_applied(suffix, write_faces, read, stills):
    exif = Image.Exif()
    exif[0x0112] = 6
    options = {"quality": 100} if suffix == ".JPG" else {}
    folder = write_faces(
        "{person}/{number}" + suffix, lambda face: np.rot90(face[:, :20]), exif=exif, **options
    )
    assert np.abs(read(folder).pixels[:, 0].astype(int) - stills[:, :, :20]).max() <= 2


@pytest.mark.parametrize(
    ("template", "second_person"),
    [
        ("Zoë Müller {person}/séance 1/photo {number}.png", "Zoë Müller 2"),
        ("{person}/session{number}/face.png", "2"),
        ("unzipped/set/s{person}/{number}.png", "s2"),
        ("subject{person:02}.{number}", "subject02"),
        ("unzipped/s{person}_{number}.png", "s2"),
        ("Ada_{letter}_{number:04}.png", "Ada_b"),
        ("{letter} ({number}).png", "b"),
    ],
)
def test_people_are_found_in_natural_order(template, second_person, write_faces, read, orl):
    faces = read(write_faces(template, format="PNG"))
    assert faces.checksum == orl.checksum
    assert faces.people[1] == second_person


def test_a_glob_of_images_is_read_like_their_folder(write_faces, read, orl):
    assert read(write_faces("s{person}/{number}.png") / "*" / "*.png").checksum == orl.checksum


def test_a_pattern_gives_person_and_condition(write_faces, read, orl):
    folder = write_faces("light{number}/id{person}.png")
    pattern = r"(?P<condition>light\d+)/id(?P<person>\d+)"
    assert read(folder, pattern=pattern).checksum == orl.checksum
    assert read(folder, pattern=pattern, images=["light10"]).sources[:2] == (
        "light10/id1.png",
        "light10/id2.png",
    )
    with pytest.raises(InputError, match="matches none"):
        read(folder, pattern="(nobody)")


@pytest.mark.parametrize("prefix", ["IMG_", ""])
def test_names_without_a_person_ask_for_a_pattern(prefix, write_faces, read):
    with pytest.raises(InputError, match=r"data\.pattern"):
        read(write_faces(prefix + "{person:02}{number:02}.png"))


def test_train_and_test_folders_are_not_taken_for_people(tmp_path, write_faces, read):
    write_faces("train/s{person}/{number}.png")
    folder = write_faces("test/s{person}/{number}.png")
    with pytest.raises(InputError, match="splits or groups, not people"):
        read(folder)
    assert read([folder / "train", folder / "test"]).sources[2:4] == ("train/s1/11.png", "test/s1/9.png")


def test_clutter_is_passed_over_and_counted(write_faces, save, read, orl, stills):
    folder = write_faces("s{person}/{number}.pgm")
    for name in ".DS_Store", "s1/._9.pgm", "s2/Thumbs.db", "s1/WS_FTP.LOG", "README":
        (folder / name).write_text("BMP files, P5 format")
    for name in "s1/yaleB01_P00_Ambient.pgm", "s1/1.pgm.bad", "preview.pgm", "__MACOSX/s1/1.pgm":
        save(folder / name, stills[0], format="PPM")
    (folder / "s1/loop").symlink_to(folder)
    faces = read(folder)
    assert faces.checksum == orl.checksum
    for kind in "4 × hidden", "2 × file that", "1 × ambient", "1 × file marked", "1 × picture of no person":
        assert any(kind in note for note in faces.notes)


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:-9], lambda data: b"", lambda data: data.replace(b"\n", b"\r\n")],
    ids=["cut", "empty", "copied as text"],
)
def test_a_damaged_image_stops_the_load_and_is_named(damage, write_faces, read):
    folder = write_faces("s{person}/{number}.pgm")
    (folder / "s4/10.pgm").write_bytes(damage((folder / "s4/10.pgm").read_bytes()))
    with pytest.raises(InputError, match=r"s4/10\.pgm"):
        read(folder)


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
@pytest.mark.parametrize("is_stretched", [True, False])
def test_faces_in_the_low_bits_of_deep_files_fill_the_range(bits, is_stretched, write_faces, read, orl):
    scale = (2**bits - 1) / 255 if is_stretched else 2.0 ** (bits - 8)
    faces = read(write_faces("s{person}/{number}.png", lambda face: np.rint(face * scale).astype(np.uint16)))
    assert faces.checksum == orl.checksum
    assert f"white at {2**bits - 1}" in faces.notes[-1]


def test_a_dark_face_and_a_hot_pixel_keep_the_white_of_their_set(write_faces, save, read, stills):
    folder = write_faces("s{person}/{number}.png", lambda face: face.astype(np.uint16) * 16)
    dark = stills[0].astype(np.uint16) // 8 * 16
    dark[0, 0] = 65520
    save(folder / "s12/1.png", dark)
    faces = read(folder, subjects=["s12"])
    assert np.array_equal(faces.pixels[0, 0], np.minimum(dark // 16, 255))
    assert "Clipped 1 × stray value" in faces.notes[-1]


@pytest.mark.parametrize("suffix", ["avif", "jp2", "tga"])
def test_rarer_formats_load(suffix, write_faces, read, stills):
    faces = read(write_faces("s{person}/{number}." + suffix, quality=100))
    assert np.abs(faces.pixels[:, 0].astype(int) - stills).max() <= 1


@pytest.mark.parametrize("name", ["1.heic", "1.CR2", "1.unheard", "portrait"])
def test_a_picture_that_cannot_be_read_never_just_removes_a_person(name, write_faces, read):
    folder = write_faces("s{person}/{number}.png")
    (folder / "s12").mkdir()
    (folder / "s12" / name).write_bytes(
        b"\0\0\0\x18" + (b"ftypheic" if name == "portrait" else b"") + bytes(40)
    )
    with pytest.raises(InputError, match=f"s12/{name} cannot be read"):
        read(folder)


def test_companions_of_a_picture_are_passed_over(write_faces, read, orl):
    folder = write_faces("s{person}/{number}.png")
    for name in "s1/9.heic", "s1/10.dng", "s1/11.landmarks", "s1/.fsr-output.json":
        (folder / name).write_bytes(bytes(40))
    faces = read(folder)
    assert faces.checksum == orl.checksum
    assert not any("hidden" in note for note in faces.notes)


def test_files_in_order_are_counted_off(write_faces, read, orl):
    folder = write_faces("{person:02}{number:02}.png")
    assert read(folder, per_person=3).checksum == orl.checksum
    with pytest.raises(InputError, match="does not divide the 33 faces"):
        read(folder, per_person=4)


def test_a_broken_link_is_named(write_faces, read):
    folder = write_faces("s{person}/{number}.pgm")
    (folder / "s12").symlink_to("unmounted")
    with pytest.raises(InputError, match="s12 cannot be read"):
        read(folder)


def test_mixed_sizes_need_a_size(write_faces, save, read):
    folder = write_faces("s{person}/{number}.png")
    save(folder / "s2/12.png", np.tile(np.uint8([0, 255]), (96, 48)))
    with pytest.raises(InputError, match=r"s2/12\.png is 96×96.*data\.size"):
        read(folder)
    stripes = read(folder, size=[24, 24]).pixels[6, 0, :, 2:-2]
    assert np.abs(stripes - 127.5).max() < 2  # aliasing would leave black or white


def test_a_huge_image_is_refused_from_its_header(write_faces, read):
    folder = write_faces("s{person}/{number}.png")
    data = (folder / "s1/9.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 9000, 9000) + data[24:29]
    (folder / "s1/9.png").write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(InputError, match="pixels an image"):
        read(folder)


@pytest.mark.parametrize("groups", [("train_set", "test_set"), ("session1", "Session 2"), ("female", "male")])
def test_groups_of_people_are_not_taken_for_people(groups, tmp_path, save, read, stills):
    for number, face in enumerate(stills[:6]):
        save(tmp_path / groups[number % 2] / f"s{number // 2}/1.png", face)
    with pytest.raises(InputError, match="splits or groups, not people"):
        read(tmp_path)


def test_a_16_bit_tiff_in_which_white_is_zero_is_inverted(tmp_path, save, read, stills):
    save(tmp_path / "ada/1.tif", (255 - stills[0]).astype(np.uint16) * 257, tiffinfo={262: 0})
    assert np.array_equal(read(tmp_path).pixels[0, 0], stills[0])
