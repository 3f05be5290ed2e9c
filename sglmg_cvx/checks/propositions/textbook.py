"""The adaptive lasso, the group lasso and ridge regression, solved from their own statements.

    loss + sum_k w_k |beta_k|        loss + sum_C w_C ||beta_C||        loss + (alpha / 2) ||beta||^2

This solver stays apart from `solver/` on purpose: a check of Proposition 2 means nothing if both sides share
their code for the penalty. So there are no latent parts here, and it has its own Newton loop.

The first problem is the second with blocks of one column. Those two follow the central path of a
logarithmic barrier, and the third is plain Newton. All start from the null model. Nothing here is proved.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver.newton.cholesky import factor, solve_with
from sglmg_cvx.solver.problem import Problem

_BARRIERS = np.geomspace(1, 1e-20, 15)  # as shares of the null deviance
_MOST_STEPS = 60
_FIRST_BLOCKS = 30


@dataclass(frozen=True, eq=False)
class Fit:
    intercept: float
    coef: Array


def block_norms(coef: Array, blocks: Array, count: int) -> Array:
    """`blocks` holds each column's block, or -1 for a column in none."""
    return np.sqrt(np.bincount(blocks + 1, coef * coef, count + 1)[1:])


class _Loss:
    """The smooth part, in the intercept and some centred columns. The others are zero."""

    def __init__(self, problem: Problem, columns: Array, ridge: Array) -> None:
        data, null = problem.data, problem.null_model
        self.data, self.columns, self.first = data, columns, int(data.intercept)
        X = data.design.columns(columns)
        origin = X[0] * self.first  # taken off first, so that a constant column becomes zero
        rest = data.v @ (X - origin) * self.first
        self.X = np.hstack([np.ones((len(X), self.first)), X - origin - rest])
        self.means = origin + rest
        self.ridge, self.scale = self.padded(ridge[columns], 0.0), null.deviance
        self.start = self.padded(null.coef[columns], null.intercept + self.means @ null.coef[columns])

    def padded(self, per_column: Array, for_intercept: float) -> Array:
        return np.concatenate([np.full(self.first, for_intercept, dtype=per_column.dtype), per_column])

    def fit(self, theta: Array) -> Fit:
        coef = np.zeros(self.data.design.shape[1])
        coef[self.columns] = theta[self.first :]
        return Fit(float(theta[0] - self.means @ theta[1:]) if self.first else 0.0, coef)

    def residual(self, theta: Array) -> Array:
        loss, eta = self.data.loss, self.X @ theta + self.data.offset
        return eta * np.nan if loss.needs_negative_eta and eta.max() >= 0 else loss.residual(eta)

    def gradient(self, theta: Array) -> Array:
        return self.ridge * theta - (self.data.v * self.residual(theta)) @ self.X

    def hessian(self, theta: Array) -> Array:
        return self.data.loss.hessian(self.X @ theta + self.data.offset).gram(self.X.T) + np.diag(self.ridge)


def _newton_step(hessian: Array, gradient: Array) -> Array:
    """No step if rounding has spoiled the Hessian. The solver then stops short, which the comparison sees."""
    try:
        return -solve_with(factor(hessian, 1e-15 * np.abs(hessian.diagonal()) + 1e-300), gradient)
    except np.linalg.LinAlgError:
        return np.zeros(len(gradient))


def _minimise(
    gradient: Callable[[Array], Array], hessian: Callable[[Array], Array], x: Array, enough: float
) -> Array:
    """Damped Newton. The search reads slopes, which stay accurate long after values have stopped changing."""
    for _ in range(_MOST_STEPS):
        slope = gradient(x)
        step = _newton_step(hessian(x), slope)
        lengths = (
            t
            for t in 0.5 ** np.arange(50)
            if (gradient(x + t * step) + gradient(x + t / 2 * step)) @ step <= 0
        )
        moved = x + next(lengths, 0.0) * step
        if -slope @ step <= enough or not np.abs(moved - x).max() > 0:
            return moved
        x = moved
    return x


def fit_ridge(problem: Problem, alphas: Array) -> Fit:
    """With one alpha per column. An infinite one holds its coefficient at zero."""
    loss = _Loss(problem, np.flatnonzero(np.isfinite(alphas)), problem.data.penalty.ridge + alphas)
    return loss.fit(_minimise(loss.gradient, loss.hessian, loss.start, 1e-20 * loss.scale))


class _Barrier:
    """Each w ||b|| becomes the minimum over u of u - mu log(u^2 - w^2 ||b||^2), which is smooth.

    With s = sqrt(mu^2 + w^2 ||b||^2), its gradient is w^2 b / (mu + s).
    """

    def __init__(self, loss: _Loss, blocks: Array, weights: Array) -> None:
        self.loss, self.blocks, self.count = loss, loss.padded(blocks[loss.columns], -1), len(weights)
        self.w = np.append(weights, 0.0)[self.blocks]
        self.together = self.blocks[:, None] == self.blocks
        self.mu = loss.scale

    def _sizes(self, theta: Array) -> Array:
        return self.w * np.append(block_norms(theta, self.blocks, self.count), 0.0)[self.blocks]

    def _pull(self, theta: Array) -> tuple[Array, Array]:
        s = np.hypot(self.mu, self._sizes(theta))
        return self.w**2 * theta / (self.mu + s), s

    def gradient(self, theta: Array) -> Array:
        return self.loss.gradient(theta) + self._pull(theta)[0]

    def hessian(self, theta: Array) -> Array:
        pull, s = self._pull(theta)
        return (
            self.loss.hessian(theta)
            + np.diag(self.w**2 / (self.mu + s))
            - self.together * np.outer(pull / s, pull)
        )

    def follow(self) -> Array:
        theta = _minimise(self.gradient, self.hessian, self.loss.start, 1e-2 * self.mu)
        for mu in self.loss.scale * _BARRIERS[1:]:
            pull, s = self._pull(theta)
            ahead = theta + _newton_step(self.hessian(theta), pull / s * (self.mu - mu))  # along the tangent
            self.mu = mu
            inside = np.isfinite(self.gradient(ahead)).all()
            theta = _minimise(self.gradient, self.hessian, ahead if inside else theta, 1e-2 * mu)
        # A block is zero where soft thresholding says so, and where only the barrier holds it off zero.
        alone = (self.loss.hessian(theta) * self.together) @ theta - self.loss.gradient(theta)
        return np.where((self._sizes(alone) < self.w**2) & (self._sizes(theta) < 1e8 * self.mu), 0.0, theta)


def fit_group_lasso(problem: Problem, blocks: Array, weights: Array) -> Fit:
    """`weights` holds w_C. Blocks come in as they break the condition ||gradient_C|| <= w_C."""
    data, count = problem.data, len(weights)
    chosen = (weights == 0) | (block_norms(problem.null_model.coef, blocks, count) > 0)
    while True:
        loss = _Loss(problem, np.flatnonzero(np.append(chosen, True)[blocks]), problem.data.penalty.ridge)
        theta = _Barrier(loss, blocks, weights).follow()
        residual = data.v * loss.residual(theta)
        gradient = data.design.transposed_times(residual - residual.sum() * data.v * data.intercept)
        ratios = np.where(chosen, 0.0, block_norms(gradient, blocks, count) / weights)
        if not ratios.max(initial=0.0) > 1:
            return loss.fit(theta)
        worst = np.argsort(-ratios)[: max(_FIRST_BLOCKS, chosen.sum())]
        chosen[worst[ratios[worst] > 0.8]] = True
