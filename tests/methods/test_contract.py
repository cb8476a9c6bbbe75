"""The built-in parts against the check that users run on theirs, and what more the methods promise."""

from dataclasses import replace

import numpy as np
import pytest

import study
from fsr_core.camera import Camera
from study.components.base import Setting
from study.components.loader import Loader
from study.config.catalog import build_for, built_in_parts, ready_parts
from study.evaluation.stages import filming, reconstructing
from tests.scenes import as_field, blobs, film

STILL = Camera((24, 20), 4, psf_sigma=1, noise=2)
VIDEO = replace(STILL, frames=5, jitter=2)
CAMERAS = {
    "one frame": STILL,
    "many frames": VIDEO,
    "odd scale": Camera((15, 21), 3, psf_sigma=0.8, psf_size=3, frames=2, jitter=1, motion_error=0.2),
    "bicubic sensor": Camera((16, 16), 2, sensor="bicubic"),
    "tiny frames": Camera((16, 24), 8, psf_sigma=2.5, noise=4),
    "no decimation": Camera((8, 10), 1, psf_sigma=1, frames=2),
}
each_method = pytest.mark.parametrize("name", ready_parts("method"))
NAMINGS = [
    *(
        [f"method.name={name}", f"camera.frames={frames}"]
        for name in ready_parts("method")
        for frames in (1, 4)
    ),
    *([f"recognizer.name={name}"] for name in ready_parts("recognizer")),
    ["recognizer.name=gaussian", "recognizer.neighbors=4", "recognizer.train_on=camera"],
    [f"metrics=[{', '.join(built_in_parts('metrics'))}]"],
    ["metrics=open_set_rate", "protocol.impostors=2"],
    *([f"camera.degradation={name}"] for name in built_in_parts("camera.degradation")),
]


@pytest.mark.parametrize("naming", NAMINGS, ids=" ".join)
def test_a_built_in_part_keeps_every_promise(folder, naming):
    promises = study.check("small.yaml", "method.name=bicubic", "camera.noise=2", *naming)
    assert len(promises) >= 8 and not [one for one in promises if one.problem]


def faces(count, camera, seed):
    return blobs(count, camera.shape, seed, width=0.4 * camera.scale + 0.4)


def fitted(name, camera, training=60):
    """A function from frames and motion to faces, through the product's own stages."""
    method, _ = build_for(
        Setting(camera, training, training, training), "method", {"name": name}, Loader(None)
    )
    pixels = filming.eight_bits(faces(training, camera, 0))
    prior = reconstructing.fit_prior(method.at("fit"), {"pixels": pixels}, camera, 0)

    def reconstruct(frames, motion):
        seen = {"frames": frames, "motion": motion}
        prepared = reconstructing.prepare(method.at("prepare"), prior, seen, camera)
        return reconstructing.reconstruct(method, prior, prepared, seen, camera).faces

    return reconstruct


@each_method
@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
def test_faces_come_back_nearer_the_truth_than_flat_grey(name, camera):
    truth = faces(4, camera, 1)
    assert np.mean((fitted(name, camera)(*film(camera, truth)) - truth) ** 2) < 0.8 * truth.var()


@each_method
@pytest.mark.parametrize(
    ("camera", "count", "dense"), [(STILL, 300, False), (VIDEO, 150, False), (VIDEO, 4, True)]
)
def test_a_face_is_the_same_in_a_batch_of_several_chunks(name, camera, count, dense):
    reconstruct, (frames, motion) = fitted(name, camera), film(camera, faces(count, camera, 1))
    motion = as_field(motion, camera, wobble=0.3) if dense else motion
    together = reconstruct(frames, motion)
    for face in (slice(1), slice(-1, None)):
        np.testing.assert_allclose(reconstruct(frames[face], motion[face]), together[face], atol=2e-4)


@each_method
@pytest.mark.parametrize("camera", [STILL, VIDEO], ids=["one frame", "many frames"])
def test_a_uniform_field_acts_as_its_shift(name, camera):
    reconstruct, (frames, shifts) = fitted(name, camera), film(camera, faces(4, camera, 1))
    np.testing.assert_allclose(
        reconstruct(frames, as_field(shifts, camera)), reconstruct(frames, shifts), atol=2e-3
    )


@each_method
def test_further_frames_help_or_are_ignored(name):
    truth, reconstruct = faces(4, VIDEO, 1), fitted(name, VIDEO)
    frames, shifts = film(VIDEO, truth)
    one, many = fitted(name, STILL)(*film(STILL, truth)), reconstruct(frames, shifts)
    if np.array_equal(many, reconstruct(frames, 0 * shifts)):
        assert np.mean((many - truth) ** 2) == pytest.approx(np.mean((one - truth) ** 2), rel=0.1)
    else:
        assert np.mean((many - truth) ** 2) < np.mean((one - truth) ** 2)


@each_method
def test_wild_motion_or_two_training_faces_still_give_faces(name):
    frames, shifts = film(VIDEO, faces(2, VIDEO, 1))
    assert (
        fitted(name, VIDEO)(frames, 30 * shifts).shape
        == fitted(name, VIDEO, 2)(frames, shifts).shape
        == (2, 24, 20)
    )
