"""What a small gap says of the residual r* and the linear predictor eta* at an optimum.

It needs only that the loss is convex, and its residual on balls. The sizes of the steps are guesses: a poor
one widens a ball, or leaves it undecided.
"""

from __future__ import annotations

import numpy as np
from flint import arb, ctx
from numpy import ndarray as Array

from sglmg_cvx.model.elementary import minimum, sqrt
from sglmg_cvx.model.losses.contract import Loss
from sglmg_cvx.proof.balls.arb_balls import ArbBalls
from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.balls.scalars import midpoints, to_arb
from sglmg_cvx.proof.elimination import first_rows
from sglmg_cvx.proof.linear_system import guess_whitening, in_float_balls, solution_bounds

_PROBE_OVER_DOUBT = 2**20  # a probe changes the residual by up to this many times the radius of r*
_CELLS_PER_PROBE = 50_000
_radii = np.frompyfunc(arb.rad, 1, 1)


class OptimalFit:
    """From the eta of a point whose excess is at most `gap`. `eta` is undecided if the rows are coupled."""

    def __init__(self, loss: Loss, eta: Array, gap: arb, curvature: Array) -> None:
        self.loss, self.start, self.curvature = loss, ArbBalls(eta[None]), curvature
        v = self.weighted(ArbBalls(np.ones((1, len(eta))))).to_arb()

        # 1. For a move d, -sum(v r* d) <= gap + L(eta + d) - L(eta) <= gap - sum(v r(eta + d) d).
        #    Moving one row by h each way puts its r* within gap / (v h) of a residual on the box eta +- h.
        stiffness = to_arb(curvature if loss.separable else np.maximum(curvature, loss.v))
        rounding = np.abs(eta[None]) * arb(2) ** (8 - ctx.prec)
        h = midpoints(minimum(sqrt(gap / stiffness), 1.0) + rounding)
        self.residual = loss.residual(self.start.widened(ArbBalls(h))).widened(ArbBalls(gap / (v * h)))

        # 2. A row's own residual falls as its eta rises, so eta* lies between two that bracket r*.
        self.eta = to_arb(np.full(len(eta), np.nan))
        if loss.separable:
            step = ArbBalls(midpoints(4 * _radii(self.residual.to_arb()) * v / stiffness))
            left, right = (loss.residual(self.start + move) - self.residual for move in (-step, step))
            brackets = left.is_positive() & (-right).is_positive()
            self.eta = self.start.widened(step).only_where(brackets).to_arb()[0]

    def weighted(self, rows: ArbBalls) -> ArbBalls:
        """The rows times v."""
        return self.loss.weighted(rows) * self.loss.total_weight(rows).reciprocal()

    def without_constants(self, columns: Array) -> FloatBalls:
        """The columns, less a constant on each set of rows where the loss ignores one."""
        balls, parts = FloatBalls(columns, 0 * columns), self.loss.invariant_parts
        return balls if parts is None else balls - columns[first_rows(parts)]

    def solve(self, matrix: FloatBalls, eta: Array) -> Array | None:
        """Balls that hold x if M x = eta* - eta for an M in `matrix`, up to what the loss ignores."""
        if self.loss.separable:
            return solution_bounds(matrix, self.eta - eta)
        n, width = matrix.shape
        if width == 0:
            return to_arb(np.zeros(0))

        # 1. With x = T y, probe along the columns of M T, which are about orthonormal.
        whitening = guess_whitening(matrix.mid * np.sqrt(self.curvature)[:, None])
        if whitening is None:
            return None
        whitened = matrix @ whitening
        batches = np.array_split(whitened.mid.T, min(width, 1 + n * width // _CELLS_PER_PROBE))
        mid, rad, limits = map(np.concatenate, zip(*map(self._probe, batches), strict=True))
        slopes = FloatBalls(mid, rad)

        # 2. A M T y = A (eta* - start) + A (start - eta).
        shift = self.start.to_arb()[0] - eta
        unit = max(distance.abs_upper() for distance in shift) + arb(2) ** (-4 * ctx.prec)
        limits = limits * arb(0, 1) + (slopes * in_float_balls(shift / unit)).total().to_arb() * unit
        y = solution_bounds(slopes @ whitened, limits)
        return None if y is None else (ArbBalls(y[None]) @ whitening.T).to_arb()[0]

    def _probe(self, directions: Array) -> tuple[Array, Array, Array]:
        """The midpoints and radii of A, and limits with |A (eta* - start)| <= limits.

        The gradient is monotone: a = v (r* - r(start + h d)) / h has a'(eta* - start) <= h a'd. With -h
        for h, a'(eta* - start) >= -h a'd. So some a between the two is within both limits.
        """
        doubt = self.weighted(ArbBalls(_radii(self.residual.to_arb()))) @ np.abs(directions.T)
        h = ArbBalls(midpoints(minimum(doubt.to_arb() * _PROBE_OVER_DOUBT, sqrt(doubt.to_arb())).T))
        moves, scale = h * directions, self.weighted(h.reciprocal())
        ahead = in_float_balls(((self.residual - self.loss.residual(self.start + moves)) * scale).to_arb())
        behind = in_float_balls(((self.loss.residual(self.start - moves) - self.residual) * scale).to_arb())
        between = ((ahead + behind) * 0.5).widened((ahead - behind) * 0.5)
        limits = (between * directions).total().to_arb() * h.to_arb()[:, 0]
        return between.mid, np.asarray(between.rad), limits
