"""Bounds on every solution e of A e = b, from bounds on |b|."""

from __future__ import annotations

from functools import reduce

import numpy as np
from flint import arb
from numpy import ndarray as Array
from scipy.linalg import qr, solve_triangular

from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import to_arb


def _unit_columns(matrix: Array) -> tuple[Array, Array]:
    largest = np.abs(matrix).max(axis=0, initial=0.0)
    scales = 1 / np.where(largest > 1e-250, largest, 1.0)
    return matrix * scales, scales


def solution_bounds(matrix: FloatBalls, limits: Array) -> Array | None:
    """Balls about zero that hold e whenever |A e| <= limits for an A in `matrix`; None if undecided.

    A result also proves that every such A has full column rank. A limit that is not finite drops its row.
    """
    known = finite(limits)
    matrix, sizes = matrix[known], [limit.abs_upper() for limit in limits[known]]
    rows, width = matrix.mid.shape
    if width == 0 or width > rows:
        return None if width else to_arb(np.zeros(0))

    # 1. Scale the rows and the columns, so that S = diag(w) A diag(s) and x = e / s have |S x| <= unit.
    median = sorted(sizes)[rows // 2]
    w = np.array([1.0 if size <= median else float(median / size) for size in sizes])
    unit = reduce(arb.max, sizes * w)
    rough, s = _unit_columns(matrix.mid * w[:, None])
    scaled = matrix * FloatBalls(w[:, None]) * FloatBalls(s)

    # 2. Guess a left inverse C, and prove ||I - C S|| <= 1/2 in the maximum norm.
    q, r = qr(rough, mode="economic", check_finite=False)
    if not r.diagonal().all():
        return None
    inverse = FloatBalls(solve_triangular(r, q.T, check_finite=False))
    if not _largest_row_sum(FloatBalls(np.eye(width)) - inverse @ scaled) <= 0.5:
        return None

    # 3. x = C S x + (I - C S) x, so max |x| <= 2 ||C|| unit.
    return to_arb(s) * (arb(0, 2) * _largest_row_sum(inverse) * unit)


def _largest_row_sum(matrix: FloatBalls) -> arb:
    """Its upper end is at least the maximum norm. It is NaN after an overflow."""
    return reduce(arb.max, matrix.magnitude().total().to_arb())


def guess_whitening(columns: Array) -> Array | None:
    """T that makes the columns about orthonormal, if floats find one. Any T that is invertible is sound."""
    triangle = qr(columns, mode="r", check_finite=False)[0][: columns.shape[1]]
    if len(triangle) < columns.shape[1] or not triangle.diagonal().all():
        return None
    return solve_triangular(triangle, np.eye(len(triangle)), check_finite=False)


def in_float_balls(balls: Array) -> FloatBalls:
    return FloatBalls(*ArbBalls(balls).in_floats())


def finite(balls: Array) -> Array:
    return np.array([ball.is_finite() for ball in balls], dtype=bool)
