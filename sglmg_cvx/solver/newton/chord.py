"""The last digits of a fit, by steps with fixed factors once the active groups are known.

`Newton.advance` can take the same steps. These leave out its line search, its exchanges and its care for
extreme scales, which are two thirds of the NumPy calls of a small fit.
"""

from __future__ import annotations

import math

import numpy as np

from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.cholesky import solve_with
from sglmg_cvx.solver.newton.jacobian import Factored
from sglmg_cvx.solver.newton.step import Newton


def suits_chord_steps(newton: Newton) -> bool:
    jacobian = newton.jacobian
    return (
        isinstance(jacobian, Factored)
        and jacobian.diagonal_in_t is not None
        and (newton.z * jacobian.diagonal).max() < settings.STIFFEST_CHORD
    )


def take_chord_steps(newton: Newton, lam: float, error: float) -> bool:
    """Go on from a step of this error, while the steps shrink fast. True once only rounding is left."""
    work, jacobian, loss = newton.work, newton.jacobian, newton.loss
    assert isinstance(jacobian, Factored)
    active, lower = jacobian.orthant.factor_on(newton.t > 0)
    incidence, bounds = work.dense_incidence.take(active, 0), (lam * work.weights[active]) ** 2
    free, inverse_z, to_t = np.arange(len(newton.z)) < work.n_free, jacobian.inverse_z, 0.5 / newton.unit**2
    beta, t, z, eta = newton.beta, newton.t[active], newton.z, newton.eta
    g, total, last, settled = newton.gradient(newton.r, beta), 0.0, None, False
    for _ in range(settings.MOST_STEPS):
        # 1. The step in beta at fixed t, and the step in t from the g that it leaves.
        mismatch = inverse_z * (z * g - beta)
        np.copyto(mismatch, g, where=free)
        still, in_g = jacobian.solve(mismatch)
        left = g + in_g
        slack = incidence.dot(left * left) - bounds
        in_t = solve_with(lower, slack * to_t)

        # 2. Leave it to `Newton.advance` if they shrink slowly, or a group would leave.
        previous, error = error, math.sqrt(abs(mismatch.dot(still) + slack.dot(in_t) / 2) / newton.scale)
        next_t = t + in_t
        at_rounding = previous / 4 < error < settings.CONVERGED_ERROR
        if not (error < settings.CHORD_CONTRACTION * previous or error < settings.CONVERGED_ERROR):
            break
        if np.count_nonzero(next_t > 0) < len(t):
            break

        # 3. Take them. A quadratic loss needs no pass over the rows.
        in_z = in_t.dot(incidence)
        in_beta, in_g = jacobian.solve(inverse_z * in_z * left)
        move = still + in_beta
        beta, t, z = beta + move, next_t, z + in_z
        total = total + move if loss.quadratic else move
        last = eta, total
        settled = at_rounding or error * error <= settings.NEGLIGIBLE_ERROR * previous
        if settled:
            break
        if loss.quadratic:
            g = left + in_g
        else:
            eta = newton.eta_at(beta)
            g = newton.gradient(loss.residual(eta), beta)
    if last is not None:
        every_t = np.zeros(len(newton.t))
        every_t[active] = t
        newton.move_to(beta, every_t, *last)
    return settled
