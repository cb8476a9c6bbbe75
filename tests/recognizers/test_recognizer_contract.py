"""What the built-in recognisers promise beyond the contract check."""

from typing import get_args

import numpy as np
import pytest

from fsr_core.camera import Camera
from fsr_core.face_space import FaceFeatures, principal_axes
from fsr_core.photometric import Normalization
from study.components.base import Setting
from study.config.catalog import ready_parts

RECOGNIZERS = ready_parts("recognizer")

OTHER_VALUES = {
    "dimension": 3,
    "normalization": "standard",
    "gamma": 0.5,
    "metric": "cosine",
    "shrinkage": 3,
    "pooling": 0.1,
    "mirror": False,
    "neighbors": 4,
    "spread": 1,
    "shift": 0,
    "candidates": 1,
}
FILMING = ("refilm", "psf_sigma")
"""Parameters that need a camera; test_conditional.py has them."""
VARIANTS = [
    *((name, {}) for name in RECOGNIZERS),
    ("fisherfaces", {"metric": "cosine"}),
    ("gaussian", {"neighbors": 4}),
]

pytestmark = pytest.mark.parametrize(("name", "options"), VARIANTS, ids=str)


def people(counts, shape=(12, 10), seed=0):
    """Noisy images of fixed random faces, in no order, and their labels."""
    faces = np.random.default_rng(99).uniform(0.2, 0.8, (len(counts), *shape))
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    return (faces[labels] + rng.normal(0, 0.02, (len(labels), *shape))).astype(np.float32), labels


GALLERY, LABELS = people([1, 2, 4, 4, 7])
PROBES, TRUTH = people([3] * 5, seed=1)


def train(name, options, gallery=GALLERY, labels=LABELS):
    """As a study does it: each stage sees its own parameters alone, and arrays that it cannot write to."""
    recognizer = RECOGNIZERS[name](**{"dimension": 100} | options)
    gallery.flags.writeable = False
    decomposition = recognizer.at("enrol").enrol(gallery, labels)
    for array in decomposition.values():
        array.flags.writeable = False
    return recognizer, recognizer.at("refine").refine(decomposition)


def distances(name, options, gallery=GALLERY, labels=LABELS, probes=PROBES):
    recognizer, fitted = train(name, options, gallery, labels)
    return recognizer.distances(fitted, probes)


@pytest.mark.parametrize("normalization", get_args(Normalization))
def test_the_right_person_is_nearest(name, options, normalization):
    found = distances(name, options | {"normalization": normalization})
    assert found.shape == (15, 5) and found.min() >= 0
    np.testing.assert_array_equal(found.argmin(axis=1), TRUTH)


@pytest.mark.parametrize(("counts", "shape"), [([2, 2], (12, 10)), ([1, 2], (12, 10)), ([9, 9, 9], (2, 2))])
def test_few_images_or_few_pixels_are_enough(name, options, counts, shape):
    probes, truth = people(counts, shape, seed=1)
    np.testing.assert_array_equal(
        distances(name, options, *people(counts, shape), probes).argmin(axis=1), truth
    )


def test_a_gallery_of_repeated_images_still_works(name, options):
    gallery, labels = people([1] * 5)
    found = distances(name, options, np.tile(gallery, (2, 1, 1)), np.tile(labels, 2))
    np.testing.assert_array_equal(found.argmin(axis=1), TRUTH)


def test_a_blank_gallery_prefers_nobody(name, options):
    assert not np.ptp(distances(name, options, np.zeros_like(GALLERY)), axis=1).any()


@pytest.mark.parametrize("normalization", ["none", "unit"])
def test_features_match_as_their_pictures_do(name, options, normalization):
    recognizer, fitted = train(name, options | {"normalization": normalization})
    flat = PROBES.reshape(len(PROBES), -1)
    basis = principal_axes(flat, 8)[0]
    features = FaceFeatures(flat @ basis.T, basis.reshape(8, 12, 10))
    expected = recognizer.distances(fitted, features.images())
    np.testing.assert_allclose(recognizer.feature_distances(fitted, features), expected, rtol=1e-3, atol=1e-5)


def test_every_parameter_changes_the_distances(name, options):
    before = distances(name, options)
    others = OTHER_VALUES | ({"mirror": 0.05} if name == "conditional" else {})
    for key in RECOGNIZERS[name].model_fields.keys() - {"train_on", *FILMING, *options}:
        assert not np.allclose(distances(name, options | {key: others[key]}), before, rtol=0.01), key


def test_the_fitted_model_is_plain_arrays_far_smaller_than_the_gallery(name, options):
    gallery, labels = people([20] * 5, (32, 32))
    _, fitted = train(name, options | {"dimension": 5}, gallery, labels)
    assert all(array.dtype.kind in "fiu" for array in fitted.values())
    assert sum(array.nbytes for array in fitted.values()) < gallery.nbytes / 7


@pytest.mark.parametrize(("gallery", "shape", "most"), [(18, (12, 10), 17), (200, (12, 10), 120)])
def test_the_ceiling_is_what_the_gallery_spans(name, options, gallery, shape, most):
    recognizer, setting = RECOGNIZERS[name](**options), Setting(Camera(shape, 2), 0, gallery, 2)
    recognizer.check(setting)
    if name == "conditional":  # it has the mirrored gallery too
        most = min(2 * most + 1, 120)
    assert len(recognizer.enrol(*people([gallery // 2] * 2, shape))["axes"]) == most
    assert recognizer.ceilings(setting) == {"dimension": most}
    assert recognizer.defaults(setting)["dimension"] == min(most, 80 if name == "conditional" else 100)


def test_one_image_a_person_works_or_is_refused(name, options):
    recognizer, setting = RECOGNIZERS[name](**options), Setting(Camera((12, 10), 2), 5, 5, 5)
    if name in ("eigenfaces", "conditional"):
        recognizer.check(setting)
        np.testing.assert_array_equal(distances(name, options, *people([1] * 5)).argmin(axis=1), TRUTH)
    else:
        with pytest.raises(ValueError, match=f"{name} needs two or more gallery images"):
            recognizer.check(setting)
