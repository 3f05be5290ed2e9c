"""A graph by forward regression of each column on all the others, stopped by the extended BIC.

It works on correlations, for a block of target columns at a time, so sparse X stays sparse.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.inputs.scaling import effective_size, location_and_scale
from sglmg_cvx.solver.progress import with_progress

MOST_STEPS = 50
CELLS_PER_BLOCK = 100_000  # the arrays of one step then stay in the processor's cache
LEAST_BLOCK = 16
MOST_STORED = 5_000  # up to this many columns, the whole correlation matrix is kept
EXPLAINED = 1e-9  # a column with this share of its variance left depends on those already chosen

Edge = tuple[int, int, float]


def nodewise_edges(X: Any, weights: Array, gamma: float, progress: bool | None) -> Iterator[Edge]:
    """Each target, a column that it chose, and their partial correlation given its earlier choices."""
    n, p = effective_size(weights), X.shape[1]
    correlations = _correlations(X, weights)
    edge_cost = np.log(n) + 2 * gamma * np.log(p)
    blocks = np.array_split(np.arange(p), -(-p // max(CELLS_PER_BLOCK // p, LEAST_BLOCK)))
    for targets in with_progress(blocks, "node-wise graph", len(blocks), progress):
        yield from _forward_regression(correlations, targets, n, edge_cost)


def _correlations(X: Any, weights: Array) -> Callable[[Array], Array]:
    """A function that gives the chosen rows of the correlation matrix."""
    center, scale = location_and_scale(X, weights)
    root = np.sqrt(weights / weights.sum())[:, None]
    if sparse.issparse(X):
        by_row, means = sparse.csr_array(X * root / scale), center / scale
        by_column = by_row.T.tocsr()
        return lambda rows: (by_column[rows] @ by_row).toarray() - np.outer(means[rows], means)
    Z = (X - center) / scale * root
    if X.shape[1] <= MOST_STORED:
        return (Z.T @ Z).__getitem__
    return lambda rows: Z[:, rows].T @ Z


def _forward_regression(
    correlations: Callable[[Array], Array], targets: Array, n: float, edge_cost: float
) -> Iterator[Edge]:
    """Each array has a row per unfinished target, and is net of the columns that this target has chosen."""
    covariances = correlations(targets)  # of the target with each candidate
    variances = np.ones_like(covariances)  # of each candidate; infinite once it is ruled out
    variances[np.arange(len(targets)), targets] = np.inf
    unexplained = np.ones(len(targets))
    factors: list[Array] = []  # for each step, a row of the Cholesky factor of the chosen columns
    for step in range(min(MOST_STEPS, int(n) // 3)):
        # 1. Find the candidate that explains most of what is left.
        rows, best = np.arange(len(targets)), (covariances**2 / variances).argmax(axis=1)
        pivots = np.sqrt(variances[rows, best])
        gains = covariances[rows, best] / pivots
        partial = (gains / np.sqrt(unexplained)).clip(-1, 1)

        # 2. Take it if that lowers the criterion. Each fitted coefficient uses up a row.
        taken = partial**2 > -np.expm1(-edge_cost / max(n - step - 2, 1))
        yield from zip(targets[taken].tolist(), best[taken].tolist(), partial[taken].tolist(), strict=True)
        unexplained = unexplained - gains**2
        going = np.flatnonzero(taken & (unexplained > EXPLAINED))
        if not len(going):
            return
        targets, best, pivots, gains, unexplained = (
            x[going] for x in (targets, best, pivots, gains, unexplained)
        )
        if len(going) < len(rows):
            covariances, variances, *factors = (x[going] for x in (covariances, variances, *factors))

        # 3. Regress it out of the target and the other candidates.
        factor = correlations(best)
        for earlier in factors:
            factor -= earlier * earlier[np.arange(len(going)), best][:, None]
        factor /= pivots[:, None]
        factors.append(factor)
        covariances -= factor * gains[:, None]
        variances -= factor**2
        variances[variances <= EXPLAINED] = np.inf
