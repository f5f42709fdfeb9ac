"""The weights at which an expected semi-gradient update is zero. Least squares is the case with no bootstrapping."""

from typing import Any

import numpy as np

from tdgui.compiled.jit import Array

DENSE_WORK = 2e9  # multiplications, up to which a singular value decomposition is used
RIDGE = 1e-10  # added to the diagonal, because features such as tilings are not independent
REFINEMENTS = 8  # each takes most of what is left of the ridge's effect away


def projected(x: Any, importance: Array, targets: Array, onward: Any = None) -> Array:
    """Solves Xᵀ D (targets + onward·w − X·w) = 0. `x` and `onward` are sparse, and D holds each row's `importance`.

    `targets` may have several columns. A feature that no row of any importance has gets the weight 0.
    """
    rows = np.flatnonzero(importance > 0)
    root = np.sqrt(importance[rows])[:, None]
    scaled = (x[rows] * root).tocsr()
    used = np.unique(scaled.indices)
    weights = np.zeros((x.shape[1], *targets.shape[1:]))
    if len(used):
        ahead = None if onward is None else (onward[rows] * root).tocsr()[:, used]
        dense_work = len(rows) * len(used) * min(len(rows), len(used))
        solve = _solve_dense if dense_work <= DENSE_WORK else _solve_sparse
        found = solve(scaled[:, used], targets[rows].reshape(len(rows), -1) * root, ahead)
        weights[used] = found.reshape(len(used), *targets.shape[1:])
    return weights


def _solve_dense(x: Any, targets: Array, onward: Any) -> Array:
    """Solves by a singular value decomposition, which stays accurate on nearly dependent features such as powers.

    Of several solutions, it gives the one with the least norm.
    """
    basis, singular_values, directions = np.linalg.svd(x.toarray(), full_matrices=False)
    kept = singular_values > singular_values[0] * np.finfo(float).eps * max(x.shape)
    basis = basis[:, kept]
    to_weights = directions[kept].T / singular_values[kept]
    coordinates = basis.T @ targets
    if onward is not None:
        system = np.eye(len(coordinates)) - basis.T @ (onward @ to_weights)
        coordinates = np.linalg.lstsq(system, coordinates, rcond=1e-12)[0]
    return np.asarray(to_weights @ coordinates)


def _solve_sparse(x: Any, targets: Array, onward: Any) -> Array:
    """Tries GMRES, which is quick where states mix quickly, and else a sparse LU factorisation."""
    from scipy import sparse
    from scipy.sparse import linalg

    lengths = np.sqrt((x * x).sum(axis=0))
    scale = sparse.diags_array(1 / np.maximum(lengths, 1e-150))
    unit = x @ scale
    system = unit.T @ (unit if onward is None else unit - onward @ scale)
    right = unit.T @ targets
    tries = [linalg.gmres(system, column, rtol=1e-13, restart=60, maxiter=5) for column in right.T]
    if not any(failed for _, failed in tries):
        return np.asarray(scale @ np.stack([answer for answer, _ in tries], axis=1))
    factors = linalg.splu(sparse.csc_array(system + RIDGE * sparse.eye_array(len(lengths))))
    answer = np.zeros_like(right)
    for _ in range(REFINEMENTS):
        answer += factors.solve(right - system @ answer)
    return np.asarray(scale @ answer)
