"""Sparse codes of many float32 signals `[n, length]` over one dictionary of unit rows (Kim's eq. 5)."""

from dataclasses import dataclass

import numpy as np

from fsr_core.chunks import chunks
from fsr_core.face_space import principal_axes

_SCRATCH = 1 << 21
"""Elements that OMP works on at once: it makes many small calls, so it takes more than `chunks` would."""
_SPANNED = 1e-4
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


def _joined(parts: list[Codes]) -> Codes:
    return Codes(np.concatenate([c.atoms for c in parts]), np.concatenate([c.weights for c in parts]))


def _strongest(correlations: np.ndarray, scratch: np.ndarray) -> np.ndarray:
    """Where each float32 row is largest, of either sign. Magnitudes sort as their bits do, and faster."""
    return np.abs(correlations, out=scratch).view(np.int32).argmax(axis=1)


def _pursue(rows: np.ndarray, gram: np.ndarray) -> Codes:
    """OMP from the signals' correlations with every atom, `rows[0]`; the other rows are scratch space.

    A residual's correlations are those, less the chosen atoms' rows of `gram` times their weights.
    """
    sparsity, n = len(rows) - 1, rows.shape[1]
    atoms = np.empty((sparsity, n), np.intp)
    mix = np.zeros((sparsity + 1, n), np.float32)  # 1, then minus the weights
    mix[0] = 1
    inverse = np.zeros((sparsity, sparsity, n), np.float32)  # of the chosen atoms' Gram matrix
    correlations, starts = rows[0], np.arange(n) * len(gram)
    for k in range(sparsity):
        known = rows[: k + 1]
        if k:
            gram.take(atoms[k - 1], axis=0, out=rows[k], mode="clip")
            correlations = rows[k + 1]
            np.matmul(mix[: k + 1].T.copy()[:, None], known.swapaxes(0, 1), out=correlations[:, None])
        atoms[k] = _strongest(correlations, rows[k + 1])
        overlaps = known.reshape(k + 1, -1).take(starts + atoms[k], axis=1)
        # The part of the new atom that the others do not span, as a combination of them all.
        novel = -np.einsum("ijn,jn->in", inverse[: k + 1, :k], overlaps[1:])
        novel[k] = 1
        energy = 1 + np.einsum("in,in->n", novel[:k], overlaps[1:])
        dual = novel / np.where(energy > _SPANNED, energy, np.inf)
        mix[1 : k + 2] -= np.einsum("in,in->n", mix[: k + 1], overlaps) * dual
        inverse[: k + 1, : k + 1] += novel[:, None] * dual
    return Codes(atoms.T, -mix[1:].T)


def omp(signals: np.ndarray, dictionary: np.ndarray, sparsity: int) -> Codes:
    """Orthogonal matching pursuit of `sparsity` atoms a signal (Batch-OMP, Rubinstein et al. 2008)."""
    span, _ = principal_axes(dictionary, len(dictionary))  # derivatives of one patch are not independent
    columns = span @ dictionary.T
    gram = dictionary @ np.ascontiguousarray(dictionary.T)
    shape = (sparsity + 1, -1, len(dictionary))
    step = min(max(_SCRATCH // ((sparsity + 1) * len(dictionary)), 1), len(signals))
    scratch = np.empty((sparsity + 1, step * len(dictionary)), np.float32)
    parts = []
    for start in range(0, len(signals), step):
        batch = signals[start : start + step]
        rows = scratch[:, : len(batch) * len(dictionary)].reshape(shape)
        np.matmul(batch @ span.T, columns, out=rows[0])
        parts.append(_pursue(rows, gram))
    return _joined(parts)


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
        scratch = residuals[settled] @ dictionary.T
        best = _strongest(scratch, scratch)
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
    codes = _joined([_feature_sign(units[part], dictionary, penalty) for part in chunks(*signals.shape)])
    used = codes.weights.any(axis=0)
    return Codes(codes.atoms[:, used], (codes.weights[:, used] * lengths).astype(np.float32))
