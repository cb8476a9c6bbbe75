from fractions import Fraction

import numpy as np
import pytest

from study.data import limits
from study.data.inputs import read_inputs
from study.data.pictures.alignment import TARGETS
from study.errors import InputError


def test_clips_are_cut_into_runs_that_do_not_overlap(tmp_path, save, save_video, read, stills):
    save(tmp_path / "ada/a.png", stills[20])
    save_video(tmp_path / "ada/b.mkv", stills[:11])
    save_video(tmp_path / "bob/c.AVI", stills[11:15])
    save_video(tmp_path / "bob/short.mkv", stills[15:18])
    faces = read(tmp_path, frames=4)
    assert faces.sources == ("ada/a.png", "ada/b.mkv:1-4", "ada/b.mkv:5-8", "bob/c.AVI:1-4")
    assert np.array_equal(faces.pixels, stills[[[20] * 4, range(4), range(4, 8), range(11, 15)]])
    assert "bob/short.mkv (3)" in faces.notes[-1]
    assert read(tmp_path, frames=4, images=[-1]).sources == ("ada/b.mkv:5-8", "bob/c.AVI:1-4")
    with pytest.raises(InputError, match=r"camera\.frames is 12"):
        read(tmp_path, frames=12)


def test_stills_keep_one_frame(read):
    assert read(None, frames=16, subjects=2).pixels.shape == (20, 1, 92, 92)


def test_a_video_and_its_folder_of_frames_share_the_first_frames_crop(
    tmp_path, save, save_video, read, stills
):
    scenes = np.zeros((12, 40, 48), np.uint8)
    for step, scene in enumerate(scenes):
        scene[8:32, step : step + 24] = stills[0]
        save(tmp_path / f"frames/{step}.png", scene)
    save_video(tmp_path / "clip.mkv", scenes)
    points = ",".join(map(str, (TARGETS * 24 - 0.5 + (0, 8)).ravel()))
    headings = "path,person,left_eye_x,left_eye_y,right_eye_x,right_eye_y,mouth_x,mouth_y"
    (tmp_path / "list.csv").write_text(f"{headings}\nclip.mkv,a,{points}\nframes,b,{points}")
    pixels = read(tmp_path / "list.csv", frames=6, size=24).pixels.astype(int)
    assert np.array_equal(pixels[:2], pixels[2:])
    assert np.abs(pixels[:2].reshape(12, 24, 24) - scenes[:, 8:32, :24]).max() <= 1


def test_a_frame_listed_as_a_still_is_left_out_of_its_clip(tmp_path, save, read, stills):
    for number in range(5):
        save(tmp_path / f"clip/{number}.png", stills[number])
    (tmp_path / "list.csv").write_text("path,person,split\nclip/1.png,a,gallery\nclip/,a,probe")
    faces = read(tmp_path / "list.csv", frames=4)
    assert faces.splits == ("probe", "gallery")
    assert np.array_equal(faces.pixels[0], stills[[0, 2, 3, 4]])


def test_phone_video_comes_out_upright_at_full_range(tmp_path, save_video, read, stills):
    save_video(tmp_path / "ada/phone.mp4", [np.rot90(stills[0], -1)] * 2, "libx264", "yuv420p", rotation=90)
    face = read(tmp_path).pixels[0, 0].astype(int)
    assert np.abs(face - stills[0]).mean() < 6
    assert face.std() == pytest.approx(stills[0].std(), rel=0.05)


@pytest.mark.parametrize("across", [1, -1])
@pytest.mark.parametrize("down", [1, -1])
@pytest.mark.parametrize("is_turned", [False, True])
def test_every_display_matrix_is_honoured(across, down, is_turned, tmp_path, save_video, read, stills):
    a, b, c, d = matrix = (0, down, across, 0) if is_turned else (across, 0, 0, down)
    face = stills[0, :, :20]
    y, x = np.indices(face.T.shape if is_turned else face.shape)
    rows, columns = b * x + d * y, a * x + c * y
    stored = face[rows - rows.min(), columns - columns.min()]
    save_video(tmp_path / "ada/clip.mov", [stored], "png", matrix=matrix)
    assert np.array_equal(read(tmp_path).pixels[0, 0], face)


def test_pixels_that_are_not_square_are_made_so(tmp_path, save_video, read):
    face = read(None, subjects=1, images=1, size=64).pixels[0, 0]
    narrow = face.reshape(64, 32, 2).mean(axis=2).astype(np.uint8)
    save_video(tmp_path / "ada/clip.mp4", [narrow], "libx264", "yuv420p", stretch=Fraction(2))
    assert np.abs(read(tmp_path).pixels[0, 0].astype(int) - face).mean() < 8


def test_whole_frames_that_are_squashed_into_faces_are_pointed_out(tmp_path, save, save_video, read, stills):
    save_video(tmp_path / "clips/ada/a.mkv", [np.pad(stills[0], ((0, 0), (3, 3)))] * 2)
    note = read(tmp_path / "clips", size=16).notes[-1]
    assert "2 of 2 images were squashed into 16×16, such as ada/a.mkv (30 wide, 24 high)" in note
    assert "squashed" not in read(tmp_path / "clips", size=[16, 20]).notes[-1]
    save(tmp_path / "crops/ada/a.png", stills[0, :, 3:21])
    assert "squashed" not in read(tmp_path / "crops", size=16).notes[-1]


def test_a_clip_whose_tags_are_not_utf8_loads(tmp_path, save_video, read, stills):
    save_video(clip := tmp_path / "ada/old.avi", stills[:2])
    assert b"Lavf" in clip.read_bytes()
    clip.write_bytes(clip.read_bytes().replace(b"Lavf", "Café".encode("latin-1")))
    assert np.array_equal(read(tmp_path).pixels[:, 0], stills[:2])


@pytest.mark.parametrize(
    "playlist",
    [
        "ffconcat version 1.0\nfile real.mkv\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.mkv\n#EXT-X-ENDLIST\n",
    ],
)
def test_a_playlist_is_not_followed(playlist, tmp_path, monkeypatch, save_video, stills):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "real.mkv", stills[:2])
    (tmp_path / "list.mp4").write_text(playlist)
    with pytest.raises(InputError, match=r"list\.mp4 cannot be read"):
        read_inputs(["list.mp4"], 2, (24, 24))


@pytest.mark.parametrize("name", ["PIXELS", "IMAGES", "CLIP_FRAMES", "LOADED_BYTES"])
def test_each_limit_stops_a_clip(name, tmp_path, monkeypatch, save_video, read, stills):
    save_video(tmp_path / "ada/a.mkv", stills[:8])
    monkeypatch.setattr(limits, name, limits.Limit(5, "things"))
    with pytest.raises(InputError, match="limit of 5 things"):
        read(tmp_path)


def test_inputs_are_single_images_and_runs_of_video(tmp_path, monkeypatch, save, save_video, stills):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "clip.mkv", stills[:5])
    save(tmp_path / "shots/10.png", stills[1].repeat(2, axis=0))
    save(tmp_path / "shots/9.png", stills[0])
    inputs = read_inputs(["clip.mkv", "shots"], 3, (24, 24))
    assert [name for name, _ in inputs] == ["clip.mkv:1-3", "clip.mkv:4-5", "shots/9.png", "shots/10.png"]
    assert np.array_equal(np.concatenate([run for _, run in inputs[:3]]), stills[[0, 1, 2, 3, 4, 0]])
    assert inputs[3][1].shape == (1, 24, 24)
    assert inputs.resized == ["shots/10.png"]
    ((name, run),) = read_inputs(["shots"], 3, (24, 24), clips=True)
    assert (name, run.shape) == ("shots:1-2", (2, 24, 24))
    with pytest.raises(InputError, match=r"lost\.png does not exist"):
        read_inputs(["lost.png"], 1, (24, 24))


def test_subfolders_are_never_fused_into_one_clip(tmp_path, monkeypatch, save, read, stills):
    monkeypatch.chdir(tmp_path)
    for number in range(5):
        save(tmp_path / f"clips/{'ab'[number // 3]}/{number}.png", stills[number])
    names = [name for name, _ in read_inputs(["clips"], 8, (24, 24), clips=True)]
    assert names == ["clips/a:1-3", "clips/b:1-2"]
    (tmp_path / "list.csv").write_text("path,person\nclips,ada")
    with pytest.raises(InputError, match="images in 2 folders"):
        read(tmp_path / "list.csv")
