"""Guessing a `RowBasis`: which equations are independent, and a factor that shows it."""

from __future__ import annotations

import numpy as np
import qdldl
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.proof.sparse_equations import Block, RowBasis

_LONG_COLUMN = 24  # a longer column would fill S S'
_MOST_PRODUCTS = 10**9  # in forming S S'
_MOST_EXACT_CELLS = 10**6  # in the exact test of dependent rows
# For rows of length about 1: a shift that keeps the pivots of dependent rows positive, and the pivot below
# which a row looks dependent.
_SHIFT, _DEPENDENT = 1e-14, 1e-11


def guess_row_basis(M: sparse.csr_array, units: Array) -> RowBasis | None:
    """`units` has an exponent of 2 for each unknown. None if the work would be too large."""
    filled, lengths = np.diff(M.indptr) > 0, np.bincount(M.indices, minlength=M.shape[1])
    blocks, spanning = [], np.zeros(len(filled), dtype=bool)
    # Most rows can be met by short columns alone, after the long ones have met the rest.
    short = lengths <= _LONG_COLUMN
    late = abs(M) @ short > 0
    if late.any() and not short.all():
        last = _Scaled(M, late, short, units).block()
        if last is not None:
            blocks, filled = [last], filled & ~late
    if filled.any():
        if np.sum(np.bincount(M[filled].indices) ** 2) > _MOST_PRODUCTS:
            return None
        first = _Scaled(M, filled, lengths > 0, units)
        block = first.block()
        if block is None:
            block, spanning = first.without_dependent_rows()
        if block is None:
            return None
        blocks.insert(0, block)
    basis = RowBasis(tuple(blocks), spanning)
    involved = M[spanning | ~independent_rows(basis)]
    return basis if involved.shape[0] * len(np.unique(involved.indices)) <= _MOST_EXACT_CELLS else None


def independent_rows(basis: RowBasis) -> Array:
    return np.any([np.zeros_like(basis.spanning), *(block.rows for block in basis.blocks)], axis=0)


class _Scaled:
    """Some rows and columns of M, equilibrated by powers of 2."""

    def __init__(self, M: sparse.csr_array, rows: Array, columns: Array, units: Array) -> None:
        self.M, self.rows, self.units = M, rows, units
        part = M[rows].tocoo()
        used = columns[part.col]
        i, k, entries = part.row[used], part.col[used], part.data[used]
        self.columns = np.bincount(k, minlength=M.shape[1]) > 0
        self.of_row, self.of_column = np.zeros(part.shape[0], dtype=int), units.copy()

        def log_lengths(index: Array, count: int) -> Array:
            squares = np.bincount(index, np.ldexp(entries, self.of_row[i] + self.of_column[k]) ** 2, count)
            return np.frexp(np.sqrt(squares))[1]

        for _ in range(3):
            self.of_row -= log_lengths(i, part.shape[0])
            self.of_column -= log_lengths(k, part.shape[1])
        self.of_row -= log_lengths(i, part.shape[0])
        S = sparse.csr_array((np.ldexp(entries, self.of_row[i] + self.of_column[k]), (i, k)), part.shape)
        self.gram = (S @ S.T).tocsc()
        self.solver = _factorised(self.gram, _SHIFT)
        self.independent = np.zeros(part.shape[0], dtype=bool)
        if self.solver is not None:
            _, pivots, order = self.solver.factors()
            self.independent[order] = pivots >= _DEPENDENT

    def block(self) -> Block | None:
        """With the Cholesky factor of S S' less half its least eigenvalue; None if rows look dependent."""
        if self.solver is None or not self.independent.all():
            return None
        v = np.random.default_rng(0).standard_normal(len(self.independent))
        for _ in range(10):  # inverse iteration
            v = self.solver.solve(v / np.linalg.norm(v))
        if (shifted := _factorised(self.gram, -0.5 / float(np.linalg.norm(v)))) is None:
            return None
        L, pivots, order = shifted.factors()
        if not (pivots > 0).all():
            return None
        factor = (sparse.csr_array(L) + sparse.eye_array(len(pivots))) @ sparse.diags_array(np.sqrt(pivots))
        return Block(self.rows, self.columns, self.of_row, self.of_column, factor.tocsr()[np.argsort(order)])

    def without_dependent_rows(self) -> tuple[Block | None, Array]:
        """A block of the rows that look independent, and a mask of those among them that the others need."""
        stays, kept, spanning = self.independent, self.rows.copy(), np.zeros_like(self.rows)
        if not stays.any() or (solver := _factorised(self.gram[stays][:, stays], 0.0)) is None:
            return None, spanning
        kept[self.rows] = stays
        # A random mixture of the dependent rows needs every row that any of them needs.
        mixture = self.gram[:, ~stays] @ np.random.default_rng(0).uniform(1, 2, np.count_nonzero(~stays))
        spanning[kept] = np.abs(solver.solve(mixture[stays])) > 1e-11
        return _Scaled(self.M, kept, self.columns, self.units).block(), spanning


def _factorised(gram: sparse.csc_array, shift: float) -> qdldl.Solver | None:
    try:
        return qdldl.Solver(gram + shift * sparse.eye_array(gram.shape[0], format="csc"))
    except (RuntimeError, ValueError):  # a zero pivot
        return None
