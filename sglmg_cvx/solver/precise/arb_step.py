"""The Newton step on Proposition 1 with its linear algebra in `arb`.

Columns that are equal up to rounding, or many magnitudes apart, leave directions in t along which the
objective moves by less than float64 can see. The exact optimum may lie far along them.
"""

from __future__ import annotations

import numpy as np
from flint import arb, arb_mat, ctx
from numpy import ndarray as Array

from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import midpoints, to_arb
from sglmg_cvx.solver.newton.working_set import WorkingSet

MOST_COLUMNS = 300  # a step takes seconds there


def _product(left: Array, right: Array) -> Array:
    return (ArbBalls(left) @ ArbBalls(right)).mid


def _solve(matrix: Array, rhs: Array) -> Array:
    left, right = (arb_mat(*x.shape, x.ravel().tolist()) for x in (matrix, rhs))
    try:
        entries = left.solve(right, algorithm="approx").entries()
    except ZeroDivisionError as error:
        raise np.linalg.LinAlgError("The Newton system is singular.") from error
    return np.fromiter(entries, dtype=object).reshape(rhs.shape)


class ArbStep:
    """Use it at one precision. `weights` is v loss''."""

    def __init__(self, work: WorkingSet, weights: Array) -> None:
        self.work, scaled = work, work.columns * np.sqrt(weights)
        self.hessian = midpoints(_product(scaled, scaled.T) + np.diag(work.ridge))

    def __call__(self, beta: Array, t: Array, z: Array, g: Array, bound: Array) -> tuple[Array, Array]:
        """The next beta and t."""
        work, penalised = self.work, (np.arange(len(beta)) >= self.work.n_free) * 1.0
        z = z + (1 - penalised)  # a free column's equation is then H step = g
        system = midpoints(self.hessian * z[:, None] + np.diag(penalised))
        still = _solve(system, midpoints(z * g - beta * penalised)[:, None])
        if len(t) == 0:
            return midpoints(beta + still[:, 0]), t
        g = midpoints(g - _product(self.hessian, still)[:, 0])
        spread = g[:, None] * work.groups.incidence.toarray().T
        response = _solve(system, spread)
        curvature = _product(spread.T, _product(self.hessian, response))
        squares = _product(spread.T, g[:, None])[:, 0]
        # 1 / ||g[N_j]|| is nearly linear in t, so Newton on it goes further.
        pull = squares * (ArbBalls(squares).magnitude().to_arb() ** 0.5 / bound - 1)
        moved = _in_orthant(curvature, midpoints(pull), t)
        return midpoints(beta + still[:, 0] + _product(response, (moved - t)[:, None])[:, 0]), moved


def _in_orthant(curvature: Array, pull: Array, t: Array) -> Array:
    """The x >= 0 that minimises (x - t)' Q (x - t) / 2 - pull' (x - t), by Lawson and Hanson's method."""
    damping = arb(2) ** (-ctx.prec // 2)
    matrix = midpoints(curvature + np.diag(curvature.diagonal() * damping))
    x, moving = t.copy(), t > 0
    for _ in range(4 * len(t)):
        index, step = np.flatnonzero(moving), to_arb(np.zeros(len(t)))
        if len(index):
            left = midpoints(pull - _product(matrix, (x - t)[:, None])[:, 0])
            step[index] = _solve(matrix[np.ix_(index, index)], left[index, None])[:, 0]
        blocked = np.flatnonzero(midpoints(x + step) < 0)
        if len(blocked):
            first = blocked[np.argmin(midpoints(x[blocked] / -step[blocked]))]
            x = np.maximum(midpoints(x + step * (x[first] / -step[first])), arb(0))
            x[first], moving[first] = arb(0), False
            continue
        x = midpoints(x + step)
        left = np.where(moving, arb(0), midpoints(pull - _product(matrix, (x - t)[:, None])[:, 0]))
        if not (left > 0).any():
            break
        moving[np.argmax(left)] = True
    return x
