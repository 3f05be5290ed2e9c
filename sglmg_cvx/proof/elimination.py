"""Exact linear dependence among the columns of a matrix of floats.

A column of floats is a column of integers times a power of 2. Elimination modulo a prime is fast, and a
submatrix that is invertible there is invertible. That it spans the rest is then checked in integers, which
fails only for an unlucky prime.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

import numpy as np
from flint import fmpz, fmpz_mat, nmod_mat
from numpy import ndarray as Array

_COLUMNS_PER_SOLVE = 8  # FLINT does not hear Ctrl-C, so it gets small pieces of work


class Pivots(NamedTuple):
    """Rows and columns that meet in an invertible submatrix, as many as the rank."""

    rows: Array
    columns: Array


def spanning_columns(matrix: Array, preferred: Array | None = None, parts: Array | None = None) -> Array:
    """The positions of independent columns that span all the columns exactly, in increasing order.

    Columns in the mask `preferred` are taken first; any mask is sound. `parts` is as in `pivots`.
    """
    order = np.arange(matrix.shape[1]) if preferred is None else np.argsort(~preferred, kind="stable")
    return np.sort(order[pivots(matrix[:, order], parts).columns])


def outside_every_dependence(matrix: Array, parts: Array | None = None) -> Array:
    """A mask of columns k such that `matrix @ e = 0` implies e_k = 0. `parts` is as in `pivots`."""
    rows, basis = pivots(matrix, parts)
    rank, alone = len(basis), np.isin(np.arange(matrix.shape[1]), basis)
    if alone.all():
        return alone
    # Guess them from the reduced matrix. They are right if the rank falls by one for each that is removed.
    integers = _integer_rows(matrix, rows, parts)[:, np.argsort(~alone, kind="stable")]
    reduced, _ = _residues(integers, next(_primes())).rref()
    alone[basis] = [all(reduced[i, k] == 0 for k in range(rank, len(alone))) for i in range(rank)]
    return alone & (len(pivots(matrix[:, ~alone], parts).columns) + alone.sum() == rank)


def pivots(matrix: Array, parts: Array | None = None) -> Pivots:
    """Elimination from the left, on finite numbers.

    With `parts`, a label for each row, a vector that is constant on each part counts as zero.
    """
    # 1. If a sample of the rows has independent columns, no more is needed.
    height, width = matrix.shape
    if height > 4 * width > 0:
        sample = np.linspace(1, height - 1, 2 * width + 2).astype(np.intp)
        found = _pivots_modulo(_integer_rows(matrix, sample, parts), next(_primes()))
        if len(found.columns) == width:
            return Pivots(sample[found.rows], found.columns)

    # 2. Otherwise take them all.
    return integer_pivots(_integer_rows(matrix, np.arange(height), parts))


def integer_pivots(integers: Array) -> Pivots:
    """Eliminate on the distinct rows, and check that the rank is no higher than was found."""
    distinct = np.array(list({tuple(row): i for i, row in enumerate(integers.tolist())}.values()), np.intp)
    integers = integers[distinct]
    attempts = (_pivots_modulo(integers, prime) for prime in _primes())
    found = next(attempt for attempt in attempts if _spans(integers, *attempt))
    return Pivots(distinct[found.rows], found.columns)


def integer_columns(matrix: Array) -> tuple[Array, Array]:
    """Python integers and exponents with matrix[:, k] = integers[:, k] * 2^exponents[k], exactly."""
    fractions, exponents = np.frexp(np.asarray(matrix, dtype=float))
    mantissas = np.ldexp(fractions, 53).astype(np.int64)
    lowest = np.where(mantissas != 0, exponents, 1024).min(axis=0, initial=1024)
    shifts = np.where(mantissas != 0, exponents - lowest, 0)
    return mantissas.astype(object) << shifts.astype(object), lowest - 53


def integer_matrix(integers: Array) -> fmpz_mat:
    return fmpz_mat(*integers.shape, integers.ravel().tolist())


def first_rows(parts: Array) -> Array:
    """For each row, the first row of its part."""
    _, first, place = np.unique(parts, return_index=True, return_inverse=True)
    return first[place]


def _integer_rows(matrix: Array, rows: Array, parts: Array | None) -> Array:
    """Those rows, each less the first row of its part, with every column scaled to integers."""
    if parts is None:
        return integer_columns(matrix[rows])[0]
    own, first = np.split(integer_columns(matrix[np.append(rows, first_rows(parts)[rows])])[0], 2)
    return own - first


def _primes() -> Iterator[int]:
    return (number for number in count(1_000_000_007, 2) if fmpz(number).is_prime())


def _residues(integers: Array, prime: int) -> nmod_mat:
    return nmod_mat(integer_matrix(integers), prime)


def _pivots_modulo(integers: Array, prime: int) -> Pivots:
    columns = _leading_columns(_residues(integers, prime))
    return Pivots(_leading_columns(_residues(integers[:, columns].T, prime)), columns)


def _leading_columns(residues: nmod_mat) -> Array:
    reduced, rank = residues.rref()
    leading, column = [], 0
    for row in range(rank):
        while reduced[row, column] == 0:
            column += 1
        leading.append(column)
    return np.array(leading, dtype=np.intp)


def _spans(integers: Array, rows: Array, columns: Array) -> bool:
    """Whether the rank is only that of the invertible submatrix."""
    if len(integers) < integers.shape[1]:  # there are then fewer rows to account for than columns
        integers, rows, columns = integers.T, columns, rows
    others = np.setdiff1d(np.arange(integers.shape[1]), columns)
    if len(others) == 0 or len(columns) == 0:
        return not integers[:, others].any()
    basis, square = integer_matrix(integers[:, columns]), integer_matrix(integers[np.ix_(rows, columns)])
    for start in range(0, len(others), _COLUMNS_PER_SOLVE):
        targets = integers[:, others[start : start + _COLUMNS_PER_SOLVE]]
        numerators, denominator = square.solve(integer_matrix(targets[rows])).numer_denom()
        if basis * numerators != integer_matrix(targets) * denominator:
            return False
    return True
