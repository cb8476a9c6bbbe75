"""The recognisers on real faces, where a fragile covariance shows."""

import numpy as np
import pytest

from fsr_core.camera import Camera
from fsr_core.interpolation import resize
from study.data.load import load
from study.data.options import DataOptions
from study.recognizers.fisherfaces import Fisherfaces
from study.recognizers.gaussian import Gaussian

FREEDOM = 4 * 40 - 40
"""Gallery images less people: the textbook dimension, where the within-person scatter is nearly singular."""


@pytest.fixture(scope="module")
def rate():
    faces = load(DataOptions(size=32))
    pixels, enrolled = faces.pixels[:, 0] / np.float32(255), faces.positions[:, 0] <= 4
    blurred = resize(Camera((32, 32), 2, psf_sigma=1).forward(pixels[~enrolled]), (32, 32))

    def rate(recognizer):
        fitted = recognizer.refine(recognizer.enrol(pixels[enrolled], faces.labels[enrolled]))
        return np.mean(recognizer.distances(fitted, blurred).argmin(axis=1) == faces.labels[~enrolled])

    return rate


@pytest.mark.parametrize("dimension", [20, 60, 100, FREEDOM, 159])
@pytest.mark.parametrize("kind", [Fisherfaces, Gaussian])
def test_no_dimension_collapses(rate, kind, dimension):
    assert rate(kind(dimension=dimension)) > 0.8


def test_textbook_fisherfaces_do_collapse(rate):
    assert rate(Fisherfaces(dimension=FREEDOM, shrinkage=0)) < 0.5


def test_fisherfaces_are_classical_while_the_gallery_is_ample(rate):
    assert rate(Fisherfaces(dimension=20)) == rate(Fisherfaces(dimension=20, shrinkage=0))
    assert rate(Fisherfaces(dimension=20)) != rate(Fisherfaces(dimension=20, shrinkage=1))
