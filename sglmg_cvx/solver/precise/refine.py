"""Newton beyond float64: residuals in `arb`, solved with the float64 Jacobian, about 13 digits a step."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.scalars import midpoints, precision, to_arb
from sglmg_cvx.proof.bounds import Evaluator
from sglmg_cvx.solver.newton.coordinates import Coordinates, Iterate
from sglmg_cvx.solver.newton.step import Newton, Step
from sglmg_cvx.solver.precise.arb_step import MOST_COLUMNS, ArbStep

GUARD_BITS = 64
_BITS_AHEAD = 512
_NEARLY_TIGHT = 0.99
_MOST_STALLS = 4
_DIVERGED = 1000
_MOST_ARB_STALLS = 40  # such steps may first have to move t a long way


@dataclass(frozen=True, eq=False)
class PreciseFit:
    """Exact `arb` numbers in the user's coordinates. None of it is proved."""

    intercept: arb
    values: Array  # the coefficients of `coordinates.sources`
    t: Array  # for `coordinates.ids`
    residual: Array
    converged: bool


def refine_precisely(
    coordinates: Coordinates, lam: float, start: Iterate, scale: float, bits: int, *, thorough: bool = False
) -> PreciseFit:
    """From a float64 optimum, until a step is below 2^-bits of the data's size.

    If `thorough`, a stall is followed by steps whose linear algebra is in `arb` too.
    """
    data = coordinates.data
    r = data.family.residual(start.beta @ coordinates.columns + data.offset, data.statistic)
    g = coordinates.columns @ (data.v * r) - coordinates.ridge * start.beta
    tight = coordinates.groups.norms(g) > _NEARLY_TIGHT * lam * coordinates.weights
    newton = Newton(coordinates, np.flatnonzero(tight | (start.t > 0)), start, scale)
    newton.advance(lam, refactor=True)
    with precision(bits + GUARD_BITS):
        fit = _PreciseState(newton, lam).run(bits, _MOST_STALLS)
        if fit.converged or not thorough or len(newton.beta) > MOST_COLUMNS:
            return fit
        weights = data.v * data.family.curvature(data.family.interior(r, data.statistic), data.statistic)
        with suppress(np.linalg.LinAlgError):
            second = _PreciseState(newton, lam, ArbStep(newton.work, weights)).run(bits, _MOST_ARB_STALLS)
            fit = second if second.converged else fit
        return fit


class _PreciseState:
    def __init__(self, newton: Newton, lam: float, arb_step: ArbStep | None = None) -> None:
        self.arb_step = arb_step
        self.newton, self.work, self.coordinates = newton, newton.work, newton.coordinates
        self.evaluator = Evaluator(self.coordinates.data, ArbBalls)
        self.y = self.evaluator.y  # now, at the full precision
        self.rest = self.work.index[self.coordinates.n_flat :] - self.coordinates.n_flat
        self.sources = np.concatenate(
            [np.arange(len(self.coordinates.flat)), len(self.coordinates.flat) + self.rest]
        )
        self.X = ArbBalls(self.coordinates.data.X[:, self.coordinates.sources[self.sources]])
        self.X_transposed = self.X.transposed()
        self.beta, self.t = to_arb(newton.iterate().beta[self.work.index]), to_arb(newton.t)
        self.bound = to_arb(self.work.weights) * arb(lam)
        self.by_column = self.work.groups.incidence.T.tocsr()

    def run(self, bits: int, most_stalls: int) -> PreciseFit:
        best, stalls, full = math.inf, 0, bits + GUARD_BITS
        while stalls < most_stalls:
            working = int(min(full, _BITS_AHEAD - min(best, 0)))  # early steps need few of the digits
            with precision(working):
                exponent = self.advance()
            if exponent > _DIVERGED or (exponent < -bits and working == full):
                return self.result(converged=exponent < 0)
            stalls, best = (0 if exponent < best - 1 else stalls + 1), max(min(best, exponent), -full)
        return self.result(converged=False)

    def _residual(self) -> tuple[arb, Array, Array]:
        intercept, values = self.coordinates.to_user(self.beta, self.rest)
        intercept, values = arb(intercept).mid(), midpoints(to_arb(values))
        eta = (ArbBalls(values[None]) @ self.X_transposed).mid[0] + intercept + self.coordinates.data.offset
        return (
            intercept,
            values,
            midpoints(self.coordinates.data.family.residual(midpoints(eta), self.y)),
        )

    def advance(self) -> float:
        """One step. Returns the binary exponent of its length relative to the data."""
        newton, work, evaluator = self.newton, self.work, self.evaluator
        weighted = evaluator.weighted(ArbBalls(self._residual()[2][None])) * ArbBalls.around(
            1 / evaluator.total_weight
        )
        g = self.coordinates.gradient_from_user(weighted.mid.sum(), (weighted @ self.X).mid[0], self.rest)
        g = midpoints(g - self.beta * work.ridge)
        z = ArbBalls(self.t[None]).sums(self.by_column).mid[0]
        mismatch = (z * g - self.beta) * newton.jacobian.inverse_z
        mismatch[: work.n_free] = g[: work.n_free]
        stiff = np.flatnonzero((newton.z * newton.jacobian.diagonal > 1) & (z > 0) & (self.arb_step is None))
        g[stiff] = midpoints(self.beta[stiff] / z[stiff])  # there, it is the better g
        slack = (ArbBalls((g * g)[None]).sums(work.groups.incidence).mid[0] - self.bound * self.bound) / 2
        positive = np.array([value > 0 for value in self.t], dtype=bool)

        # Scale what is left to about the size it had in float64, so that nothing underflows.
        roots = np.sqrt((newton.jacobian.diagonal + newton.jacobian.inverse_z) * newton.scale)
        violations = [
            s / (b * b) for s, b, on in zip(slack, self.bound, positive, strict=True) if on or s.mid() > 0
        ]
        size = max((abs(x).mid() for x in [*(mismatch / roots), *violations]), default=arb(0))
        if not (size.is_finite() and size > 0):
            return -math.inf if size == 0 else math.inf
        if self.arb_step is None:
            self._step_in_floats(mismatch, g, slack, size, stiff)
        else:
            self.beta, self.t = self.arb_step(self.beta, self.t, z, g, self.bound)
        unused = ~work.groups.covered(np.array([value > 0 for value in self.t], dtype=bool))
        unused[: work.n_free] = False
        self.beta[unused] = arb(0)
        return float(size.log()) / math.log(2)

    def _step_in_floats(self, mismatch: Array, g: Array, slack: Array, size: arb, stiff: Array) -> None:
        newton, work = self.newton, self.work
        mismatch, rough_g = (mismatch / size).astype(float), g.astype(float)
        in_beta, in_g = newton.jacobian.solve(mismatch)
        in_g[stiff] = (newton.jacobian.inverse_z * in_beta)[stiff]
        step = Step(in_beta, newton.t * 0, newton.z * 0, in_g, 0.0)
        if len(self.t):
            far = 1e30  # a multiplier or a slack that no step of this size can reach
            pull = np.maximum((slack / size).astype(float), -far * self.bound.astype(float) ** 2)
            room = np.minimum((self.t / size).astype(float), far * (newton.t + newton.t.max()) + far)
            step = newton.joint_step(step, rough_g, pull + work.groups.sums(rough_g * in_g), 1.0, room)
            self.t = np.where(step.t <= -room, arb(0), midpoints(self.t + step.t * size))
        self.beta = midpoints(self.beta + step.beta * size)

    def result(self, converged: bool) -> PreciseFit:
        intercept, found, residual = self._residual()
        values, t = (
            to_arb(np.zeros(len(self.coordinates.sources))),
            to_arb(np.zeros(len(self.coordinates.ids))),
        )
        values[self.sources], t[self.work.chosen] = found, self.t
        return PreciseFit(intercept, values, t, residual, converged)
