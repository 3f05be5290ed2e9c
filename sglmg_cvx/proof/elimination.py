"""Exact linear dependence among the columns of a matrix of floats.

A float is an integer times a power of 2, so it has a residue modulo an odd prime. Elimination on the
residues is fast, and a submatrix that is invertible there is invertible. That it spans the rest is then
checked in integers, which fails only for an unlucky prime.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from flint import fmpz, fmpz_mat, nmod_mat
from numpy import ndarray as Array

_COLUMNS_PER_SOLVE = 8  # FLINT does not hear Ctrl-C, so it gets small pieces of work


class Pivots(NamedTuple):
    """Rows and columns that meet in an invertible submatrix, as many as the rank."""

    rows: Array
    columns: Array


def spanning_columns(matrix: Array, preferred: Array | None = None) -> Array:
    """The positions of independent columns that span all the columns exactly, in increasing order.

    Columns in the mask `preferred` are taken first. Any mask is sound.
    """
    order = np.arange(matrix.shape[1]) if preferred is None else np.argsort(~preferred, kind="stable")
    return np.sort(order[pivots(matrix[:, order]).columns])


def outside_every_dependence(matrix: Array) -> Array:
    """A mask of columns k such that `matrix @ e = 0` implies e_k = 0."""
    rows, basis = pivots(matrix)
    alone = np.isin(np.arange(matrix.shape[1]), basis)
    if alone.all():
        return alone
    # Guess them from the reduced matrix. They are right if the rank falls by one for each that is removed.
    others = np.flatnonzero(~alone).tolist()
    reduced = _residues(matrix[np.ix_(rows, [*basis, *others])], next(_primes())).rref()[0]
    alone[basis] = [all(reduced[i, k] == 0 for k in range(len(basis), len(alone))) for i in range(len(basis))]
    return alone & (len(pivots(matrix[:, ~alone]).columns) + alone.sum() == len(basis))


def pivots(matrix: Array) -> Pivots:
    """Elimination from the left. Every entry must be finite."""
    # 1. If a sample of the rows has independent columns, no more is needed.
    height, width = matrix.shape
    sample = np.arange(0, height, max(1, height // (2 * width + 1)))
    if len(sample) < height:
        found = _pivots_modulo(matrix[sample], next(_primes()))
        if len(found.columns) == width:
            return Pivots(sample[found.rows], found.columns)

    # 2. Otherwise eliminate on the distinct rows, and check that the rank is no higher than was found.
    distinct = np.array(list({row.tobytes(): i for i, row in enumerate(matrix)}.values()), dtype=np.intp)
    matrix = matrix[distinct]
    attempts = (_pivots_modulo(matrix, prime) for prime in _primes())
    found = next(attempt for attempt in attempts if _spans(matrix, *attempt))
    return Pivots(distinct[found.rows], found.columns)


def integer_columns(matrix: Array) -> tuple[Array, Array]:
    """Python integers and exponents with matrix[:, k] = integers[:, k] * 2^exponents[k], exactly."""
    mantissas, exponents = _mantissas(matrix)
    lowest = np.where(mantissas != 0, exponents, 1024).min(axis=0, initial=1024)
    shifts = np.where(mantissas != 0, exponents - lowest, 0)
    return mantissas.astype(object) << shifts.astype(object), lowest


def integer_matrix(integers: Array) -> fmpz_mat:
    return fmpz_mat(*integers.shape, integers.ravel().tolist())


def _mantissas(matrix: Array) -> tuple[Array, Array]:
    fractions, exponents = np.frexp(np.asarray(matrix, dtype=float))
    return np.ldexp(fractions, 53).astype(np.int64), exponents - 53


def _primes() -> Iterator[int]:
    """Below 2^31, so that a product of two residues fits in 64 bits."""
    return (number for number in range(2_000_000_011, 2**31, 2) if fmpz(number).is_prime())


def _residues(matrix: Array, prime: int) -> nmod_mat:
    mantissas, exponents = _mantissas(matrix)
    distinct, place = np.unique(exponents.ravel(), return_inverse=True)
    powers = np.array([pow(2, exponent, prime) for exponent in distinct.tolist()], dtype=np.int64)
    return nmod_mat(*matrix.shape, (mantissas.ravel() % prime * powers[place] % prime).tolist(), prime)


def _pivots_modulo(matrix: Array, prime: int) -> Pivots:
    columns = _leading_columns(_residues(matrix, prime))
    return Pivots(_leading_columns(_residues(matrix[:, columns].T, prime)), columns)


def _leading_columns(residues: nmod_mat) -> Array:
    reduced, rank = residues.rref()
    leading, column = [], 0
    for row in range(rank):
        while reduced[row, column] == 0:
            column += 1
        leading.append(column)
    return np.array(leading, dtype=np.intp)


def _spans(matrix: Array, rows: Array, columns: Array) -> bool:
    """Whether the rank is only that of the invertible submatrix."""
    if len(matrix) < matrix.shape[1]:  # there are then fewer rows to account for than columns
        matrix, rows, columns = matrix.T, columns, rows
    others = np.setdiff1d(np.arange(matrix.shape[1]), columns)
    if len(others) == 0 or len(columns) == 0:
        return not matrix[:, others].any()
    integers, _ = integer_columns(matrix)
    basis, square = integer_matrix(integers[:, columns]), integer_matrix(integers[np.ix_(rows, columns)])
    for start in range(0, len(others), _COLUMNS_PER_SOLVE):
        targets = integers[:, others[start : start + _COLUMNS_PER_SOLVE]]
        numerators, denominator = square.solve(integer_matrix(targets[rows])).numer_denom()
        if basis * numerators != integer_matrix(targets) * denominator:
            return False
    return True
