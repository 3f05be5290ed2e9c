"""From Clarabel's answer to points that are feasible to rounding and strictly inside the cones.

Clarabel's iterates are inside the cones but miss the equations by about as much as they are inside. These
are Newton steps on `Ax + s = b`, `A'z + c = 0` and `z + mu grad F(s) = 0`, whose solutions form the central
path. A full step meets the two linear equations, and the duality gap is then about mu times F's degree.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.proof.balls.float_balls import FloatBalls
from sglmg_cvx.proof.cones import ConeProgram
from sglmg_cvx.proof.sparse_equations import residual
from sglmg_cvx.solver.conic.barrier import Barrier
from sglmg_cvx.solver.conic.newton_system import NewtonSystem

Step = tuple[Array, Array, Array]  # in x, s and z
_SHRINKS = (0.01, 0.05, 0.2, 0.5, 0.8, 0.95)  # of mu in one step, the boldest first
_SHORTEST_BENT_STEP = 0.01
_KEPT_MARGIN = 0.2  # the share of its distance from the boundary that each cone keeps, apart from the shrink


class CentralPath:
    """A problem may have no interior on one side. That side's equations then hold only in the limit."""

    def __init__(self, program: ConeProgram, start: Step, primal: bool = True, dual: bool = True) -> None:
        self.program, self.barrier, self.sides = program, Barrier(program.cones), (primal, dual)
        self.x = start[0]
        self.s = self._pushed_inside(np.where(self.barrier.proper, start[1], 0.0), dual=False)
        self.z = self._pushed_inside(start[2], dual=True)
        self.feasible, self._largest_gap = False, 1e6 * self.gap
        self._order: Array | None = None
        self._equalities = program.A[~self.barrier.proper]

    @property
    def gap(self) -> float:
        return float(self.s @ self.z)

    def _pushed_inside(self, v: Array, dual: bool) -> Array:
        barrier = self.barrier
        sizes = np.bincount(barrier.owner, np.abs(v))[barrier.owner]
        for push in np.geomspace(1e-12, 100, 15):
            outside = np.isin(barrier.owner, barrier.ids[~(barrier.margins(v, dual) > 0)])
            if not outside.any():
                break
            v = v + outside * push * np.where(sizes > 0, sizes, 1.0) * barrier.centre
        return v

    def _linearise(self) -> None:
        self._descent, self._G, signs = self.barrier.derivatives(self.s, self.z)
        B = sparse.vstack([self._G @ self.program.A, self._equalities], format="csr")
        self._system = NewtonSystem(B, np.append(signs, np.zeros(self._equalities.shape[0])), self._order)
        self._order = self._system.order

    def _direction(self, primal_error: Array, dual_error: Array, pull: Array) -> Step:
        """A dx + ds = primal_error, A'dz = dual_error and dz + H ds = pull, with H the scaled Hessian."""
        A, G, proper = self.program.A, self._G, self.barrier.proper
        dx, u = self._system.solve(
            dual_error - A.T @ pull, np.append(G @ primal_error, primal_error[~proper])
        )
        dz = pull + G.T @ u[: G.shape[0]]
        dz[~proper] = u[G.shape[0] :]
        return dx, np.where(proper, primal_error - A @ dx, 0.0), dz

    def _bend(self, ds: Array, dz: Array) -> Step:
        """A second-order correction, which keeps the equations and bends a step along curved boundaries."""
        in_s = self.barrier.against_curvature(self.s, ds, dual=False)
        in_z = self.barrier.against_curvature(self.z, dz, dual=True)
        dx, rest, dz = self._direction(-in_s, 0 * self.x, in_z)
        return dx, rest + in_s, dz

    def advance(self, wanted_gap: float) -> bool:
        """One step, to a gap no smaller than wanted. False if no step can be taken."""
        (A, b, c), barrier = (self.program.A, self.program.b, self.program.c), self.barrier
        self._linearise()
        mu = self.gap / max(barrier.degree, 1)
        errors = (b - A @ self.x - self.s, -c - A.T @ self.z)
        # 1. Two directions: to the path at this mu, and from there to mu = 0.
        now = [error * side for error, side in zip(errors, self.sides, strict=True)]
        centring = self._direction(now[0], now[1], mu * self._descent - self.z * barrier.proper)
        descending = self._direction(errors[0] - now[0], errors[1] - now[1], -mu * self._descent)
        margins = barrier.margins(self.s, dual=False), barrier.margins(self.z, dual=True)

        def fits(ds: Array, dz: Array, shrink: float) -> bool:
            share, after = _KEPT_MARGIN * min(shrink, 1), (self.s + ds, self.z + dz)
            return all((barrier.margins(after[k], dual=k == 1) > share * margins[k]).all() for k in (0, 1))

        def taken(length: float, shrink: float) -> bool:
            dx, ds, dz = (length * a + (1 - shrink) * b for a, b in zip(centring, descending, strict=True))
            if not fits(ds, dz, shrink) and length > _SHORTEST_BENT_STEP:
                more = self._bend(ds, dz)
                dx, ds, dz = dx + more[0], ds + more[1], dz + more[2]
            if fits(ds, dz, shrink):
                self.x, self.s, self.z = self.x + dx, self.s + ds, self.z + dz
                return True
            return False

        # 2. The full step with the smallest mu that stays well inside.
        least = wanted_gap / self.gap if self.gap > 0 else 1.0
        if any(taken(1.0, shrink) for shrink in sorted({min(max(x, least), 1.0) for x in (*_SHRINKS, 1.0)})):
            self.feasible = True
            return True
        # 3. Or else part of a step. If only a small part fits, a larger mu makes room for the next.
        may_grow = not self.feasible and self.gap < self._largest_gap
        return any(
            taken(length, growth)
            for length in 0.7 ** np.arange(1, 40)
            for growth in ((4.0, 1.0) if length < 0.2 and may_grow else (1.0,))
        )

    def corrections(self) -> tuple[Array, Array]:
        """What x and z still lack to meet the equations: digits that their floats have no room for."""
        A, b, c = self.program.A, self.program.b, self.program.c
        primal = -residual(A, b, self.x, FloatBalls(0 * self.x)).mid - self.s
        dual = -residual(A.T.tocsr(), -c, self.z, FloatBalls(0 * self.z)).mid
        dx, _, dz = self._direction(primal * self.sides[0], dual * self.sides[1], 0 * self.z)
        return dx, dz
