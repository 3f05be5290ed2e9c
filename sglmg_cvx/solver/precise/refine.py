"""Newton beyond float64: residuals in `arb`, solved with the float64 Jacobian, about 13 digits a step."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.model.data import Point
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import midpoints, precision, to_arb
from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.column_terms import Pieces
from sglmg_cvx.solver.newton.continuation import Continuation
from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.newton.linearisation import WithPinnedColumns
from sglmg_cvx.solver.newton.step import Newton, Step
from sglmg_cvx.solver.precise.arb_step import ArbStep
from sglmg_cvx.solver.progress import show_activity

_DIVERGED = 1000  # a binary exponent
_FAR = 1e30  # in lengths of the current step: a limit or a slack that it cannot reach


@dataclass(frozen=True, eq=False)
class PreciseFit:
    """Exact `arb` numbers in the user's coordinates. None of it is proved."""

    point: Point
    t: Array  # for every group of the penalty
    witness: Array
    converged: bool


@np.errstate(all="ignore")
def refine_precisely(
    coordinates: Coordinates, lam: float, start: Iterate, scale: float, bits: int, *, thorough: bool = False
) -> PreciseFit:
    """From a float64 optimum, until a step is below 2^-bits of the data's size.

    If `thorough`, a stall is followed by steps whose linear algebra is in `arb` too.
    """
    continuation = Continuation(coordinates, start, scale)
    rough = continuation.fit(lam)  # rounding a start can undo much of its accuracy
    newton = continuation.newton
    newton.accuracy, wanted = None, rough.iterate.t > 0
    ratios = newton.ratios(lam, newton.loss.residual_of(rough.witness))
    with precision(bits + settings.GUARD_BITS):
        while True:
            # 1. Take in the groups that may be tight, and factor the Jacobian.
            wanted |= ratios > settings.PRECISE_NEARLY_TIGHT
            newton.regroup(np.flatnonzero(wanted))
            newton.advance(lam, refactor=True)

            # 2. Refine.
            state = _PreciseState(newton, lam)
            converged = state.run(bits, settings.MOST_STALLS)
            if thorough and not converged and len(newton.beta) <= settings.MOST_ARB_COLUMNS:
                with suppress(np.linalg.LinAlgError):
                    second = _PreciseState(newton, lam, ArbStep(newton.work, newton.hessian))
                    if second.run(bits, settings.MOST_ARB_STALLS):
                        state, converged = second, True

            # 3. Rounding may have hidden a group that breaks Proposition 1.
            fit = state.result(converged)
            residual = coordinates.data.loss.residual_of(ArbBalls(fit.witness))
            ratios = newton.ratios(lam, residual.mid.astype(float))
            if not (converged and (ratios[~wanted] > 1).any()):
                return fit


class _PreciseState:
    def __init__(self, newton: Newton, lam: float, arb_step: ArbStep | None = None) -> None:
        self.newton, self.lam, self.arb_step = newton, lam, arb_step
        self.work, self.coordinates, self.data = newton.work, newton.coordinates, newton.coordinates.data
        count = len(self.coordinates.flat)
        self.rest = self.work.index[self.coordinates.n_flat :] - self.coordinates.n_flat
        self.used = np.concatenate([np.arange(count), count + self.rest])  # positions in `sources`
        design, sources = self.data.design, self.coordinates.sources[self.used]
        self.X: Any
        if design.stored == math.prod(design.shape):  # converted to `arb` once
            self.X = ArbBalls(design.columns(sources))
            self.X_transposed = self.X.transposed()
        else:
            self.X = design.take(sources).matrix
            self.X_transposed = self.X.T
        self.beta, self.t = to_arb(newton.iterate().beta[self.work.index]), to_arb(newton.t)
        self.bound = to_arb(self.work.weights) * arb(lam)
        self.by_column = self.work.groups.incidence.T.tocsr()

    def run(self, bits: int, most_stalls: int) -> bool:
        """True if it converged."""
        best, stalls, full = math.inf, 0, bits + settings.GUARD_BITS
        while stalls < most_stalls:
            show_activity()
            working = int(min(full, settings.BITS_AHEAD - min(best, 0)))
            with precision(working):
                exponent = self.advance()
            if exponent > _DIVERGED or (exponent < -bits and working == full):
                return exponent < 0
            stalls, best = (0 if exponent < best - 1 else stalls + 1), max(min(best, exponent), -full)
        return False

    def _in_users_terms(self) -> tuple[arb, Array, ArbBalls]:
        """The intercept, the coefficients in use, and eta."""
        intercept, values = self.coordinates.to_user(self.beta, self.rest)
        intercept, values = arb(intercept).mid(), midpoints(to_arb(values))
        eta = (ArbBalls(values[None]) @ self.X_transposed).mid + intercept + self.data.offset
        return intercept, values, ArbBalls(midpoints(eta))

    def _gradient(self) -> Array:
        loss = self.data.loss
        r = ArbBalls(loss.residual(self._in_users_terms()[2]).mid)
        weighted = loss.weighted(r) / loss.total_weight(r)
        g = self.coordinates.gradient_from_user(weighted.mid.sum(), (weighted @ self.X).mid[0], self.rest)
        return midpoints(g if self.work.ridge is None else g - self.beta * self.work.ridge)

    def advance(self) -> float:
        """One step. Returns the binary exponent of its length relative to the data."""
        newton, work, jacobian = self.newton, self.work, self.newton.jacobian
        assert jacobian is not None

        # 1. What is left of beta = z g. A column that is pressed against a kink or a bound has nothing left.
        g, z = self._gradient(), ArbBalls(self.t[None]).sums(self.by_column).mid[0]
        pieces, unused, pinned = None, work.unused(z), np.zeros(len(g), dtype=bool)
        if work.terms:
            pieces = work.terms.pieces(arb(self.lam) if self.lam < math.inf else self.lam, self.beta, g)
            g = midpoints(g - pieces.slope)
            g = np.where(unused, to_arb(pieces.allowed(g)), g)
        mismatch = midpoints((z * g - self.beta) * jacobian.inverse_z)
        mismatch[: work.n_free] = g[: work.n_free]
        if pieces:
            pinned = ~unused & np.where(mismatch > 0, self.beta == pieces.high, self.beta == pieces.low)

        # 2. What is left of ||g[N_j]|| = lam d_j. On these columns, beta / z is the better g.
        stiff = (newton.z * jacobian.diagonal > 1) & (self.arb_step is None)
        by_beta = np.flatnonzero((stiff | pinned) & (z > 0))
        g[by_beta] = midpoints(self.beta[by_beta] / z[by_beta])
        slack = (ArbBalls((g * g)[None]).sums(work.groups.incidence).mid[0] - self.bound * self.bound) / 2

        # 3. Step, unless nothing is left.
        roots = np.sqrt(jacobian.diagonal + jacobian.inverse_z) * math.sqrt(newton.scale)
        binding = (self.t > 0) | (midpoints(slack) > 0)
        violations = [*(mismatch / roots)[~pinned], *(slack / self.bound / self.bound)[binding]]
        size = max((abs(x).mid() for x in violations), default=arb(0))
        if not (size.is_finite() and size > 0):
            return -math.inf if size == 0 else math.inf
        if self.arb_step is None:
            self._step_in_floats(mismatch, g, slack, size, np.flatnonzero(stiff), pieces, unused)
        else:
            self._step_in_arb(z, g, pieces, pinned)
        if pieces:
            self.beta = to_arb(pieces.clip(self.beta, full_step=False))
        self.beta[work.unused(work.groups.spread(1.0 * (self.t > 0)))] = arb(0)
        return float(size.log()) / math.log(2)

    def _step_in_arb(self, z: Array, g: Array, pieces: Pieces | None, pinned: Array) -> None:
        """Such a step may go far along a near tie, so it stops at the first kink or bound that it meets."""
        assert self.arb_step is not None
        while True:
            beta, t = self.arb_step(self.beta, self.t, z, g, self.bound, pinned)
            ends = beta if pieces is None else to_arb(pieces.clip(beta, full_step=False))
            crossing = np.flatnonzero((ends != beta) & ~pinned)
            stuck = crossing[ends[crossing] == self.beta[crossing]]
            if len(stuck) == 0:
                break
            pinned[stuck] = True
            for k in stuck[z[stuck] > 0]:
                g[k] = (self.beta[k] / z[k]).mid()
        if len(crossing):
            lengths = midpoints((ends - self.beta)[crossing] / (beta - self.beta)[crossing])
            length, first = lengths.min(), crossing[np.argmin(lengths)]
            beta = midpoints(self.beta + (beta - self.beta) * length)
            t = midpoints(self.t + (t - self.t) * length)
            beta[first] = ends[first]
        self.beta, self.t = np.where(pinned, self.beta, beta), t

    def _step_in_floats(
        self,
        mismatch: Array,
        g: Array,
        slack: Array,
        size: arb,
        stiff: Array,
        pieces: Pieces | None,
        unused: Array,
    ) -> None:
        """What is left is divided by its size, so that nothing underflows."""
        newton, jacobian = self.newton, self.newton.jacobian
        assert jacobian is not None

        def scaled(values: Array, limit: Array | float) -> Array:
            return np.clip((values / size).astype(float), -limit, limit)

        rough_g, pins = g.astype(float), None
        rhs = scaled(
            mismatch, _FAR * np.sqrt(jacobian.diagonal + jacobian.inverse_z) * math.sqrt(newton.scale)
        )
        if pieces and isinstance(jacobian, WithPinnedColumns):
            low = _room(np.where(unused, -np.inf, pieces.low), self.beta, size)
            high = _room(np.where(unused, np.inf, pieces.high), self.beta, size)
            in_beta, in_g = jacobian.solve_in_box(rhs, low, high)
            pins = np.where(in_beta <= low, pieces.low, np.where(in_beta >= high, pieces.high, np.nan))
            pins[unused & (rough_g == 0)], in_g[~jacobian.moving] = 0.0, 0.0
        else:
            in_beta, in_g = jacobian.solve(rhs)
        in_g[stiff] = (jacobian.inverse_z * in_beta)[stiff]
        step = Step(in_beta, newton.t * 0, newton.z * 0, in_g, 0.0, 0.0)
        if len(self.t):
            pull = scaled(slack, _FAR * self.bound.astype(float) ** 2) + self.work.groups.sums(rough_g * in_g)
            room = scaled(self.t, _FAR * (newton.t + newton.t.max() + 1))
            step = newton.joint_step(self.lam, step, rough_g, pull, 1.0, room)
            self.t = np.where(step.t <= -room, arb(0), midpoints(self.t + step.t * size))
        self.beta = midpoints(self.beta + step.beta * size)
        if pins is not None:
            self.beta = np.where(np.isnan(pins), self.beta, to_arb(pins))

    def result(self, converged: bool) -> PreciseFit:
        coordinates, (intercept, found, eta) = self.coordinates, self._in_users_terms()
        values, t = to_arb(np.zeros(len(coordinates.sources))), to_arb(np.zeros(len(coordinates.ids)))
        values[self.used], t[self.work.chosen] = found, self.t
        every_t = to_arb(np.zeros(len(self.data.penalty.groups)))
        every_t[coordinates.ids] = t
        return PreciseFit(
            coordinates.point(intercept, values, t), every_t, self.data.loss.witness(eta).mid[0], converged
        )


def _room(ends: Array, beta: Array, size: arb) -> Array:
    """The distance from beta to these ends, in lengths of the current step."""
    near, room = np.isfinite(ends), ends.copy()
    room[near] = ((ends[near] - beta[near]) / size).astype(float)
    return room
