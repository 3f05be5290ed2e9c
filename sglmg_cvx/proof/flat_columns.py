"""An exact basis of the columns that nothing penalises."""

from __future__ import annotations

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np
from flint import fmpz_mat
from numpy import ndarray as Array
from scipy.linalg import qr

from sglmg_cvx.model.data import Data

# A column this close to the span of the others, relative to its length, may owe the distance to rounding.
ROUNDING_LEVEL = 1e-14


@dataclass(frozen=True, eq=False)
class FlatBasis:
    """With the intercept, `clear` and `doubtful` span every flat column of X exactly, if independent.

    The proof establishes their independence as it goes. A doubtful column is outside the span of the clear
    ones only by about a rounding error.
    """

    clear: Array
    doubtful: Array

    @property
    def columns(self) -> Array:
        return np.concatenate([self.clear, self.doubtful])


def integer_columns(matrix: Array) -> tuple[Array, Array]:
    """Python integers and exponents with matrix[:, k] = integers[:, k] * 2^exponents[k], exactly."""
    fractions, exponents = np.frexp(matrix)
    mantissas = np.ldexp(fractions, 53).astype(np.int64)
    lowest = np.where(mantissas != 0, exponents, 1024).min(axis=0, initial=1024)
    shifts = np.where(mantissas != 0, exponents - lowest, 0)
    return mantissas.astype(object) << shifts.astype(object), lowest - 53


def exact_pivots(integers: Array) -> Array:
    """The first columns, from the left, that form a basis over the rationals."""
    reduced, _, rank = fmpz_mat(*integers.shape, integers.ravel().tolist()).rref()
    pivots, column = [], 0
    for row in range(rank):
        while reduced[row, column] == 0:
            column += 1
        pivots.append(column)
    return np.array(pivots, dtype=np.intp)


def _guess_order(columns: Array, intercept: bool) -> tuple[Array, int]:
    """The columns from most to least independent, and how many look independent. Any order is sound."""
    scaled = columns / np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
    scaled /= np.maximum(np.linalg.norm(scaled, axis=0), np.finfo(float).tiny)
    if intercept:
        scaled -= scaled.mean(axis=0)
    triangle, order = qr(scaled, mode="r", pivoting=True, check_finite=False)
    rank = np.count_nonzero(np.abs(np.diag(triangle)) > ROUNDING_LEVEL)
    return order, min(int(rank), len(columns) - intercept)


_known: WeakKeyDictionary[Data, dict[bytes, FlatBasis]] = WeakKeyDictionary()


def flat_basis(data: Data, lam: float) -> FlatBasis:
    flat = data.flat_columns(lam)
    known = _known.setdefault(data, {})
    if flat.tobytes() not in known:
        known[flat.tobytes()] = _find_basis(data, flat)
    return known[flat.tobytes()]


def _find_basis(data: Data, flat: Array) -> FlatBasis:
    if len(flat) == 0:
        return FlatBasis(flat, flat)
    order, rank = _guess_order(data.X[:, flat], data.intercept)
    ordered = flat[order]
    # Nothing is left out, or there are as many independent columns as rows: either way they span.
    if rank == len(flat) or rank + data.intercept == len(data.y):
        return FlatBasis(np.sort(ordered[:rank]), flat[:0])
    pivots = exact_pivots(integer_columns(data.with_intercept(ordered))[0])[int(data.intercept) :]
    pivots -= data.intercept
    return FlatBasis(np.sort(ordered[pivots[pivots < rank]]), ordered[pivots[pivots >= rank]])
