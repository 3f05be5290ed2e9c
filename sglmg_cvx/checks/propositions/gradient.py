"""The gradient at an answer, computed so that shifted columns and outliers neither hide a fault nor make one.

Every vector over the columns has one more entry at its end, for the intercept.
"""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array
from scipy import linalg

from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.balls.float_balls import FloatBalls

ROUNDING = 8 * np.finfo(float).eps  # of each term of the linear predictor, in a right float64 answer
_DEPENDENT = 1e-14  # a column of length 1 that lies this near the span of the others adds no direction
_EXACT_FIT = 1e-12  # residuals below this share of the linear predictor count as none


class Gradient:
    """`values` is g = -grad(loss + ridge term). It is NaN outside the loss's domain."""

    def __init__(self, data: Data, coef: Array, intercept: float) -> None:
        self.data, self.beta, self.ridge = data, np.append(coef, intercept), np.append(data.ridge, 0.0)
        self.X = np.column_stack([data.X, np.ones(len(data.X))])
        # The products of the balls are accurate however much their terms cancel.
        self.eta = (FloatBalls(self.beta[None]) @ self.X.T).mid[0] + data.offset
        self.residual = data.family.residual(self.eta, data.statistic)
        if data.family.needs_negative_eta and (self.eta >= 0).any():
            self.residual = self.residual * np.nan
        self.curvature = data.v * data.family.curvature(self.residual, data.statistic)
        self.values = (FloatBalls((data.v * self.residual)[None]) @ self.X).mid[0] - self.ridge * self.beta

    def rounding(self) -> float:
        """How far rounding the answer to float64 can move eta, in the norm of the loss's Hessian."""
        terms = np.abs(self.X) @ np.abs(self.beta) + np.abs(self.data.offset)
        return float(ROUNDING * np.sqrt(self.curvature @ terms**2))

    def column_lengths(self) -> Array:
        """In that same norm, so that a move of eta changes g by at most its length times these."""
        return np.sqrt(self.curvature @ self.X**2)

    def after_newton_step(self, g: Array, columns: Array, error: Array, limit: float = np.inf) -> Array:
        """g after the step in these columns that removes their `error`, cut to `limit` in each direction.

        The directions are orthogonal, and the first is the one that the columns share most.
        """
        if len(columns) == 0 or not self.curvature.any():
            return g
        block = self.X[:, columns]
        lengths = np.maximum(np.linalg.norm(block, axis=0), 1e-300)
        basis, singular, rotation = np.linalg.svd(block / lengths, full_matrices=False)
        kept = singular > _DEPENDENT * max(singular[0], 1)
        basis, pull = basis[:, kept], (rotation[kept] @ (error / lengths)) / singular[kept]
        change = basis.T * self.curvature
        hessian = change @ basis
        root = np.linalg.cholesky(hessian + np.diag(1e-13 * hessian.diagonal() + 1e-300))
        step = np.clip(linalg.solve_triangular(root, pull, lower=True), -limit, limit)
        return np.asarray(g - (linalg.solve_triangular(root.T, step) @ change) @ self.X)

    def imbalance(self, g: Array, columns: Array) -> Array:
        """For columns on which g should be 0: the share by which the residuals must change to make it so.

        Each column is also taken less its fit on those before it, or a shift would hide its error. Sizes are
        added and not squared, so an outlier counts only as far as its own residual does.
        """
        sizes = self.data.v * np.abs(self.residual)
        move, eta = sizes.sum(), self.curvature @ np.abs(self.eta)
        move = (move if move > _EXACT_FIT * eta else 1e-6 * eta) / max(self.curvature.sum(), 1e-300)
        sizes = sizes + self.curvature * move  # a row that is fitted exactly still has the typical slack
        ridge = np.diag(np.sqrt(self.ridge[columns] * move))
        block = np.vstack([self.X[:, columns] * np.sqrt(sizes)[:, None], ridge[ridge.any(axis=1)]])
        rows = np.sqrt(np.append(sizes, np.full(len(block) - len(sizes), sizes.sum())))
        shares = relative(np.abs(g[columns]), rows @ np.abs(block))

        lengths = np.maximum(np.linalg.norm(block, axis=0), 1e-300)
        if len(columns) > 1 and np.isfinite(lengths).all():
            favoured = 1 + (np.arange(len(columns)) == 0)  # the intercept, if there is one, stays first
            triangle, order = linalg.qr(block / lengths * favoured, mode="r", pivoting=True)
            kept = np.sort(order[: np.count_nonzero(np.abs(triangle.diagonal()) > _DEPENDENT)])
            basis, triangle = np.linalg.qr(block[:, kept] / lengths[kept])
            pull = linalg.solve_triangular(triangle.T, g[columns[kept]] / lengths[kept], lower=True)
            shares[kept] = np.maximum(shares[kept], relative(np.abs(pull), rows @ np.abs(basis)))
        return shares


def relative(distance: Array, unit: Array) -> Array:
    """0 over 0 is 0, and what is not a number is infinitely wrong."""
    ratio = np.where(distance == 0, 0.0, distance / unit)
    return np.where(np.isnan(ratio), np.inf, ratio)
