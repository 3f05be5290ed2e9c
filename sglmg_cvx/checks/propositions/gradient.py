"""The gradient at an answer, computed so that shifts and outliers neither hide a fault nor make one.

Every vector over the columns has one more entry at its end, for the intercept.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy import ndarray as Array
from scipy import linalg, sparse

from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.balls.float_balls import FloatBalls

ROUNDING = 8 * np.finfo(float).eps  # of each term of the linear predictor, in a right float64 answer
_DEPENDENT = 1e-14  # a column of length 1 that lies this near the span of the others adds no direction
_EXACT_FIT = 1e-12  # residuals below this share of the linear predictor count as none
_LEAST_WEIGHT = 1e-10  # of the mean, for a row so far out that its loss and its curvature have vanished


def size_of_terms(data: Data, curvature: Array, intercept: float, coef: Array) -> float:
    """The lengths of the linear predictor's terms, added up. `curvature` weighs the rows."""
    used = np.flatnonzero(coef)
    of_columns = np.sqrt(data.design.squares(curvature)[used]) @ np.abs(coef[used])
    return float(of_columns + abs(intercept) * np.sqrt(curvature.sum()) + np.sqrt(curvature @ data.offset**2))


def without_invariants(data: Data, columns: Array, weights: Array) -> Array:
    """The columns, less the constants that the loss ignores, as Cox's does on each stratum."""
    parts = data.loss.invariant_parts
    if parts is None:
        return columns
    shares = weights / np.maximum(np.bincount(parts, weights), 1e-300)[parts]
    return np.asarray(columns - (sparse.csr_array((shares, (parts, np.arange(len(parts))))) @ columns)[parts])


class Gradient:
    """`values` is g = -grad(loss + ridge term). It is NaN outside the loss's domain."""

    def __init__(self, data: Data, intercept: float, coef: Array) -> None:
        self.data, loss = data, data.loss
        self.beta, self.ridge = np.append(coef, intercept), np.append(data.penalty.ridge, 0.0)
        # The products of the balls are accurate however much their terms cancel.
        used = np.flatnonzero(coef)
        self.eta = data.eta(np.array([intercept]), FloatBalls(coef[None, used]), used).mid[0]
        self.residual = loss.residual(self.eta)
        if loss.needs_negative_eta and (self.eta >= 0).any():
            self.residual = self.residual * np.nan
        self.hessian = loss.hessian(self.eta, self.residual)
        self.values = self._pull(data.v * self.residual) - self.ridge * self.beta

    def _pull(self, rows: Array) -> Array:
        """X' rows. Where the loss ignores a constant they add up to 0, but for rounding, which goes."""
        design, parts, balls = self.data.design, self.data.loss.invariant_parts, FloatBalls(rows[None])
        pull = np.append(design.transposed_times(balls).mid[0], balls.total().mid)
        if parts is not None:
            left = (balls @ sparse.csc_array((np.ones(len(parts)), (np.arange(len(parts)), parts)))).mid[0]
            pull[:-1] -= design.transposed_times((left / np.bincount(parts))[parts])
        return pull

    def _columns(self, index: Array) -> Array:
        block, real = np.ones((len(self.eta), len(index))), index < len(self.beta) - 1
        block[:, real] = self.data.design.columns(index[real])
        return block

    @cached_property
    def rounding(self) -> float:
        """How far rounding the answer to float64 can move eta, in the norm of the loss's Hessian."""
        return ROUNDING * size_of_terms(self.data, self.hessian.diagonal, self.beta[-1], self.beta[:-1])

    @cached_property
    def lengths(self) -> Array:
        """Of the columns, in that norm. A move of eta changes g by at most its length times these."""
        curvature = self.hessian.diagonal
        return np.sqrt(np.append(self.data.design.squares(curvature), curvature.sum()))

    @cached_property
    def noise(self) -> Array:
        """What the rounding of eta and of the residuals leaves in g, apart from the columns' means."""
        curvature = self.hessian.diagonal + 1e-300
        means = np.append(self.data.design.transposed_times(curvature), curvature.sum()) / np.sqrt(
            curvature.sum()
        )
        spread = np.sqrt(np.abs(self.lengths**2 - means**2))
        return ROUNDING * np.sqrt(curvature @ self.eta**2) * spread

    def after_newton_step(self, g: Array, columns: Array, error: Array, limit: float = np.inf) -> Array:
        """g after the step in these columns that removes their `error`, cut to `limit` in each direction.

        The directions are orthogonal, and the first is the one that the columns share most.
        """
        if len(columns) == 0 or not self.hessian.diagonal.any():
            return g
        block = without_invariants(self.data, self._columns(columns), self.data.v)
        lengths = np.maximum(np.linalg.norm(block, axis=0), 1e-300)
        basis, singular, rotation = np.linalg.svd(block / lengths, full_matrices=False)
        kept = singular > _DEPENDENT * max(singular[0], 1)
        basis, pull = basis[:, kept].T, (rotation[kept] @ (error / lengths)) / singular[kept]
        change = self.hessian.times(basis)
        floor = 1e-13 * (basis**2 @ self.hessian.diagonal) + 1e-300
        try:
            root = np.linalg.cholesky(change @ basis.T + np.diag(floor))
        except np.linalg.LinAlgError:  # rounding has spoiled the Hessian
            return g
        step = np.clip(linalg.solve_triangular(root, pull, lower=True), -limit, limit)
        return g - self._pull(linalg.solve_triangular(root.T, step) @ change)

    def imbalance(self, g: Array, columns: Array, first: Array) -> Array:
        """For columns on which g should be 0: the share by which the residuals must change to make it so.

        Each column is also taken less its fit on those before it, or a shift would hide its error; the mask
        `first` marks the intercepts. Sizes are added and not squared, so an outlier counts only as far as its
        own residual does.
        """
        sizes, curvature = self.data.v * np.abs(self.residual), self.hessian.diagonal
        move, eta = sizes.sum(), curvature @ np.abs(self.eta)
        move = (move if move > _EXACT_FIT * eta else 1e-6 * eta) / max(curvature.sum(), 1e-300)
        sizes = sizes + curvature * move  # a row that is fitted exactly still has the typical slack
        sizes += _LEAST_WEIGHT * sizes.sum() * self.data.v
        block = without_invariants(self.data, self._columns(columns), sizes) * np.sqrt(sizes)[:, None]
        ridge = np.diag(np.sqrt(self.ridge[columns] * move))
        block = np.vstack([block, ridge[ridge.any(axis=1)]])
        rows = np.sqrt(np.append(sizes, np.full(len(block) - len(sizes), sizes.sum())))
        shares = relative((np.abs(g[columns]) - self.noise[columns]).clip(min=0), rows @ np.abs(block))

        lengths = np.maximum(np.linalg.norm(block, axis=0), 1e-300)
        if len(columns) > 1 and np.isfinite(lengths).all():
            triangle, order = linalg.qr(block / lengths * (1 + first), mode="r", pivoting=True)
            kept = np.sort(order[: np.count_nonzero(np.abs(triangle.diagonal()) > _DEPENDENT)])
            basis, triangle = np.linalg.qr(block[:, kept] / lengths[kept])
            inverse = linalg.solve_triangular(triangle.T, np.diag(1 / lengths[kept]), lower=True)
            pull = np.abs(inverse @ g[columns[kept]]) - np.abs(inverse) @ self.noise[columns[kept]]
            shares[kept] = np.maximum(shares[kept], relative(pull.clip(min=0), rows @ np.abs(basis)))
        return shares


def relative(distance: Array, unit: Array) -> Array:
    """0 over 0 is 0, and what is not a number is infinitely wrong."""
    ratio = np.where(distance == 0, 0.0, distance / unit)
    return np.where(np.isnan(ratio), np.inf, ratio)
