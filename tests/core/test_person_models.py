"""The per-person Gaussians, against their literal forms."""

import numpy as np
import pytest
from scipy.stats import multivariate_t
from sklearn.linear_model import Ridge

from fsr_core import person_models
from fsr_core.person_models import PersonModels, local_covariance, surprises
from fsr_core.subspace import person_means, whitener

COUNTS = [1, 2, 3, 3, 9]  # ascending, the order in which `surprises` lists them
LABELS = np.repeat(np.arange(len(COUNTS)), COUNTS)


@pytest.mark.parametrize("seed", range(4))
def test_distances_are_students_t_up_to_a_constant(seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(COUNTS)), rng.permutation(COUNTS))
    features, probes, root = (
        rng.normal(size=(len(labels), 5)),
        rng.normal(size=(7, 5)),
        rng.normal(size=(9, 5)),
    )
    shared, pooling = root.T @ root / 9, rng.uniform(0.3, 5)
    oracle = [
        -2
        * multivariate_t(own.mean(axis=0), np.cov(own.T, bias=True) / pooling + shared, df=5).logpdf(probes)
        for own in (features[labels == person] for person in range(len(COUNTS)))
    ]
    ours = PersonModels(features, labels, pooling).distances(probes, whitener(shared, 0, 0))
    assert np.ptp(ours - np.transpose(oracle)) < 1e-9


@pytest.mark.parametrize("seed", range(3))
def test_a_surprise_is_what_the_persons_other_images_fail_to_predict(seed, monkeypatch):
    monkeypatch.setattr(person_models, "_REFINEMENTS", 2)
    features, pooling, ridge = np.random.default_rng(seed).normal(size=(len(LABELS), 5)), 0.7, 0.1
    misses = (features - person_means(features, LABELS)[LABELS])[1:]
    for _ in range(2):
        white = features @ whitener(misses.T @ misses / len(misses), ridge, 0).T
        for index in range(1, len(LABELS)):
            others = (LABELS[index] == LABELS) & (np.arange(len(LABELS)) != index)
            model = Ridge(pooling * COUNTS[LABELS[index]]).fit(white[others], features[others])
            misses[index - 1] = features[index] - model.predict(white[[index]])[0]
    places, ours = surprises(features, LABELS, pooling, ridge)
    np.testing.assert_array_equal(places, features[1:])
    np.testing.assert_allclose(ours, misses, atol=1e-6)


def test_the_local_covariance_is_that_of_the_images_near_the_probe():
    places = np.array([[0.0, 1], [0, -1], [50, 1], [50, -1]])
    misses = np.array([[2.0, 0], [-2, 0], [0, 3], [0, -3]])
    for probe, variances in ([0, 0], [4, 0]), ([50, 0], [0, 9]), ([25, 0], [2, 4.5]), ([0, 1], [4, 0]):
        np.testing.assert_allclose(local_covariance(probe, places, misses, 1), np.diag(variances), atol=1e-9)
