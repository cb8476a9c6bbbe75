import numpy as np
import pytest
from sklearn.linear_model import LassoLars, orthogonal_mp
from sklearn.preprocessing import normalize

from fsr_core.dictionary import fit_atoms, learn_dictionary
from fsr_core.sparse_coding import Codes, lasso, omp


def unit_rows(count, length, seed=0):
    return normalize(np.random.default_rng(seed).standard_normal((count, length), np.float32))


def planted(n, count, sparsity):
    rng = np.random.default_rng(1)
    weights = rng.uniform(0.5, 1.5, (n, sparsity)) * rng.choice([-1, 1], (n, sparsity))
    return Codes(rng.random((n, count)).argsort()[:, :sparsity], weights.astype(np.float32))


def dense(codes, count):
    return codes.decode(np.eye(count))


def test_omp_recovers_planted_codes_across_chunks():
    dictionary, codes = unit_rows(600, 256), planted(1000, 600, 3)
    found = omp(codes.decode(dictionary), dictionary, 3)
    np.testing.assert_allclose(dense(found, 600), dense(codes, 600), atol=1e-4)


@pytest.mark.parametrize("sparsity", [1, 3, 7])
def test_omp_is_scikit_learns(sparsity):
    dictionary, signals = unit_rows(50, 12), unit_rows(80, 12, 1)
    expected = orthogonal_mp(dictionary.T.astype(float), signals.T.astype(float), n_nonzero_coefs=sparsity).T
    np.testing.assert_allclose(dense(omp(signals, dictionary, sparsity), 50), expected, atol=1e-4)


def test_omp_asked_for_more_atoms_than_help_stays_exact():
    dictionary = unit_rows(3, 8)[[0, 1, 2, 1]]
    signals = np.float32([[0, 0, 0], [2, 0, 0], [1, -1, 3]]) @ dictionary[:3]
    np.testing.assert_allclose(omp(signals, dictionary, 6).decode(dictionary), signals, atol=1e-5)


@pytest.mark.parametrize("penalty", [0.001, 0.05, 0.3, 0.99])
@pytest.mark.parametrize("rank", [4, 12])
def test_the_lasso_reaches_scikit_learns_minimum(penalty, rank):
    dictionary = normalize(unit_rows(60, rank) @ unit_rows(rank, 12, 2))
    signals = unit_rows(25, 12, 1) * np.arange(25, dtype=np.float32)[:, None]
    codes = dense(lasso(signals, dictionary, penalty), 60)
    assert not codes[0].any()
    for signal, found in zip(signals[1:].astype(float), codes[1:], strict=True):
        weight = penalty * np.linalg.norm(signal)
        best = LassoLars(weight / 12, fit_intercept=False).fit(dictionary.T.astype(float), signal).coef_
        costs = [np.sum((signal - a @ dictionary) ** 2) / 2 + weight * np.abs(a).sum() for a in (found, best)]
        assert costs[0] == pytest.approx(costs[1], rel=1e-3)


def test_fitted_atoms_are_the_ridge_regression_on_the_codes():
    codes, targets = planted(100, 20, 3), unit_rows(100, 5)
    matrix = dense(codes, 22)
    damped = matrix.T @ matrix + 2 * np.mean(codes.weights**2) * np.eye(22)
    expected = np.linalg.solve(damped, matrix.T @ targets)
    np.testing.assert_allclose(fit_atoms(codes, targets, 22, 2), expected, atol=1e-6)


def test_learning_codes_new_signals_better_than_sampled_atoms_do():
    signals = planted(2000, 20, 2).decode(unit_rows(20, 24))
    learned = learn_dictionary(signals[:1000], 30, 2, np.random.default_rng(0))
    np.testing.assert_allclose(np.linalg.norm(learned, axis=1), 1, atol=1e-6)
    new = signals[1000:]
    errors = [np.square(new - omp(new, d, 2).decode(d)).sum() for d in (learned, normalize(signals[:30]))]
    assert errors[0] < 0.7 * errors[1]
