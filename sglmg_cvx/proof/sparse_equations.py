"""An exact solution of sparse equations M v = r, enclosed near a guess. The rows may be dependent."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.arithmetic import split
from sglmg_cvx.proof.balls.float_balls import UNDERFLOW, FloatBalls, U
from sglmg_cvx.proof.elimination import pivots

_LONG_ROW = 500


@dataclass(frozen=True, eq=False)
class Block:
    """Some rows of M, and the columns that move to meet them. S is that part of M, scaled by powers of 2."""

    rows: Array  # a mask
    columns: Array  # a mask
    row_exponents: Array
    column_exponents: Array
    factor: sparse.csr_array  # L, such that S S' - L L' is about a positive multiple of the identity


@dataclass(frozen=True, eq=False)
class RowBasis:
    """Claims about M, all of which are checked: the blocks' rows are independent, and imply the others."""

    blocks: tuple[Block, ...]
    spanning: Array  # a mask of the independent rows that the others are combinations of


def step_to_solution(
    M: sparse.csr_array, r: Array, value: Array, correction: Array, basis: RowBasis
) -> FloatBalls | None:
    """Balls about `correction` that hold a step with M (value + step) = r exactly. None if undecided."""
    step, solved = FloatBalls(correction), np.zeros(len(r), dtype=bool)
    for block in basis.blocks:
        # 1. Moving this block's columns leaves the earlier blocks solved.
        if M[solved][:, block.columns].count_nonzero():
            return None
        # 2. S has full row rank, with no singular value below sigma.
        rows, columns = block.row_exponents.clip(-500, 500), block.column_exponents.clip(-500, 500)
        S = _times_powers_of_2(M[block.rows], rows, columns)[:, block.columns]
        sigma_squared = least_eigenvalue_below(S, block.factor)
        if not sigma_squared > UNDERFLOW:  # then underflows in S change it by less than its margin
            return None
        # 3. So S d = e has a solution no longer than ||e|| / sigma, where e is the scaled residual.
        e = residual(M[block.rows], r[block.rows], value, step).magnitude() * np.ldexp(1.0, rows)
        length = ((e * e).total() / sigma_squared).magnitude().sqrt()
        step = step.widened(length * np.ldexp(1.0 * block.columns, columns))
        solved |= block.rows
    # 4. Whatever solves these rows solves the others.
    finite = np.isfinite((step + value).magnitude().mid).all()
    return step if finite and others_follow(M, r, solved, basis.spanning) else None


def others_follow(M: sparse.csr_array, r: Array, independent: Array, spanning: Array) -> bool:
    """Whether the other rows of [M r] are combinations of the spanning ones, given independence."""
    if independent.all():
        return True
    involved = ~independent | spanning
    rows = sparse.hstack([M[involved], r[involved, None]], format="csc")
    rank = len(pivots(rows[:, np.diff(rows.indptr) > 0].toarray().T).columns) if rows.nnz else 0
    return bool(rank == np.count_nonzero(independent & spanning))


def least_eigenvalue_below(S: sparse.csr_array, L: sparse.csr_array) -> float:
    """A lower bound on the eigenvalues of S S', whatever L is; NaN after an overflow.

    L L' has no negative eigenvalue, so Gershgorin's bound for G = S S' - L L' will do.
    """
    L = L.astype(float, casting="safe")
    L.sum_duplicates()
    left = sparse.hstack([S, L], format="csr")
    signs = sparse.diags_array(np.repeat([1.0, -1.0], [S.shape[1], L.shape[1]]))
    G, sizes, ones = left @ (left @ signs).T, abs(left), FloatBalls(np.ones((1, S.shape[0])))
    # Each entry of G is a sum of k products, so it is off by less than 2 k u times that of `sizes sizes'`.
    terms = float(np.diff(left.indptr).max())
    errors = ((ones @ sizes) @ sizes.T) * (2 * terms * U) + UNDERFLOW
    diagonal = FloatBalls(G.diagonal())
    off_diagonal = ones @ abs(G).T - abs(diagonal)
    lowest = diagonal - off_diagonal - errors
    return float((lowest.mid - lowest.rad).min()) * (1 - 2.0**-20)  # far more than that difference's rounding


def residual(M: sparse.csr_array, r: Array, value: Array, step: FloatBalls) -> FloatBalls:
    """M (value + step) - r, to far more digits than `value + step` has in float64."""
    # A product is most accurate when the vector's entries have one size, so their exponents move into M.
    mantissas, exponents = np.frexp(np.append(value, -1.0))
    moved = np.where(mantissas == 0, 0, exponents.clip(-200, 200))
    augmented = sparse.hstack([M, r[:, None]], format="csr")
    scaled = _times_powers_of_2(augmented, np.zeros(len(r), dtype=int), moved)
    # An entry that underflows meets a number below 1, so the UNDERFLOW in each radius covers its error.
    main = _product(scaled, np.ldexp(mantissas, exponents - moved))
    return (main + step.reshape(1, len(value)) @ M.T)[0]


def _product(M: sparse.csr_array, v: Array) -> FloatBalls:
    """M v. The error grows with the square of a row's length, so long rows have 14 leading bits split off."""
    lengths = np.diff(M.indptr)
    if lengths.max(initial=0) <= _LONG_ROW:
        return FloatBalls(v[None]) @ M.T
    v_head, v_tail = split(v[None], np.abs(v).max(), 14)
    largest = np.maximum.reduceat(np.abs(M.data), M.indptr[:-1][lengths > 0]).repeat(lengths[lengths > 0])
    parts = split(M.data, largest, 14)
    head, tail = (sparse.csr_array((part, M.indices, M.indptr), M.shape) for part in parts)
    return FloatBalls(v_head) @ head.T + FloatBalls(v_head) @ tail.T + FloatBalls(v_tail) @ M.T


def _times_powers_of_2(M: sparse.csr_array, rows: Array, columns: Array) -> sparse.csr_array:
    """Exact, but for an error below 2^-1074 in an entry that underflows. An overflow leaves an infinity."""
    entries = np.ldexp(M.data, rows.repeat(np.diff(M.indptr)) + columns[M.indices])
    return sparse.csr_array((entries, M.indices.copy(), M.indptr.copy()), M.shape)
