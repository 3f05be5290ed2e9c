"""The linear system of a step towards the central path:

    B'u = f,     B dx - signs * u = g,

where B has the barrier's rows, of sign +1 or -1, and the equalities, of sign 0.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import qdldl
from numpy import ndarray as Array
from scipy import sparse
from scipy.sparse.linalg import splu

Solver = Callable[[Array, Array], tuple[Array, Array]]

_LONG_ROW = 24  # the outer product of a longer row is left to the factorisation
_EQUALITY_SHIFT, _COLUMN_SHIFT = 1e-4, 1e-15  # they stand in for zero pivots; refinement removes their effect
_REFINEMENTS, _ACCURATE, _USABLE = 6, 1e-7, 1e-3


class NewtonSystem:
    """Factorised without pivoting, which is quick, and again with it if that proves too inaccurate."""

    def __init__(self, B: sparse.csr_array, signs: Array, pivoting: bool) -> None:
        # Columns, and then equalities, get length 1.
        rows = np.arange(len(signs)).repeat(np.diff(B.indptr))
        self.units = _inverse_roots(np.bincount(B.indices, (B.data * signs[rows]) ** 2, B.shape[1]))
        entries = B.data * self.units[B.indices]
        self.row_units = np.where(signs == 0, _inverse_roots(np.bincount(rows, entries**2, len(signs))), 1.0)
        self.B = sparse.csr_array((entries * self.row_units[rows], B.indices, B.indptr), B.shape)
        self.transposed = self.B.T
        self.signs, self.pivoting = signs, pivoting
        self._solver: Solver | None = None

    def solve(self, f: Array, g: Array) -> tuple[Array, Array]:
        """dx and u. They are NaN if the system is singular."""
        while True:
            try:
                self._solver = self._solver or (self._with_pivoting() if self.pivoting else self._quick())
                dx, u, error = self._refined(self._solver, f * self.units, g * self.row_units)
            except (RuntimeError, ValueError):  # a zero pivot
                dx, u, error = f * np.nan, g * np.nan, np.inf
            if error <= _USABLE or self.pivoting:
                return dx * self.units, u * self.row_units
            self._solver, self.pivoting = None, True

    def _refined(self, solver: Solver, f: Array, g: Array) -> tuple[Array, Array, float]:
        dx, u, error = np.zeros(len(f)), np.zeros(len(g)), np.inf
        for _ in range(_REFINEMENTS):
            more_dx, more_u = solver(f - self.transposed @ u, g - self.B @ dx + self.signs * u)
            dx, u = dx + more_dx, u + more_u
            # The barrier's rows of u are the step in the local norm, which is the one that matters.
            previous, error = (
                error,
                np.abs(more_u * self.signs).max(initial=0) / np.abs(u * self.signs).max(initial=1e-300),
            )
            if error <= _ACCURATE or not error < previous / 2:
                break
        return dx, u, error

    def _quick(self) -> Solver:
        short = (np.diff(self.B.indptr) <= _LONG_ROW) & (self.signs != 0)
        eliminated, kept, signs, n = self.B[short], self.B[~short], self.signs[short], self.B.shape[1]
        signed = (sparse.diags_array(signs) @ eliminated).T.tocsr()
        normal = sparse.triu(signed @ eliminated, format="coo")
        diagonal = np.append(
            np.full(n, _COLUMN_SHIFT), -np.where(self.signs == 0, _EQUALITY_SHIFT, self.signs)[~short]
        )
        border, each = kept.tocoo(), np.arange(len(diagonal))
        places = (
            np.concatenate([normal.row, border.col, each]),
            np.concatenate([normal.col, border.row + n, each]),
        )
        upper = sparse.csc_array((np.concatenate([normal.data, border.data, diagonal]), places))
        factors = qdldl.Solver(upper, upper=True)

        def solve(f: Array, g: Array) -> tuple[Array, Array]:
            both, u = factors.solve(np.append(f + signed @ g[short], g[~short])), np.empty(len(g))
            u[short], u[~short] = signs * (eliminated @ both[:n] - g[short]), both[n:]
            return both[:n], u

        return solve

    def _with_pivoting(self) -> Solver:
        n, balance = (
            self.B.shape[1],
            1e-6,
        )  # a small diagonal makes the pivots come from B, whose square is not formed
        whole = sparse.block_array(
            [[None, self.transposed], [self.B, sparse.diags_array(-balance * self.signs)]]
        )
        factors = splu(whole.tocsc(), diag_pivot_thresh=0.1)

        def solve(f: Array, g: Array) -> tuple[Array, Array]:
            both = factors.solve(np.append(f / balance, g))
            return both[:n], both[n:] * balance

        return solve


def _inverse_roots(squares: Array) -> Array:
    return 1 / np.sqrt(np.where(squares > 0, squares, 1.0))
