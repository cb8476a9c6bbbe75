"""One photo or one clip never stands on both sides of a split unsaid."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import study
from study.config.reading import read_config
from study.evaluation.face_sets import FaceSets
from study.evaluation.problem import Problem
from tests.user import small_faces


def problem(*overrides, tuning=True, faces=None):
    return Problem(read_config("small.yaml", overrides), tuning=tuning, sets=faces and FaceSets(faces))


@pytest.mark.parametrize("gallery", ["4", "null"])
def test_a_photo_saved_as_png_and_jpeg_is_used_once(folder, gallery):
    for number, face in enumerate(small_faces().pixels[:, 0]):
        Path("twice", f"p{number // 10}").mkdir(parents=True, exist_ok=True)
        for kind in ("png", "jpg"):
            Image.fromarray(face).save(f"twice/p{number // 10}/{number}.{kind}", quality=90)
    one = problem("data.path=twice", f"protocol.gallery={gallery}")
    used = [*one.splits.test[0].gallery.numbers, *one.validation.samples, *one.test.samples]
    assert sorted(sample // 2 for sample in used) == list(range(70))
    assert len(one.test.samples) == len(problem(f"protocol.gallery={gallery}").test.samples)


def test_probes_made_from_enrolled_originals_are_refused(folder):
    shrunk = [Image.fromarray(face).resize((12, 12)) for face in small_faces().pixels[:, 0]]
    np.savez("low.npz", faces=np.array(shrunk), labels=small_faces().labels)
    with pytest.raises(study.InputError, match="every probe repeats a gallery image"):
        problem("data.probes=low.npz", "camera.scale=2", "protocol.gallery=null")


def in_clips(*lengths):
    clip = np.repeat(np.arange(len(lengths)), lengths)
    return replace(small_faces(), clips=tuple(f"{n // 10}-{clip[n % 10]}" for n in range(70)))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("lengths", "protocol"),
    [
        ((5, 5), "{gallery: null}"),
        ((7, 3), "{gallery: 4}"),
        ((4, 3, 3), "{gallery: 4, repeats: 3}"),
        ((4, 4, 2), "{}"),
    ],
)
def test_gallery_and_probes_come_from_different_clips(folder, lengths, protocol, seed):
    faces = in_clips(*lengths)
    one = problem(f"protocol={protocol}", f"seed={seed}", faces=faces)
    assert len(one.people) == 7 and not one.splits.warnings
    for split in one.splits.all:
        gallery, probes = ({faces.clips[n] for n in part.numbers} for part in (split.gallery, split.probes))
        assert not gallery & probes and len(set(faces.labels[split.probes.numbers])) == 7


@pytest.mark.parametrize(("lengths", "gallery"), [((10,), 4), ((5, 5), 7), ((5, 5), [1])])
def test_a_clip_that_must_be_shared_is_warned_of(folder, lengths, gallery):
    [warning] = problem(f"protocol.gallery={gallery}", tuning=False, faces=in_clips(*lengths)).splits.warnings
    assert "of 7 people, come from the same clip as their gallery" in warning


def test_the_note_counts_the_repeated_probes_of_validation_and_test_together(folder):
    faces = small_faces()
    pixels = faces.pixels[:, 0].copy()
    pixels[14:20] = pixels[0]
    np.savez("repeats.npz", faces=pixels, labels=faces.labels)
    one = problem("data.path=repeats.npz", "protocol.gallery=1-4")
    left_out = 42 - len(one.validation.samples) - len(one.test.samples)
    assert left_out == 6 and "Probes left out for repeating another image: 6." in one.notes
