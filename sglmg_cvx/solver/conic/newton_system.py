"""The linear system of a step towards the central path:

    B'u = f,     B dx - signs * u = g,

where B has the barrier's rows, of sign +1 or -1, and the equalities, of sign 0. Near the optimum B's rows
differ in size by 1e8 or more, so B'B cannot be formed, and the factorisation must be free to choose pivots.
"""

from __future__ import annotations

import numpy as np
import qdldl
from numpy import ndarray as Array
from scipy import sparse
from scipy.sparse.linalg import splu

_BALANCE = 1e-6  # the size given to the diagonal of signs, so that the large pivots come from B
_PIVOT_THRESHOLD = 1e-3  # a diagonal pivot is kept if it is this share of the largest in its column
_DEMOTION = 1e-10  # of dense rows: as early pivots they would fill the factors
_REFINEMENTS = 2


class NewtonSystem:
    """`order`, from an earlier system of the same shape, saves finding a sparse order of elimination."""

    def __init__(self, B: sparse.csr_array, signs: Array, order: Array | None = None) -> None:
        # 1. The columns, and then the equalities, get length 1.
        (height, n), rows = B.shape, np.arange(len(signs)).repeat(np.diff(B.indptr))
        units = _inverse_roots(np.bincount(B.indices, (B.data * signs[rows]) ** 2, n))
        entries = B.data * units[B.indices]
        row_units = np.where(signs == 0, _inverse_roots(np.bincount(rows, entries**2, height)), 1.0)
        entries *= row_units[rows]
        self._into, self._out_of = (
            np.append(units / _BALANCE, row_units),
            np.append(units, row_units * _BALANCE),
        )

        # 2. The symmetric matrix [0, B'; B, -signs], in that order.
        signed = n + np.flatnonzero(signs)
        i, k = np.concatenate([B.indices, n + rows, signed]), np.concatenate([n + rows, B.indices, signed])
        values = np.concatenate([entries, entries, -_BALANCE * signs[signs != 0]])
        lengths = np.bincount(i, minlength=n + height)
        self.order = _sparse_order(i, k, lengths) if order is None else order
        weights, place = np.where(lengths > 2.5 * np.sqrt(n + height), _DEMOTION, 1.0), np.argsort(self.order)
        self._into *= weights
        self._matrix = sparse.csc_array((values * weights[i], (place[i], place[k])), (n + height, n + height))
        try:
            self._factors = splu(self._matrix, permc_spec="NATURAL", diag_pivot_thresh=_PIVOT_THRESHOLD)
        except RuntimeError:
            self._factors = None

    def solve(self, f: Array, g: Array) -> list[Array]:
        """dx and u. They are NaN if the system is singular."""
        right, both = (np.append(f, g) * self._into)[self.order], np.full(len(self.order), np.nan)
        if self._factors is not None:
            found = self._factors.solve(right)
            for _ in range(_REFINEMENTS):
                found += self._factors.solve(right - self._matrix @ found)
            both[self.order] = found
        return np.split(both * self._out_of, [len(f)])


def _sparse_order(i: Array, k: Array, lengths: Array) -> Array:
    """The approximate minimum degree order, which QDLDL gives along with the factors of any such matrix."""
    each, upper = np.arange(len(lengths)), i < k
    places = (np.append(i[upper], each), np.append(k[upper], each))
    dominant = sparse.csc_array((np.append(np.ones(upper.sum()), lengths + 1.0), places))
    return qdldl.Solver(dominant, upper=True).factors()[2]


def _inverse_roots(squares: Array) -> Array:
    return 1 / np.sqrt(np.where(squares > 0, squares, 1.0))
