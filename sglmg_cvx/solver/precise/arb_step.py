"""The Newton step on Proposition 1 with its linear algebra in `arb`.

Columns that are equal up to rounding, or many magnitudes apart, leave directions in t along which the
objective moves by less than float64 can see. The exact optimum may lie far along them.
"""

from __future__ import annotations

import numpy as np
from flint import arb, arb_mat, ctx
from numpy import ndarray as Array

from sglmg_cvx.model.losses.contract import Hessian
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import midpoints, to_arb
from sglmg_cvx.solver.newton.working_set import WorkingSet

_WORK_PER_CALL = 3e6  # multiplications at 128 bits. FLINT cannot hear Ctrl-C, so larger tasks are split.


def _is_long(multiplications: int) -> bool:
    return multiplications * max(ctx.prec / 128, 1) ** 1.5 > _WORK_PER_CALL


def _product(left: Array, right: Array) -> Array:
    if len(left) > 1 and _is_long(len(left) * right.size):
        if len(left) >= right.shape[1]:
            return np.vstack([_product(half, right) for half in np.array_split(left, 2)])
        return _product(right.T, left.T).T
    return (ArbBalls(left) @ ArbBalls(right)).mid


def _solve(matrix: Array, rhs: Array) -> Array:
    """For a positive definite matrix whose rows may be scaled, so that blocks need no pivoting."""
    half = len(matrix) // 2
    if half and _is_long(matrix.size * (len(matrix) + rhs.shape[1])):
        top = _solve(matrix[:half, :half], np.hstack([matrix[:half, half:], rhs[:half]]))
        rest = midpoints(np.hstack([matrix[half:, half:], rhs[half:]]) - _product(matrix[half:, :half], top))
        bottom = _solve(rest[:, : len(rest)], rest[:, len(rest) :])
        return np.vstack([midpoints(top[:, len(rest) :] - _product(top[:, : len(rest)], bottom)), bottom])
    left, right = (arb_mat(*x.shape, x.ravel().tolist()) for x in (matrix, rhs))
    try:
        entries = left.solve(right, algorithm="approx").entries()
    except ZeroDivisionError as error:
        raise np.linalg.LinAlgError("The Newton system is singular.") from error
    return np.fromiter(entries, dtype=object).reshape(rhs.shape)


class ArbStep:
    """Use it at one precision."""

    def __init__(self, work: WorkingSet, hessian: Hessian) -> None:
        self.work, scaled = work, hessian.root(work.dense_columns)
        self.hessian = midpoints(
            _product(scaled, scaled.T) + (0.0 if work.ridge is None else np.diag(work.ridge))
        )

    def __call__(
        self, beta: Array, t: Array, z: Array, g: Array, bound: Array, pinned: Array
    ) -> tuple[Array, Array]:
        """The next beta and t. The `pinned` columns stay, and their g is beta / z."""
        # 1. The step in beta at fixed t. A free column's equation is H step = g, so its z counts as 1.
        work, penalised, moving = self.work, np.arange(len(beta)) >= self.work.n_free, 1.0 * ~pinned
        z = z + 1.0 * ~penalised
        damping = (
            self.hessian.diagonal() * arb(2) ** (-ctx.prec // 2) + arb(2) ** -ctx.prec
        )  # of dependent columns
        diagonal = np.where(penalised | pinned, 1.0, damping if work.terms else 0.0)
        system = midpoints(self.hessian * (z * moving)[:, None] + np.diag(diagonal))
        still = _solve(system, midpoints((z * g - beta * (1.0 * penalised)) * moving)[:, None])
        if len(t) == 0:
            return midpoints(beta + still[:, 0]), t
        g = midpoints(g - _product(self.hessian, still)[:, 0] * (moving * (g != 0)))

        # 2. How beta and g respond to each multiplier.
        spread = g[:, None] * work.groups.incidence.toarray().T
        response = _solve(system, spread * moving[:, None])
        fall, at_bounds = _product(self.hessian, response), np.flatnonzero(pinned & (z > 0))
        fall[at_bounds] = midpoints(spread[at_bounds] / z[at_bounds, None])

        # 3. The step in t. 1 / ||g[N_j]|| is nearly linear in t, so Newton on it goes further.
        squares = _product(spread.T, g[:, None])[:, 0]
        pull = squares * (ArbBalls(squares).magnitude().to_arb() ** 0.5 / bound - 1)
        moved = _in_orthant(_product(spread.T, fall), midpoints(pull), t)
        return midpoints(beta + still[:, 0] + _product(response, (moved - t)[:, None])[:, 0]), moved


def _in_orthant(curvature: Array, pull: Array, t: Array) -> Array:
    """The x >= 0 that minimises (x - t)' Q (x - t) / 2 - pull' (x - t), by Lawson and Hanson's method."""
    damping = arb(2) ** (-ctx.prec // 2)
    matrix = midpoints(curvature + np.diag(curvature.diagonal() * damping))
    x, moving = t.copy(), t > 0
    for _ in range(4 * len(t)):
        # 1. Solve for the positive multipliers.
        index, step = np.flatnonzero(moving), to_arb(np.zeros(len(t)))
        if len(index):
            left = midpoints(pull - _product(matrix, (x - t)[:, None])[:, 0])
            step[index] = _solve(matrix[np.ix_(index, index)], left[index, None])[:, 0]

        # 2. If one would pass zero, stop there and fix it.
        blocked = np.flatnonzero(midpoints(x + step) < 0)
        if len(blocked):
            first = blocked[np.argmin(midpoints(x[blocked] / -step[blocked]))]
            x = np.maximum(midpoints(x + step * (x[first] / -step[first])), arb(0))
            x[first], moving[first] = arb(0), False
            continue

        # 3. Otherwise free the fixed multiplier that is pulled hardest.
        x = midpoints(x + step)
        left = np.where(moving, arb(0), midpoints(pull - _product(matrix, (x - t)[:, None])[:, 0]))
        if not (left > 0).any():
            break
        moving[np.argmax(left)] = True
    return x
