"""Projected Newton on Proposition 1, for beta and t together, on a working set of groups.

The steps descend on the jointly convex merit

    loss + ridge term + sum_k beta_k^2 / (2 z_k) + (lam^2 / 2) sum_j d_j^2 t_j,     z = E't,  t >= 0,

whose minimum over t is the objective.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.newton.jacobian import Jacobian, linearise
from sglmg_cvx.solver.newton.orthant import DAMPING, OrthantStep
from sglmg_cvx.solver.newton.working_set import WorkingSet

TIE = 2e-15  # a relative violation this small is rounding, and brings no group in
_TINY = 1e-300

Curve = Callable[[float, Array], Array]  # from the length of a step, and the z that it reaches


class Step(NamedTuple):
    beta: Array
    t: Array
    z: Array
    g: Array  # the change in g
    slope: float  # how fast the merit falls along the step
    size: float = 0.0  # its squared length in the merit's Hessian


class Newton:
    """The state on one working set. `scale` is about the null deviance, and makes errors relative."""

    def __init__(self, coordinates: Coordinates, chosen: Array, start: Iterate, scale: float) -> None:
        self.coordinates, self.scale, data = coordinates, scale, coordinates.data
        self.family, self.y, self.v = data.family, coordinates.y, data.v
        self.work = WorkingSet(coordinates, chosen)
        self.beta, self.t = start.beta[self.work.index], start.t[chosen]
        self.beta[: coordinates.n_flat] -= coordinates.origin
        self.z = self.work.groups.spread(self.t)
        self.eta = self._eta(self.beta)
        self.r = self.family.residual(self.eta, self.y)
        self._smooth: float | None = None
        self.damping = DAMPING
        self.jacobian: Jacobian
        self.orthant: OrthantStep | None = None

    def use_ridge_of(self, coordinates: Coordinates) -> None:
        """Go on in a coordinates from `Coordinates.with_ridge_of`."""
        if coordinates is not self.coordinates:
            self.coordinates, self.work.ridge, self._smooth = (
                coordinates,
                coordinates.ridge[self.work.index],
                None,
            )

    def iterate(self) -> Iterate:
        beta, t = np.zeros(len(self.coordinates.columns)), np.zeros(len(self.coordinates.weights))
        beta[self.work.index], t[self.work.chosen] = self.beta, self.t
        beta[: self.coordinates.n_flat] += self.coordinates.origin
        return Iterate(beta, t)

    def _eta(self, beta: Array) -> Array:
        return beta @ self.work.columns + self.coordinates.offset

    def _smooth_part(self, beta: Array, z: Array, eta: Array) -> float:
        """The merit without its last term, which alone depends on lam."""
        n_free = self.work.n_free
        value = self.v @ self.family.loss(eta, self.y)
        value += 0.5 * (beta[n_free:] @ (beta[n_free:] / (z[n_free:] + _TINY)))
        return value + 0.5 * (self.work.ridge * beta) @ beta if self.work.has_ridge else value

    def merit(self, lam: float) -> float:
        if self._smooth is None:
            self._smooth = self._smooth_part(self.beta, self.z, self.eta)
        return self._smooth + 0.5 * (lam * self.work.weights) ** 2 @ self.t

    def advance(self, lam: float, refactor: bool) -> float:
        """Take one step. Returns its full length relative to the data, or infinity if nothing descends."""
        work = self.work
        g = work.columns @ (self.v * self.r)
        if work.has_ridge:
            g -= work.ridge * self.beta
        if refactor:
            self._curvature = self.family.curvature(self.family.interior(self.r, self.y), self.y)
            self.jacobian, self.orthant = linearise(work, self.v * self._curvature, self.z), None

        # First the step in beta at fixed t, then the step in t from the g which that leaves.
        mismatch = self._mismatch(self.jacobian, self.z, g)
        in_beta, in_g = self.jacobian.solve(mismatch)
        slope = mismatch @ in_beta
        still = Step(in_beta, self.t * 0, self.z * 0, in_g, slope, abs(slope))
        if len(self.t) == 0:
            return self._search(lam, still, 60)
        # The two forms agree, but on a column of large scale g is mostly rounding error.
        stiff = self.z * self.jacobian.diagonal > 1
        left = np.where(stiff, self.beta / self.z + self.jacobian.inverse_z * in_beta, g + in_g)
        bound, squares = lam * work.weights, work.groups.sums(left * left)
        ratio = np.sqrt(squares) / bound
        slack = 0.5 * (squares - bound * bound * (1 + (self.t == 0) * (2 * TIE)))
        if self.orthant is None:
            floor = (1e-14 * bound * bound) ** 2 / self.scale
            self.orthant = OrthantStep(self.jacobian.hessian_in_t(left), floor, self.damping)
        # 1 / ||g[N_j]|| is nearly linear in t, so Newton on it goes further; but it need not descend.
        stretch = np.maximum(2 * ratio * ratio / (1 + ratio), 1e-3)
        longer = self.joint_step(still, left, slack, stretch, self.t)
        error = self._search(lam, longer, 1)
        if error < math.inf or not refactor:
            return error

        def solved_again(length: float, z: Array) -> Array:
            """Where z changes by orders of magnitude, beta is far from linear in it."""
            jacobian = linearise(work, self.v * self._curvature, z)
            return jacobian.solve(self._mismatch(jacobian, z, g))[0] - (1 - length) * in_beta

        error = self._search(lam, longer, 1, solved_again)
        if error == math.inf:
            error = self._search(lam, self.joint_step(still, left, slack, 1.0, self.t), 40, solved_again)
        return 1.0 if error == math.inf and self._search(lam, still, 60) < math.inf else error

    def _mismatch(self, jacobian: Jacobian, z: Array, g: Array) -> Array:
        """g - beta / z: minus the merit's gradient in beta."""
        mismatch = jacobian.inverse_z * (z * g - self.beta)
        mismatch[: self.work.n_free] = g[: self.work.n_free]
        return mismatch

    def joint_step(self, still: Step, g: Array, slack: Array, stretch: Array | float, t: Array) -> Step:
        """The step at fixed t, with a step in t added."""
        assert self.orthant is not None
        in_t = self.orthant(slack * stretch, t)
        in_z = self.work.groups.spread(in_t)
        in_beta, in_g = self.jacobian.solve(self.jacobian.inverse_z * in_z * g)
        size = still.size + abs((self.z * in_g - in_beta) @ in_g)
        return Step(still.beta + in_beta, in_t, in_z, still.g + in_g, still.slope + slack @ in_t, size)

    def _search(self, lam: float, step: Step, most_trials: int, curve: Curve | None = None) -> float:
        """Backtrack from the full step until the merit falls. A curve gives the move in beta."""
        error = math.sqrt(step.size / self.scale)
        if not error < math.inf:
            return math.inf
        trusted = error < 1e-8  # the merit cannot see such a step
        if not trusted:
            before, cost = self.merit(lam), 0.5 * (lam * self.work.weights) ** 2
            noise = 1e-14 * (abs(before) + abs(self.coordinates.saturated) + self.scale)
        length, n_free = 1.0, self.work.n_free
        for _ in range(most_trials):
            t = self.t + length * step.t
            z = self.work.groups.spread(t)
            if curve:
                move = curve(length, z)
            else:  # beta = z g has a second-order term, which the loss absorbs where z H is large
                move = length * (step.beta + length * step.z * step.g / (1 + z * self.jacobian.diagonal))
            beta = self.beta + move
            beta[n_free:] *= z[n_free:] > 0
            eta = self._eta(beta)
            smooth = None if trusted else self._smooth_part(beta, z, eta)
            if smooth is None or smooth + cost @ t <= before - 1e-4 * length * max(step.slope, 0) + noise:
                self._last = (self.r, move)
                self.beta, self.t, self.z, self.eta, self._smooth = beta, t, z, eta, smooth
                self.r = self.family.residual(eta, self.y)
                if length < 1 and len(t):
                    self._rebalance(lam)
                return error
            length *= 0.4
        return math.inf

    def _rebalance(self, lam: float) -> None:
        """Set t_j = ||W_j|| / (lam d_j). It always descends, and moves t by any number of magnitudes."""
        groups = self.work.groups
        self.t = (
            self.t * groups.norms(np.where(self.z > 0, self.beta / self.z, 0.0)) / (lam * self.work.weights)
        )
        self.z, self._smooth = groups.spread(self.t), None

    def witness(self) -> Array:
        """The residual after the last step, linearised: it escapes the rounding of beta and eta."""
        r, move = self._last
        return self.family.interior(r - self._curvature * (move @ self.work.columns), self.y)

    def drop_ties(self, lam: float) -> None:
        """Zero the multipliers whose whole effect on their own condition is below rounding."""
        if self.orthant is not None:
            effect = self.t * self.orthant.hessian.diagonal()
            tied = (self.t > 0) & (effect < 2 * TIE * (lam * self.work.weights) ** 2)
            if tied.any():
                self.t = np.where(tied, 0.0, self.t)
                self.z, self._smooth = self.work.groups.spread(self.t), None
                self.beta[self.work.n_free :] *= self.z[self.work.n_free :] > 0
