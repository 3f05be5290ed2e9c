"""A dual witness beyond float64. Rounding leaves each constraint off by 1e-16, and a lower bound with it."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.norm.projected_newton import newton_step
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import midpoints, to_arb


def precise_witness(norm_solver: NormSolver, vectors: Array, tau: Array, witness: Array) -> Array:
    """The witnesses as exact `arb` numbers, after one Newton step on loads at the current precision."""
    u, weights = ArbBalls(witness), to_arb(norm_solver.weights)
    overloads = ((u * u).sums(norm_solver.groups.incidence).mid / (weights * weights) - 1).astype(float)
    change = np.zeros(witness.shape)
    for i in np.flatnonzero(tau.any(axis=1)):
        dual, _ = norm_solver.dual_problem(vectors[i])
        multipliers = tau[i, dual.ids]
        with suppress(np.linalg.LinAlgError):  # the float64 witness still gives a bound
            step = newton_step(dual, multipliers, overloads[i, dual.ids], tie=-1e-15)
            change[i, dual.columns] = -dual.spread(step) / dual.cover(multipliers)
    return np.asarray(midpoints(u.to_arb() + witness * change))
