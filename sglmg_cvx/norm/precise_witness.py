"""A dual witness beyond float64, for lower bounds on the norm that are tighter than 1e-16."""

from __future__ import annotations

from contextlib import suppress

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.norm.norm_solver import NormSolver
from sglmg_cvx.norm.projected_newton import newton_step
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import midpoints, to_arb


def precise_witness(solver: NormSolver, vectors: Array, tau: Array, witness: Array) -> Array:
    """The witnesses as exact `arb` numbers, after one Newton step on loads at the current precision."""
    u, weights = ArbBalls(witness), to_arb(solver.weights)
    overloads = ((u * u).sums(solver.groups.incidence).mid / (weights * weights) - 1).astype(float)
    change = np.zeros(witness.shape)
    for i in np.flatnonzero(tau.any(axis=1)):
        dual, _ = solver.dual_problem(vectors[i])
        multipliers = tau[i, dual.ids]
        with suppress(np.linalg.LinAlgError):  # the float64 witness still gives a bound
            step = newton_step(dual, multipliers, overloads[i, dual.ids], tie=-1e-15)
            change[i, dual.columns] = -dual.spread(step) / dual.cover(multipliers)
    return np.asarray(midpoints(u.to_arb() + witness * change))
