"""An interior-point method for many dual problems at once. It gives the value, but no exact zeros.

In s = u^2 the constraints are linear: A s + w = 1. All the problems share one sparse factorisation a step.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.sparse.linalg import splu

from sglmg_cvx.norm.dual_problem import DualProblem

_MOST_STEPS = 60
_STRAGGLERS = 0.002  # stop when only this share of the problems is unsolved; Newton finishes those sooner
_TO_BOUNDARY = 0.995
_REGULARISATION = 1e-10  # lets the factorisation do without pivoting


class _Blocks:
    """Sums and minima over each problem's part of a long vector."""

    def __init__(self, labels: Array) -> None:
        self.starts = np.flatnonzero(np.diff(labels, prepend=-1))
        self.sizes = np.diff(self.starts, append=len(labels))

    def sum(self, values: Array) -> Array:
        return np.add.reduceat(values, self.starts)

    def max(self, values: Array) -> Array:
        return np.maximum.reduceat(values, self.starts)

    def spread(self, per_block: Array) -> Array:
        return per_block.repeat(self.sizes)


def follow_central_path(
    dual: DualProblem, of_column: Array, of_group: Array, tol: float
) -> tuple[Array, Array]:
    """tau and a feasible u: the best pair of each problem, with a relative gap of `tol` if that is reached.

    `of_column` and `of_group` number the problem that each column and group belongs to.
    """
    path = _CentralPath(dual, _Blocks(of_column), _Blocks(of_group))
    best, best_tau, best_u = np.full(len(path.columns.starts), np.inf), path.tau, np.sqrt(path.s)
    for _ in range(_MOST_STEPS):
        # 1. Keep each problem's best point so far.
        u, gap, value = path.duality_gap()
        better = gap / value < best
        best = np.where(better, gap / value, best)
        best_tau = np.where(path.rows.spread(better), path.tau, best_tau)
        best_u = np.where(path.columns.spread(better), u, best_u)
        if np.mean(~(best <= tol)) <= _STRAGGLERS:
            break
        # 2. Take a step in the problems that are not yet solved.
        try:
            path.advance(gap, moving=best > tol)
        except RuntimeError:  # rounding made the system singular; the caller sees the gap
            break
    return best_tau, best_u


class _CentralPath:
    """Mehrotra's predictor and corrector on tau w = mu and s (shift + A' tau) = b sqrt(s) + mu."""

    def __init__(self, dual: DualProblem, columns: _Blocks, rows: _Blocks) -> None:
        self.dual, self.columns, self.rows = dual, columns, rows
        groups, size = dual.groups, len(dual.b)
        heaviest_load = np.zeros(size)
        np.maximum.at(heaviest_load, groups.members, dual.loads(np.ones(size))[groups.owners])
        self.s = 0.5 / heaviest_load
        self.w = 1 - dual.loads(self.s)
        self.tau = np.ones(len(groups))
        self.A = groups.matrix(dual.entries)
        self.system = sparse.block_array(
            [[sparse.eye_array(size), self.A.T], [self.A, sparse.eye_array(len(groups))]], format="csc"
        )
        own_column = np.arange(self.system.shape[0]).repeat(np.diff(self.system.indptr))
        self.diagonal = np.flatnonzero(self.system.indices == own_column)

    def duality_gap(self) -> tuple[Array, Array, Array]:
        """A feasible u, and the gap and the size of each problem's objective."""
        dual, columns = self.dual, self.columns
        u = np.sqrt(self.s / columns.spread(np.maximum(self.rows.max(self.A @ self.s), 1)))
        upper = columns.sum(dual.b**2 / dual.cover(self.tau)) + self.rows.sum(self.tau)
        return u, upper - columns.sum(u * (2 * dual.b - dual.shift * u)), upper

    def advance(self, gap: Array, moving: Array) -> None:
        dual, columns, rows, s, tau, w = self.dual, self.columns, self.rows, self.s, self.tau, self.w
        cover, u = dual.cover(tau), np.sqrt(s)
        slope = np.maximum(cover - dual.b / (2 * u), cover / 2)
        compliance = w / tau + _REGULARISATION * dual.loads(s / slope)
        self.system.data[self.diagonal] = np.concatenate([slope / s, -compliance])
        factors = splu(
            self.system, "MMD_AT_PLUS_A", 0.0, relax=1, panel_size=1, options={"SymmetricMode": True}
        )
        infeasible = 1 - w - self.A @ s

        def direction(column_target: Array | float, row_target: Array | float) -> tuple[Array, ...]:
            change = (row_target - tau * w) / tau
            stationarity = (dual.b * u + column_target) / s - cover
            ds, dtau = np.split(factors.solve(np.concatenate([stationarity, infeasible - change])), [len(s)])
            dw = change - w / tau * dtau
            fall = np.maximum(columns.max(-ds / s), rows.max(np.maximum(-dtau / tau, -dw / w)))
            return ds, dtau, dw, _TO_BOUNDARY / np.maximum(fall, _TO_BOUNDARY)

        # The predictor aims at mu = 0. How far it gets sets the mu that the corrector aims at.
        ds, dtau, dw, length = direction(0.0, 0.0)
        mu = np.maximum(gap, rows.sum(tau * w)) / (rows.sizes + columns.sizes)
        mu *= np.clip((1 - length) ** 2, 1e-3, 0.5)
        second_order = rows.spread(length) * dtau * dw
        ds, dtau, dw, length = direction(columns.spread(mu), rows.spread(mu) - second_order)
        length *= moving
        self.s = s + columns.spread(length) * ds
        self.tau, self.w = tau + rows.spread(length) * dtau, w + rows.spread(length) * dw
