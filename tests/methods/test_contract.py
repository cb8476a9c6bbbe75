"""What every super-resolution method promises, whatever the camera."""

from dataclasses import replace
from functools import cache
from pkgutil import resolve_name

import numpy as np
import pytest
from pydantic import ValidationError

from fsr_core.camera import Camera
from fsr_core.face_space import FaceFeatures
from study.components.base import Setting
from study.components.domain import Range
from study.methods import METHODS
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
TRAINING = 60

pytestmark = pytest.mark.parametrize("name", METHODS)


def keys(name):
    """Config keys by attribute name."""
    return {key: field.alias or key for key, field in resolve_name(METHODS[name]).model_fields.items()}


def build(name, camera, training=TRAINING, **parameters):
    """The method with its defaults filled in and cut to the data, as a study does."""
    kind, setting = resolve_name(METHODS[name]), Setting(camera, training, training, training)
    values = kind().model_dump(by_alias=True)
    values |= {key: value for key, value in kind().defaults(setting).items() if values[key] is None}
    values |= parameters
    values |= {key: min(values[key], most) for key, most in kind(**values).ceilings(setting).items()}
    method = kind(**values)
    method.check(setting)
    return method


def read_only(array):
    array = np.array(array)
    array.flags.writeable = False
    return array


def stored(arrays):
    """State as a cache returns it."""
    assert all(isinstance(array, np.ndarray) and array.dtype.kind in "biuf" for array in arrays.values())
    return {key: read_only(array) for key, array in arrays.items()}


def faces(count, camera, seed):
    return read_only(blobs(count, camera.shape, seed, width=0.4 * camera.scale + 0.4))


@cache
def fitted(method_at_fit, camera, training):
    kind, values = method_at_fit
    method = kind.model_construct(**dict(values)).at("fit")
    return stored(method.fit(faces(training, camera, 0), camera, np.random.default_rng(0)))


def reconstruct(method, camera, frames, motion, training=TRAINING, fit=fitted):
    """Run each stage on read-only inputs, showing it only the parameters that it declares."""
    camera = replace(camera, psf_sigma=method.psf_sigma)
    prior = fit((type(method), tuple(vars(method.at("fit")).items())), camera, training)
    probes = stored(method.at("prepare").prepare(prior, read_only(frames), read_only(motion), camera))
    result = method.reconstruct(prior, probes, camera)
    return result.images() if isinstance(result, FaceFeatures) else result


def on_probes(name, camera, **parameters):
    return reconstruct(build(name, camera, **parameters), camera, *film(camera, faces(4, camera, 1)))


@pytest.mark.parametrize("camera", CAMERAS.values(), ids=CAMERAS)
def test_faces_come_back_at_full_size_and_nearer_the_truth_than_flat_grey(name, camera):
    truth, result = faces(4, camera, 1), on_probes(name, camera)
    assert (result.shape, result.dtype) == (truth.shape, np.float32)
    assert np.mean((result - truth) ** 2) < 0.8 * truth.var()


def test_the_same_inputs_give_the_same_bits(name):
    method, probes = build(name, VIDEO), film(VIDEO, faces(4, VIDEO, 1))
    afresh = reconstruct(method, VIDEO, *probes, fit=fitted.__wrapped__)
    np.testing.assert_array_equal(reconstruct(method, VIDEO, *probes), afresh)


@pytest.mark.parametrize(
    ("camera", "count", "dense"), [(STILL, 300, False), (VIDEO, 150, False), (VIDEO, 4, True)]
)
def test_a_face_does_not_depend_on_its_batch(name, camera, count, dense):
    method = build(name, camera)
    frames, motion = film(camera, faces(count, camera, 1))
    motion = as_field(motion, camera, wobble=0.3) if dense else motion
    together = reconstruct(method, camera, frames, motion)
    for face in (slice(1), slice(-1, None)):
        alone = reconstruct(method, camera, frames[face], motion[face])
        np.testing.assert_allclose(alone, together[face], atol=2e-4)


@pytest.mark.parametrize("camera", [STILL, VIDEO], ids=["one frame", "many frames"])
def test_a_uniform_field_acts_as_its_shift(name, camera):
    frames, shifts = film(camera, faces(4, camera, 1))
    result = reconstruct(build(name, camera), camera, frames, as_field(shifts, camera))
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, on_probes(name, camera), atol=2e-3)


def test_further_frames_help_or_are_ignored(name):
    truth = faces(4, VIDEO, 1)
    one, many = on_probes(name, STILL), on_probes(name, VIDEO)
    frames, shifts = film(VIDEO, truth)
    if np.array_equal(many, reconstruct(build(name, VIDEO), VIDEO, frames, 0 * shifts)):
        assert np.mean((many - truth) ** 2) == pytest.approx(np.mean((one - truth) ** 2), rel=0.1)
    else:
        assert np.mean((many - truth) ** 2) < np.mean((one - truth) ** 2)


@pytest.mark.parametrize("level", [0, 1])
def test_blank_frames_give_finite_faces(name, level):
    frames = np.full((2, VIDEO.frames, *VIDEO.low_shape), level, np.float32)
    result = reconstruct(build(name, VIDEO), VIDEO, frames, np.zeros((2, VIDEO.frames, 2), np.float32))
    assert np.isfinite(result).all()


def test_wild_motion_gives_finite_faces(name):
    frames, shifts = film(VIDEO, faces(2, VIDEO, 1))
    assert np.isfinite(reconstruct(build(name, VIDEO), VIDEO, frames, 30 * shifts)).all()


def test_two_training_faces_are_enough(name):
    probes = film(VIDEO, faces(2, VIDEO, 1))
    assert np.isfinite(reconstruct(build(name, VIDEO, training=2), VIDEO, *probes, training=2)).all()


def test_each_searched_parameter_changes_the_faces_and_is_finite_at_its_ends(name):
    for attribute, role in resolve_name(METHODS[name]).roles().items():
        if role.search is None:
            continue
        key, results = keys(name)[attribute], []
        for value in (
            (role.search.low, role.search.high) if isinstance(role.search, Range) else role.search.choices
        ):
            try:
                build(name, VIDEO, **{key: value})
            except ValidationError:
                raise
            except ValueError:  # `check` finds this end infeasible
                continue
            results.append(on_probes(name, VIDEO, **{key: value}))
        assert np.isfinite(results).all(), key
        assert np.ptp([on_probes(name, VIDEO), *results], axis=0).max() > 1e-4, key


def test_stages_are_the_methods_own(name):
    kind = resolve_name(METHODS[name])
    assert {role.stage for role in kind.roles().values()} <= {None, *kind.stages}


def test_a_dumped_config_rebuilds_the_method(name):
    method = build(name, VIDEO)
    assert type(method).model_validate_json(method.model_dump_json(by_alias=True)) == method


def test_unknown_parameters_are_refused(name):
    with pytest.raises(ValidationError, match="lamda"):
        resolve_name(METHODS[name])(lamda=1)
