"""Learn dictionaries for sparse coding, by the method of optimal directions (Engan et al. 1999)."""

import numpy as np

from fsr_core.sparse_coding import Codes, omp

_ROUNDS = 4
_SIGNALS_PER_ATOM = 24


def fit_atoms(codes: Codes, targets: np.ndarray, count: int, ridge: float) -> np.ndarray:
    """The `count` atoms with which `codes` decode closest to `targets [n, length]`.

    `ridge` shrinks each atom as if that many average uses of it had asked for zero.
    """
    rows, slots = np.nonzero(codes.weights)
    atoms, weights = codes.atoms[rows, slots], codes.weights[rows, slots]
    gram = np.zeros(count * count)
    for others, other_weights in zip(codes.atoms.T, codes.weights.T, strict=True):
        gram += np.bincount(atoms * count + others[rows], weights * other_weights[rows], count * count)
    order = np.argsort(atoms.astype(np.min_scalar_type(count)), kind="stable")
    uses = np.split(order, np.bincount(atoms, minlength=count).cumsum()[:-1])
    sums = np.array([weights[use] @ targets.take(rows[use], axis=0) for use in uses])
    damping = ridge * np.mean(weights**2) if len(weights) else 1
    return np.linalg.solve(gram.reshape(count, count) + damping * np.eye(count), sums).astype(np.float32)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def learn_dictionary(signals: np.ndarray, count: int, sparsity: int, rng: np.random.Generator) -> np.ndarray:
    """At most `count` unit-length atoms, of which `sparsity` approximate each of `signals` well.

    Each round codes a fresh sample, then moves the atoms to explain what their codes left over.
    """
    varied = signals[signals.any(axis=1)] if signals.any() else np.ones_like(signals[:1])
    dictionary = _unit(np.unique(varied[rng.permutation(len(varied))[:count]], axis=0))
    for _ in range(_ROUNDS):
        sample = signals[rng.permutation(len(signals))[: _SIGNALS_PER_ATOM * count]]
        codes = omp(sample, dictionary, sparsity)
        dictionary = _unit(
            dictionary + fit_atoms(codes, sample - codes.decode(dictionary), len(dictionary), 0.1)
        )
    return dictionary
