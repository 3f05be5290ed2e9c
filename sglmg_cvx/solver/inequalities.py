"""Linear programs on systems of inequalities, and exact vectors from their answers. None of it is trusted."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.optimize import OptimizeResult, linprog

from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.elimination import integer_columns, integer_matrix, integer_pivots
from sglmg_cvx.proof.nonexistence import exact_product
from sglmg_cvx.solver.conic.interrupts import interruptibly

Exact = list[Fraction]


def _linprog(costs: Array, **constraints: Any) -> OptimizeResult:
    return interruptibly(lambda: linprog(costs, **constraints))


class _Whitened:
    """Independent columns, made orthogonal and then scaled by rows, so that their small differences show."""

    def __init__(self, columns: Array) -> None:
        self._maps = [np.diag(np.ldexp(1.0, -np.frexp(np.abs(columns).max(axis=0, initial=0.0))[1]))]
        basis = columns * self._maps[0].diagonal()
        for _ in range(2):  # the second pass repairs the first where columns differ only by rounding
            triangle = np.asarray(np.linalg.qr(basis / np.sqrt(len(columns)), mode="r"))
            np.fill_diagonal(triangle, np.where(triangle.diagonal() == 0, 2.0**-53, triangle.diagonal()))
            self._maps.append(np.linalg.inv(triangle))
            basis = (FloatBalls(basis) @ self._maps[-1]).mid
        self.row_sizes = np.where(basis.any(axis=1), np.abs(basis).max(axis=1, initial=0.0), 1.0)
        self.rows = basis / self.row_sizes[:, None]

    def coefficients(self, x: Array) -> Exact:
        """Those of the columns that give `row_sizes * (rows @ x)`."""
        vector = [Fraction(entry) for entry in x]
        for matrix in reversed(self._maps):
            numerators, denominator = exact_product(*integer_columns(matrix), vector)
            vector = [Fraction(numerator, denominator) for numerator in numerators]
        return vector


def most_positive(rows: Array, may_exceed: Array) -> tuple[Exact, Array] | None:
    """x that makes the most rows in the mask positive and the others zero, and a mask of those others."""
    whitened = _Whitened(rows)
    count, width = int(may_exceed.sum()), rows.shape[1]
    loose, tight = sparse.csr_array(whitened.rows[may_exceed]), sparse.csr_array(whitened.rows[~may_exceed])
    result = _linprog(
        np.append(np.zeros(width), -np.ones(count)),
        A_ub=sparse.hstack([-loose, sparse.eye_array(count)]),
        b_ub=np.zeros(count),
        A_eq=sparse.hstack([tight, sparse.csr_array((tight.shape[0], count))]),
        b_eq=np.zeros(tight.shape[0]),
        bounds=[(None, None)] * width + [(0, 1)] * count,
    )
    if result.status != 0 or result.fun > -0.5:
        return None
    zero = ~may_exceed
    zero[may_exceed] = result.x[width:] < 0.5
    return whitened.coefficients(result.x[:width]), zero


def widest_margin(rows: Array, limits: Array, strict: Array) -> tuple[Exact, Array] | None:
    """x with `rows @ x <= limits`, by a margin of up to 1 on the strict rows; and the rows' multipliers."""
    whitened = _Whitened(rows)
    width, sizes = rows.shape[1], whitened.row_sizes
    result = _linprog(
        np.append(np.zeros(width), -1.0),
        A_ub=np.column_stack([whitened.rows, strict]),
        b_ub=limits / sizes,
        bounds=[(None, None)] * width + [(None, 1)],
    )
    if result.status != 0:
        return None
    multipliers = -result.ineqlin.marginals
    return whitened.coefficients(result.x[:-1]), np.where(multipliers > 1e-12, multipliers / sizes, 0.0)


def exactly_orthogonal(integers: Array, exponents: Array, guess: Exact) -> Exact:
    """The guess, with its first few entries changed so that a matrix from `integer_columns` maps it to 0."""
    rows, changed = integer_pivots(integers)
    errors, denominator = exact_product(integers[rows], exponents, guess)
    steps = integer_matrix(integers[np.ix_(rows, changed)]).solve(integer_matrix(errors[:, None])).entries()
    exact = list(guess)
    for k, step in zip(changed, steps, strict=True):
        exact[k] -= Fraction(int(step.p), int(step.q) * denominator) / Fraction(2) ** int(exponents[k])
    return exact
