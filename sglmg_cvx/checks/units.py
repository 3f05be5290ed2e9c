"""A problem with its columns in other units."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.solver.problem import Problem


def row_weights(problem: Problem) -> Array:
    return np.ones(len(problem.y)) if problem.sample_weight is None else problem.sample_weight


def in_units(problem: Problem, scale: Array) -> Problem:
    """Each column is divided by its scale. Centring would change only the intercept, so it is left out."""
    X = problem.X @ sparse.diags_array(1 / scale) if sparse.issparse(problem.X) else problem.X / scale
    return problem._changed(X=X, bounds=tuple(side * scale for side in problem.bounds))
