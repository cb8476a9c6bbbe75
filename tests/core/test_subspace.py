"""Principal components, Fisher's directions and nearest neighbours, against scikit-learn."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import pairwise_distances

from fsr_core import subspace
from fsr_core.neighbours import nearest_distances
from fsr_core.subspace import discriminants, person_means, principal_components, whitener, within_covariance


@pytest.mark.parametrize("largest_exact", [3000, 10], ids=["exact", "iterated"])
@pytest.mark.parametrize("shape", [(60, 200), (200, 60)])
def test_principal_components_are_scikit_learns(shape, largest_exact, monkeypatch):
    monkeypatch.setattr(subspace, "_LARGEST_EXACT", largest_exact)
    samples = (3 + np.random.default_rng(0).normal(size=shape) * 0.85 ** np.arange(shape[1])).astype(
        np.float32
    )
    mean, axes = principal_components(samples, 20)
    oracle = PCA(20, svd_solver="full").fit(samples.astype(float))
    np.testing.assert_allclose(mean, oracle.mean_, atol=1e-6)
    np.testing.assert_allclose(axes @ axes.T, np.eye(20), atol=1e-5)
    np.testing.assert_allclose(np.abs(np.vecdot(axes, oracle.components_))[:10], 1, atol=1e-5)


@pytest.mark.parametrize("largest_exact", [3000, 10], ids=["exact", "iterated"])
def test_axes_that_the_samples_do_not_span_are_left_out(largest_exact, monkeypatch):
    monkeypatch.setattr(subspace, "_LARGEST_EXACT", largest_exact)
    rng = np.random.default_rng(0)
    samples = (rng.normal(size=(40, 3)) @ rng.normal(size=(3, 50))).astype(np.float32)
    assert principal_components(samples, 20)[1].shape == (3, 50)


@pytest.mark.parametrize("seed", range(5))
def test_fisher_distances_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    people, dimension = rng.integers(2, 12, 2)
    labels = np.repeat(np.arange(people), rng.integers(8, 15, people))
    features = rng.normal(size=(people, dimension))[labels] + rng.normal(size=(len(labels), dimension))
    features = features @ rng.normal(size=(dimension, dimension))
    whiten = whitener(within_covariance(features, labels), ridge=0, total=0)
    ours = pdist(features @ discriminants(person_means(features, labels), whiten).T)
    oracle = pdist(LinearDiscriminantAnalysis().fit_transform(features, labels))
    np.testing.assert_allclose(ours / ours.mean(), oracle / oracle.mean(), atol=1e-4)


def test_the_ridge_is_a_share_of_the_mean_variance():
    whiten = whitener(np.diag([6.0, 0.0]), ridge=1, total=0)
    np.testing.assert_allclose(whiten.T @ whiten, np.diag([1 / 9, 1 / 3]))


@pytest.mark.parametrize("metric", ["l2", "cosine"])
def test_a_person_is_as_near_as_their_nearest_image(metric):
    rng = np.random.default_rng(0)
    labels = np.array([0, 0, 0, 1, 2, 2])
    gallery, probes = rng.normal(size=(6, 4)), rng.normal(size=(9, 4))
    probes[0] = 0
    every = pairwise_distances(probes, gallery, metric=metric)
    oracle = np.transpose([every[:, labels == person].min(axis=1) for person in range(3)])
    np.testing.assert_allclose(nearest_distances(probes, gallery, labels, metric), oracle)
