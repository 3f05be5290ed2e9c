"""Projected Newton steps on Proposition 1, for beta and t together. They descend on the merit of `State`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.column_terms import Pieces
from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.newton.iterative import SlowerThanFactors
from sglmg_cvx.solver.newton.jacobian import Jacobian
from sglmg_cvx.solver.newton.linearisation import WithPinnedColumns, linearise
from sglmg_cvx.solver.newton.state import State

Curve = Callable[[float, Array], Array]  # the move in beta, from the length of a step and the z it reaches


class Step(NamedTuple):
    beta: Array
    t: Array
    z: Array
    g: Array  # the change in g
    slope: float  # how fast the merit falls along the step
    size: float  # its squared length in the merit's Hessian


class Newton(State):
    def __init__(self, coordinates: Coordinates, start: Iterate, scale: float) -> None:
        super().__init__(coordinates, start, scale)
        self.damping = settings.DAMPING
        self.unit = 1.0  # a power of 2 by which g is divided in the Hessian in t
        self.accuracy: float | None = settings.ROUGHEST_ACCURACY  # of conjugate gradients; None for factors
        self._setbacks = 0  # full steps that failed, less those that worked since

    def advance(self, lam: float, refactor: bool, trust: float = 0.0) -> float:
        """Take one step. Returns its full length as an error, or infinity if nothing descends.

        A step whose error is below `trust` is taken without a look at the merit.
        """
        self._trust = max(trust, settings.UNSEEN_ERROR)
        try:
            error = self._advance(lam, refactor)
        except SlowerThanFactors:
            self.accuracy = None
            return self._advance(lam, refactor=True)
        if self.accuracy:
            careful = self._setbacks >= settings.MOST_SETBACKS
            usual = min(max(error, settings.FINEST_ACCURACY), settings.ROUGHEST_ACCURACY)
            self.accuracy = settings.CAREFUL_ACCURACY if careful else usual
        return error

    def _advance(self, lam: float, refactor: bool) -> float:
        # 1. Linearise, unless the last factors are to serve again.
        work, pieces = self.work, None
        g = self.gradient(self.r, self.beta)
        if work.terms:
            pieces = work.terms.pieces(lam, self.beta, g)
            g -= pieces.slope
        if refactor or self.jacobian is None:
            if not self.loss.quadratic:
                self.hessian = self.loss.hessian(self.eta, self.r)
            self.jacobian = linearise(work, self.hessian, self.z, self.accuracy)

        # 2. The step in beta at fixed t.
        in_beta, in_g, slope = self._solve_at(self.jacobian, self.z, g, pieces)
        left = self._g_after(g + in_g, in_beta, pieces)
        if pieces:
            pieces = pieces.pinned_by(self.beta, in_beta, work.unused(self.z), left)
        still = Step(in_beta, np.zeros(len(self.t)), np.zeros(len(g)), in_g, slope, abs(slope))
        if len(self.t) == 0:
            return self._search(lam, still, pieces, settings.MOST_BACKTRACKS)

        # 3. Add the step in t. 1 / ||g[N_j]|| is nearly linear in t, so Newton on it goes further.
        bound, squares = lam * work.weights, work.groups.sums(left * left)
        ratio = np.sqrt(squares) / bound
        slack = 0.5 * (squares - bound * bound * (1 + (self.t == 0) * (2 * settings.ROUNDING)))
        longer = self.joint_step(
            lam, still, left, slack, np.maximum(2 * ratio * ratio / (1 + ratio), 1e-3), self.t
        )
        error = self._search(lam, longer, pieces, 1)
        if refactor:
            self._setbacks = self._setbacks + 1 if error == math.inf else max(self._setbacks - 1, 0)
        if error < math.inf or not refactor:
            return error

        # 4. It did not descend. Solve for beta again at each trial's z, in which it may be far from linear.
        def solved_again(length: float, z: Array) -> Array:
            jacobian = linearise(work, self.hessian, z, self.accuracy)
            return self._solve_at(jacobian, z, g, pieces)[0] - (1 - length) * in_beta

        error = self._search(lam, longer, pieces, 1, solved_again)
        if error == math.inf:  # the plain Newton step, unlike the longer one, always points downhill
            plain = self.joint_step(lam, still, left, slack, 1.0, self.t)
            error = self._search(lam, plain, pieces, settings.MOST_BACKTRACKS // 2, solved_again)
        if error < math.inf:
            return error

        # 5. Move beta alone, which says nothing of how far the optimum is.
        error = self._search(lam, still, pieces, settings.MOST_BACKTRACKS)
        return 1.0 if settings.CONVERGED_ERROR < error < math.inf else math.inf

    def _solve_at(
        self, jacobian: Jacobian, z: Array, g: Array, pieces: Pieces | None
    ) -> tuple[Array, Array, float]:
        """The changes in beta and g that balance beta = z g, and how fast the merit falls along them."""
        n_free = self.work.n_free
        mismatch = jacobian.inverse_z * (z * g - self.beta)
        mismatch[:n_free] = g[:n_free]
        if pieces and isinstance(jacobian, WithPinnedColumns):
            # Where z = 0, 1 / z already holds a column in place, and a step in t must be able to move it.
            unused = self.work.unused(z)
            low, high = np.where(unused, -np.inf, pieces.low), np.where(unused, np.inf, pieces.high)
            in_beta, in_g = jacobian.solve_in_box(mismatch, low - self.beta, high - self.beta)
        else:
            in_beta, in_g = jacobian.solve(mismatch)
        return in_beta, in_g, mismatch.dot(in_beta)

    def _g_after(self, g: Array, in_beta: Array, pieces: Pieces | None) -> Array:
        """What the groups bear after the step at fixed t: g, or equally beta / z."""
        jacobian = self.jacobian
        assert jacobian is not None
        # On a column of large scale, g is mostly rounding error.
        stiff = self.z * jacobian.diagonal > 1
        left = np.where(stiff, self.beta / self.z + jacobian.inverse_z * in_beta, g)
        if pieces and isinstance(jacobian, WithPinnedColumns):
            left = np.where(jacobian.moving, left, (self.beta + in_beta) / self.z)
            left = np.where(self.z > 0, left, pieces.allowed(g))
        return left

    def joint_step(
        self, lam: float, still: Step, g: Array, slack: Array, stretch: Array | float, t: Array
    ) -> Step:
        """The step at fixed t, with a step in t added."""
        jacobian = self.jacobian
        assert jacobian is not None
        if jacobian.diagonal_in_t is None:
            # The Hessian in t has the units of X^4, which may leave float64 unless g is scaled.
            bound = lam * self.work.weights
            exponent = math.frexp(bound[0])[1]
            self.unit = 1.0 if abs(exponent) < 64 else 2.0**exponent
            jacobian.prepare(
                g / self.unit, (1e-14 / self.unit * bound * bound) ** 2 / self.scale, self.damping
            )
        if self.unit == 1:
            in_t, in_beta, in_g = jacobian.step_in_t(g, slack * stretch, t)
        else:
            in_t, in_beta, in_g = jacobian.step_in_t(
                g / self.unit, slack * stretch / self.unit, t * self.unit
            )
            in_t = in_t / self.unit
        size = still.size + abs((self.z * in_g - in_beta).dot(in_g))
        in_z = self.work.groups.spread(in_t)
        return Step(still.beta + in_beta, in_t, in_z, still.g + in_g, still.slope + slack.dot(in_t), size)

    def _search(
        self, lam: float, step: Step, pieces: Pieces | None, most_trials: int, curve: Curve | None = None
    ) -> float:
        """Backtrack from the full step until the merit falls. Returns the error, or else infinity."""
        assert self.jacobian is not None
        error = math.sqrt(step.size / self.scale)
        if not error < math.inf:
            return math.inf
        unseen = error < self._trust
        if not unseen:
            before = self.merit(lam)
            terms = math.sqrt(self.scale) * math.sqrt(self.scale + self.jacobian.diagonal @ self.beta**2)
            before += settings.MERIT_NOISE * (abs(before) + abs(self.loss.saturated) + terms)
        length, n_free = 1.0, self.work.n_free
        if most_trials > 1 and error > 2:  # the merit cannot fall by more than its excess
            length = min(1.0, 4 * max(self.scale, before - self.loss.saturated) / abs(step.slope))
        for _ in range(most_trials):
            # 1. The trial point.
            t = self.t + length * step.t
            z = self.work.groups.spread(t)
            if curve:
                move = curve(length, z)
            else:  # beta = z g has a second-order term, which the loss absorbs where z H is large
                move = length * (step.beta + length * step.z * step.g / (1 + z * self.jacobian.diagonal))
            beta = self.beta + move
            if pieces:
                beta, unclipped = pieces.clip(beta, full_step=length == 1 and not curve), beta
                move = move + (beta - unclipped)
                # A step that is short in the merit's norm may still go far along a tie, and be cut there.
                error = max(error, math.sqrt(self.jacobian.diagonal @ (beta - unclipped) ** 2 / self.scale))
            beta[n_free:] *= z[n_free:] > 0
            eta = self.eta_at(beta)

            # 2. Take it if the merit has fallen enough.
            smooth = None if unseen else self._smooth_part(beta, z, eta)
            wanted = settings.SUFFICIENT_DECREASE * length * max(step.slope, 0)
            if smooth is None or smooth + self._priced_part(lam, beta, t) <= before - wanted:
                self._last_step = self.eta, self.work, move
                self.beta, self.t, self.z, self.eta, self._smooth = beta, t, z, eta, smooth
                self.r = self.loss.residual(eta)
                if length < 1 and len(t):
                    self._rebalance(lam)
                return error
            length *= settings.BACKTRACKING
        return math.inf

    def _rebalance(self, lam: float) -> None:
        """Set t_j = ||W_j|| / (lam d_j). It always descends, and moves t by any number of magnitudes."""
        groups = self.work.groups
        self.t = (
            self.t * groups.norms(np.where(self.z > 0, self.beta / self.z, 0.0)) / (lam * self.work.weights)
        )
        self.z, self._smooth = groups.spread(self.t), None

    # At the end.

    def witness(self, lam: float) -> Array:
        """For the point after the last step. That step is kept apart, to escape the rounding of eta."""
        eta, work, move = self._last_step
        return self.loss.witness(
            eta, (move + self._inward(lam) if work is self.work else move) @ work.columns
        )

    def _inward(self, lam: float) -> Array | float:
        """A move that lowers each ||g[N_j]|| by its own rounding, if that is large for some groups only.

        The proof would otherwise shrink the whole witness for the sake of one column of large scale.
        """
        jacobian, work = self.jacobian, self.work
        if jacobian is None or jacobian.diagonal_in_t is None:
            return 0.0
        bound, noise = lam * work.weights, settings.GRADIENT_NOISE * math.sqrt(self.scale)
        shares = np.sqrt(work.groups.sums(jacobian.diagonal)) / bound * noise
        if not max(settings.HARMLESS_NOISE, 10 * shares.min()) < shares.max() < 1e-3:
            return 0.0
        g, zero = np.where(self.z > 0, self.beta / self.z, 0.0), 0 * self.beta
        slack = np.where(self.t > 0, shares, -1.0) * bound * bound
        return self.joint_step(lam, Step(zero, 0 * self.t, zero, zero, 0.0, 0.0), g, slack, 1.0, self.t).beta

    def drop_ties(self, lam: float) -> None:
        """Zero the multipliers whose whole effect on their own condition is below rounding."""
        if self.jacobian is not None and self.jacobian.diagonal_in_t is not None:
            effect = self.t * self.jacobian.diagonal_in_t
            tied = (self.t > 0) & (
                effect < 2 * settings.ROUNDING * (lam / self.unit * self.work.weights) ** 2
            )
            if np.count_nonzero(tied):
                self.t = np.where(tied, 0.0, self.t)
                self.z, self._smooth = self.work.groups.spread(self.t), None
                self.beta[self.work.unused(self.z)] = 0.0
