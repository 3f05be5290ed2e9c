"""Propose a minimiser of `||y - A c||^2 + sum_j (l1 ||c_j|| + l2 ||s_j * c_j||)`. Nothing here is proved.

Coefficients are tables with one row per feature, padded with zeros, and A has the shape
(rows, features, functions). Clarabel solves the CVXPY model on a working set of features. A proximal
step then finds which components are exactly zero or exactly straight, and Newton refines the rest.
"""

from __future__ import annotations

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy.linalg import cho_factor, cho_solve, qr

from sglmg_cvx.learn.clarabel import found_point

MAX_ROUNDS = 60
MAX_REFINEMENTS = 40


@dataclass(frozen=True, eq=False)
class TwoNormProblem:
    A: np.ndarray
    y: np.ndarray
    bends: np.ndarray
    """s, the square root of each basis function's roughness."""
    l1: float
    l2: float

    def minimizer(self) -> np.ndarray:
        coef = np.zeros_like(self.bends)
        working = np.zeros(len(coef), dtype=bool)
        for _ in range(MAX_ROUNDS):
            excess = np.linalg.norm(self.split(self.pull(coef))[1], axis=1) / self.l1 - 1
            violators = np.flatnonzero(~working & (excess > 1e-13))
            if not violators.size:
                break
            working[:] = coef.any(axis=1)
            working[violators[np.argsort(-excess[violators])[: max(10, working.sum())]]] = True
            part = TwoNormProblem(self.A[:, working], self.y, self.bends[working], self.l1, self.l2)
            coef[working] = part._refined(part._conic(coef[working]))
        return coef

    def pull(self, coef: np.ndarray) -> np.ndarray:
        """Minus the gradient of the loss."""
        return 2 * np.tensordot(self.y - np.tensordot(self.A, coef), self.A, axes=1)

    def split(self, pull: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """v and the shortest rest in `pull = s * v + rest` with `||v_j|| <= l2`, row by row.

        A zero component is optimal exactly when its rest is no longer than l1.
        """
        if self.l2 == 0:
            return np.zeros_like(pull), pull
        squares = np.where(self.bends > 0, self.bends**2, 1.0)
        multiplier = np.zeros((len(pull), 1))
        # Newton on 1 / ||v||, which is concave in the multiplier, climbs to the root from below.
        for _ in range(100):
            v = self.bends * pull / (squares + multiplier)
            length = np.linalg.norm(v, axis=1)
            long = length > self.l2 * (1 + 1e-14)
            if not long.any():
                break
            slope = np.sum((v**2 / (squares + multiplier))[long], axis=1) / length[long] ** 2
            multiplier[long, 0] += (length[long] / self.l2 - 1) / slope
        return v, np.where(self.bends > 0, pull * multiplier / (squares + multiplier), pull)

    def _objective(self, coef: np.ndarray) -> float:
        sizes, curvatures = np.linalg.norm([coef, self.bends * coef], axis=2).sum(axis=1)
        return np.sum((self.y - np.tensordot(self.A, coef)) ** 2) + self.l1 * sizes + self.l2 * curvatures

    def _conic(self, fallback: np.ndarray) -> np.ndarray:
        # Clarabel sees a response of length 1 and variables that all cost about the same.
        unit = np.linalg.norm(self.y)
        scaled = cp.Variable(self.bends.shape)
        coef = cp.multiply(self.l1 / (self.l1 + self.l2 * self.bends), scaled)
        table = np.column_stack([self.A.reshape(len(self.y), -1), self.y / unit])
        table = qr(table, mode="r")[0][: table.shape[1]]  # the same sum of squares, in fewer rows
        errors = table[:, -1] - table[:, :-1] @ cp.vec(coef, order="C")
        sizes = cp.norm(coef, axis=1)
        curvatures = cp.norm(cp.multiply(self.l2 / self.l1 * self.bends, coef), axis=1)
        objective = cp.sum_squares(errors) + self.l1 / unit * cp.sum(sizes + curvatures)
        return unit * coef.value if found_point(cp.Problem(cp.Minimize(objective))) else fallback

    def _refined(self, coef: np.ndarray) -> np.ndarray:
        # Each feature's block is orthonormal, so the gradient's Lipschitz constant is at most this.
        lipschitz = 2 * len(coef)
        for _ in range(MAX_REFINEMENTS):
            rest = self.split(lipschitz * coef + self.pull(coef))[1]
            length = np.linalg.norm(rest, axis=1, keepdims=True)
            previous, coef = coef, rest * (1 - self.l1 / np.maximum(length, self.l1)) / lipschitz
            if not coef.any():
                break
            coef = self._newton_step(coef)
            if np.abs(coef - previous).max() <= 1e-13 * np.abs(coef).max():
                break
        return coef

    def _newton_step(self, coef: np.ndarray) -> np.ndarray:
        """One damped step in the nonzero coefficients, where the objective is smooth."""
        moving = coef != 0
        feature = np.nonzero(moving)[0]
        together = feature[:, None] == feature
        columns = self.A[:, moving]
        gradient, hessian = -self.pull(coef)[moving], 2 * columns.T @ columns
        for level, scales in [(self.l1, np.ones_like(coef)), (self.l2, self.bends)]:
            lengths = np.linalg.norm(scales * coef, axis=1)[feature]
            inverse = np.divide(1, lengths, out=np.zeros_like(lengths), where=lengths > 0)
            normal = (scales**2 * coef)[moving] * inverse
            gradient += level * normal
            hessian += level * inverse * (np.diag(scales[moving] ** 2) - together * np.outer(normal, normal))
        # Equal features make the Hessian singular.
        hessian[np.diag_indices_from(hessian)] *= 1 + 1e-11
        step = np.zeros_like(coef)
        try:
            step[moving] = -cho_solve(cho_factor(hessian), gradient)
        except np.linalg.LinAlgError:
            return coef
        ceiling = self._objective(coef) * (1 + 1e-14)
        trials = (coef + step / 2**halvings for halvings in range(30))
        return next((trial for trial in trials if self._objective(trial) <= ceiling), coef)
