"""The alphas that cross-validation tries."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number, vector
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import MOST_LAMS, lambda_grid


def total_curvature(problem: Problem) -> float:
    """The trace of the loss's Hessian at the null model, over the columns that are not `unpenalized`."""
    data, null = problem.data, problem.null_model
    eta = null.intercept + data.X @ null.coef + data.offset
    mass = data.v * data.family.curvature(data.family.residual(eta, data.statistic), data.statistic)
    X = data.X[:, ~data.unpenalized]
    if data.intercept:
        X = X - mass @ X / mass.sum()
    return float((mass @ X**2).sum()) or 1.0


def alpha_grid(problem: Problem, alphas: Any, min_ratio: float | None, l1_ratio: float) -> Array:
    """`alphas` is the values, or how many to space evenly on the log scale."""
    if not isinstance(alphas, Integral):
        values = vector(alphas, "alphas", None, "entry", nonnegative=True)
        if not len(values):
            raise InputError("alphas must be a count or a list of values; got an empty list.")
        return values
    count, (n, p) = int(alphas), problem.data.X.shape
    if not 0 < count <= MOST_LAMS:
        raise InputError(f"alphas as a count must be from 1 to {MOST_LAMS:,}; got {alphas}.")
    if min_ratio is None:
        min_ratio = 0.001 if n > p else 0.01
    if number(min_ratio, "min_ratio", positive=True) > 1:
        raise InputError(f"min_ratio must be at most 1; got {min_ratio}.")
    if l1_ratio > 0:
        return lambda_grid(problem, count, min_ratio) / l1_ratio
    # Ridge has no lambda_max. Go from a tenth of a degree of freedom to a share of the mean eigenvalue.
    return total_curvature(problem) * np.geomspace(10, min_ratio / min(n, p), count)
