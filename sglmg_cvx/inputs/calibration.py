"""Group weights under which no size of group is favoured when y is pure noise.

The gradient on group j is then close to normal, with the correlation matrix R of the group's columns. Its
squared length is matched in three moments by a * chi-square(h) + b (Pearson's approximation), where
a = tr R^3 / tr R^2, h = tr R^2 / a^2 and b = tr R - a h. With m groups, d_j is the
1 - 1/m quantile of the length.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.special import chdtri

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import MOST_CELLS
from sglmg_cvx.model.groups import Groups

_CELLS_PER_BATCH = 2_000_000


def calibrated_weights(groups: Groups, X: Any, sample_weight: Array | None, centred: bool) -> Array:
    """One weight per group. X is dense or sparse, and is centred if the model has an intercept."""
    traces = np.ones((3, len(groups)))  # those of a single column
    if groups.sizes.max() > 1:
        scaled, shift, root = _standardised(X, sample_weight, centred)
        for size in np.unique(groups.sizes[groups.sizes > 1]):
            chosen = np.flatnonzero(groups.sizes == size)
            column_cells = scaled.nnz // X.shape[1] + size if sparse.issparse(X) else X.shape[0]
            batches = min(len(chosen), 1 + len(chosen) * size * column_cells // _CELLS_PER_BATCH)
            for batch in np.array_split(chosen, batches):
                R = _correlations(scaled, shift, root, groups.take(batch).members.reshape(-1, size))
                traces[:, batch] = np.einsum("gii->g", R), (R * R).sum((1, 2)), (R @ R * R).sum((1, 2))
    first, second, third = np.where(traces[0] > 0.5, traces, 1.0)  # constant columns alone count as one
    a = third / second
    h = second / a**2
    tail = 1 / max(int(np.count_nonzero(groups.sizes)), 2)
    return np.sqrt(a * chdtri(h, tail) + first - a * h)


def _standardised(X: Any, sample_weight: Array | None, centred: bool) -> tuple[Any, Array, Array]:
    """Z, s and r such that the columns of Z - r s' have length 1, or 0 if constant. s is 0 for dense X."""
    weights = np.ones(X.shape[0]) if sample_weight is None else sample_weight
    root = np.sqrt(weights / weights.sum())
    if sparse.issparse(X):
        Z = sparse.csc_array(sparse.diags_array(root) @ X)
        shift, squares = centred * (root @ Z), (Z * Z).sum(axis=0)
        variance = np.where(squares - shift**2 > 1e-12 * squares, squares - shift**2, np.inf)
        return sparse.csc_array(Z @ sparse.diags_array(variance**-0.5)), shift * variance**-0.5, root
    Z = X - centred * X[root.argmax()]  # a constant column becomes exactly zero
    Z -= centred * (root**2 @ Z)
    Z *= root[:, None]
    lengths = np.linalg.norm(Z, axis=0)
    Z /= np.where(lengths > 0, lengths, 1.0)
    return Z, np.zeros(X.shape[1]), root


def _correlations(Z: Any, shift: Array, root: Array, members: Array) -> Array:
    """R for each row of `members`, or a matrix of the same traces if the groups are wider than X is long."""
    (count, size), n = members.shape, len(root)
    if size * min(size, n) > MOST_CELLS:
        raise InputError(
            f'group_weights="calibrated" needs the correlations of a group of {size:,} columns, and the size '
            f'limit is {MOST_CELLS:,} cells. Use "sqrt", or split the group.'
        )
    columns = Z[:, members.ravel()]
    if sparse.issparse(Z) and size < n:
        # Each group gets rows of its own, so that one product gives all the groups' inner products.
        owners = np.arange(count).repeat(size).repeat(np.diff(columns.indptr))
        used, rows = np.unique(owners * n + columns.indices, return_inverse=True)
        apart = sparse.csc_array((columns.data, rows, columns.indptr), (len(used) + 1, count * size))
        products, means = (apart.T @ apart).tocoo(), shift[members]
        R = -means[:, :, None] * means[:, None, :]
        R[products.row // size, products.row % size, products.col % size] += products.data
        return R
    if sparse.issparse(Z):
        columns = columns.toarray() - np.outer(root, shift[members.ravel()])
    blocks = columns.T.reshape(count, size, n)
    return blocks @ blocks.mT if size < n else blocks.mT @ blocks
