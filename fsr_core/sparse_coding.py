"""Sparse codes of many signals `[n, length]` over one dictionary of unit-length rows (Kim's eq. 5)."""

from dataclasses import dataclass

import numpy as np

from fsr_core.chunks import chunks

_SPANNED = 1e-6
"""An atom whose squared distance from those already chosen is below this adds nothing."""
_TOLERANCE = 1e-5
_RIDGE = 1e-9


@dataclass(frozen=True)
class Codes:
    """Signal i is the sum over k of `weights[i, k]` times atom `atoms[i, k]`; spare slots weigh 0."""

    atoms: np.ndarray
    weights: np.ndarray

    def decode(self, dictionary: np.ndarray) -> np.ndarray:
        return np.einsum("nk,nkd->nd", self.weights, dictionary.take(self.atoms, axis=0))


def _best_atoms(residuals: np.ndarray, dictionary: np.ndarray) -> np.ndarray:
    """The atom most correlated with each residual, of either sign."""
    best = np.empty(len(residuals), np.intp)
    columns = np.ascontiguousarray(dictionary.T)
    for part in chunks(len(residuals), len(dictionary)):
        correlations = residuals[part] @ columns
        np.abs(correlations, out=correlations).argmax(axis=1, out=best[part])
    return best


def omp(signals: np.ndarray, dictionary: np.ndarray, sparsity: int) -> Codes:
    """Orthogonal matching pursuit of `sparsity` atoms a signal, by Gram-Schmidt on all signals at once."""
    atoms = np.empty((sparsity, len(signals)), np.intp)
    weights = np.empty((sparsity, len(signals)), signals.dtype)
    for part in chunks(*signals.shape):
        residuals, found = signals[part].copy(), weights[:, part]
        overlaps = np.zeros((sparsity, *found.shape), signals.dtype)
        directions: list[tuple[np.ndarray, np.ndarray]] = []
        for k in range(sparsity):
            atoms[k, part] = _best_atoms(residuals, dictionary)
            new = dictionary.take(atoms[k, part], axis=0)
            for j, (old, dual) in enumerate(directions):
                overlaps[k, j] = np.einsum("nd,nd->n", new, dual)
                new -= overlaps[k, j, :, None] * old
            energy = np.einsum("nd,nd->n", new, new)
            dual = new / np.where(energy > _SPANNED, energy, np.inf)[:, None]
            found[k] = np.einsum("nd,nd->n", residuals, dual)
            residuals -= found[k, :, None] * new
            directions.append((new, dual))
        for k in reversed(range(sparsity)):
            found -= overlaps[k] * found[k]
    return Codes(atoms.T, weights.T)


def _signed_minimum(chosen: np.ndarray, signals: np.ndarray, penalty: float) -> np.ndarray:
    """The LASSO's weights on atoms `[n, k, length]`, if all are positive. Rows of zeros get 0."""
    gram = chosen @ chosen.mT + _RIDGE * np.eye(chosen.shape[1])
    pull = np.einsum("nkd,nd->nk", chosen, signals) - penalty * chosen.any(axis=2)
    return np.linalg.solve(gram, pull[..., None])[..., 0]


def _feature_sign(signals: np.ndarray, dictionary: np.ndarray, penalty: float) -> Codes:
    n, length = signals.shape
    atoms, signs, sizes = np.zeros((n, length + 1), np.intp), *np.zeros((2, n, length + 1))
    residuals, exact = signals.copy(), dictionary.astype(float)
    settled, blocked = np.arange(n), np.arange(0)
    width = 1
    for _ in range(20 * length):
        best = _best_atoms(residuals[settled], dictionary)
        correlations = np.vecdot(residuals[settled], dictionary[best])
        grow = np.abs(correlations) > penalty + _TOLERANCE
        growing = settled[grow]
        slots = np.abs(signs[growing]).argmin(axis=1)
        atoms[growing, slots], signs[growing, slots] = best[grow], np.sign(correlations[grow])
        width = max(width, slots.max(initial=0) + 1)
        rows = np.concatenate([growing, blocked])
        if not len(rows):
            break
        chosen = exact[atoms[rows, :width]] * signs[rows, :width, None]
        start, target = sizes[rows, :width], _signed_minimum(chosen, signals[rows], penalty)
        # Move towards the minimum until a weight reaches zero, and drop that atom.
        reach = np.divide(start, start - target, out=np.ones_like(start), where=target < 0)
        step = reach.min(axis=1, keepdims=True)
        kept = (target >= 0) | (reach > step)
        sizes[rows, :width] = kept * (start + step * (target - start))
        signs[rows, :width] *= kept
        residuals[rows] = signals[rows] - np.einsum("nk,nkd->nd", sizes[rows, :width], chosen)
        settled, blocked = rows[kept.all(axis=1)], rows[~kept.all(axis=1)]
    return Codes(atoms, signs * sizes)


def lasso(signals: np.ndarray, dictionary: np.ndarray, penalty: float) -> Codes:
    """Minimise `½ ‖x - Dα‖² + penalty ‖x‖ ‖α‖₁` exactly, by feature-sign search (Lee et al. 2007).

    The penalty is relative to each signal's length, so that contrast does not change which atoms it gets.
    """
    lengths = np.linalg.norm(signals, axis=1, keepdims=True)
    units = signals / np.where(lengths > 0, lengths, 1)
    parts = [_feature_sign(units[part], dictionary, penalty) for part in chunks(*signals.shape)]
    atoms, weights = np.concatenate([c.atoms for c in parts]), np.concatenate([c.weights for c in parts])
    used = weights.any(axis=0)
    return Codes(atoms[:, used], (weights[:, used] * lengths).astype(signals.dtype))
