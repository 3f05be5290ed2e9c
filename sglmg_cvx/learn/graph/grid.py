"""The alphas that cross-validation tries."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.inputs.scaling import location_and_spread
from sglmg_cvx.learn.tuning import given_grid, grid_extent
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import lambda_grid


def total_curvature(problem: Problem) -> float:
    """The trace of the loss's Hessian at the null model, per response, over the penalised columns."""
    data, null, X = problem.data, problem.null_model, problem.X[problem.rows]
    curvatures = data.loss.hessian(data.eta(null.intercept, null.coef)).diagonal
    mass = curvatures.reshape(X.shape[0], -1).mean(axis=1)
    center, spread = location_and_spread(X, mass) if mass.any() else np.zeros((2, X.shape[1]))
    absorbs_shift = problem.intercept or not problem.family.has_intercept
    squares = spread**2 if absorbs_shift else spread**2 + center**2
    return float(mass.sum() * squares[~problem.unpenalized].sum()) or 1.0


def share_for_small_columns(problem: Problem, l1_ratio: float) -> float:
    """How far below the usual end a grid must go for the penalised column of least spread to enter.

    The level at which a column enters is proportional to its spread, and under a ridge term to its variance.
    The usual grid has a decade to spare.
    """
    weights = np.ones(len(problem.y)) if problem.sample_weight is None else problem.sample_weight
    spreads = location_and_spread(problem.X, weights)[1][~problem.unpenalized]
    if not spreads.any():
        return 1.0
    return float(10 * (spreads[spreads > 0].min() / spreads.max()) ** (1 if l1_ratio == 1 else 2))


def alpha_grid(problem: Problem, alphas: Any, min_ratio: float | None, l1_ratio: float) -> Array:
    """`alphas` is the values, or how many to space evenly on the log scale."""
    if not isinstance(alphas, Integral):
        return given_grid(alphas, "alphas")
    count, ratio = grid_extent(problem, alphas, min_ratio, ("alphas", "min_ratio"))
    if l1_ratio > 0:
        return lambda_grid(problem, count, ratio) / l1_ratio
    # Ridge has no lambda_max. Go from a tenth of a degree of freedom to a share of the mean eigenvalue.
    rank = min(len(problem.rows), problem.X.shape[1])
    return total_curvature(problem) * np.geomspace(10, ratio / rank, count)
