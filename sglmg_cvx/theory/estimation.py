"""The three errors that Theorem 5 bounds."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import floats, instance, vector
from sglmg_cvx.inputs.tables import column_labels
from sglmg_cvx.inputs.vectors import by_column, is_labelled
from sglmg_cvx.norm.graph_norm import GraphNorm
from sglmg_cvx.reports import Report
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solution import Solution
from sglmg_cvx.theory.scope import refuse


@dataclass(frozen=True, repr=False)
class EstimationErrors(Report):
    """Three sizes of a difference e from the true coefficients.

    Attributes
    ----------
    norm : float
        The G,d-norm of e.
    l2 : float
        Its Euclidean norm.
    prediction : float
        The mean of `(e'X)^2`.
    """

    norm: float
    l2: float
    prediction: float

    def _lines(self) -> Iterator[str]:
        yield f"G,d-norm {self.norm:.4g}, l2 {self.l2:.4g}, prediction {self.prediction:.4g}"


def estimation_errors(solution: Solution, true_coef: Any, covariance: Any = None) -> EstimationErrors:
    """A fit's three errors against the true coefficients. The intercept takes no part.

    Parameters
    ----------
    solution : Solution
    true_coef : array-like
        The coefficients that generated the data.
    covariance : array-like of shape (p, p), optional
        E XX', by default its mean over the problem's rows.

    Returns
    -------
    EstimationErrors

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> example = sg.datasets.paper_example(1, n=200, p=20)
    >>> fit = sg.solve(sg.Problem(example.X, example.y, example.graph, "binomial"), 0.05)
    >>> sg.estimation_errors(fit, fit.coef)
    G,d-norm 0, l2 0, prediction 0
    """
    problem = problem_of(solution)
    refuse("estimation_errors", {"several responses": problem.responses > 1}, "Fit each response alone.")
    difference = solution.coef - checked_coef(problem, true_coef)
    return errors_of(problem, difference, checked_covariance(problem, covariance))


def errors_of(problem: Problem, difference: Array, covariance: Array | None) -> EstimationErrors:
    if covariance is None:
        prediction = problem.data.v @ problem.data.design.times(difference) ** 2
    else:
        prediction = difference @ covariance @ difference
    return EstimationErrors(
        float(GraphNorm.of(problem)(difference)), float(np.linalg.norm(difference)), float(prediction)
    )


def problem_of(solution: Any) -> Problem:
    return instance(solution, "solution", Solution, "a Solution, from solve(problem, lam)").problem


def checked_coef(problem: Problem, true_coef: Any) -> Array:
    if is_labelled(true_coef):
        true_coef = by_column(true_coef, "true_coef", problem.feature_names).T
    return vector(true_coef, "true_coef", problem.X.shape[1], "column")


def checked_covariance(problem: Problem, covariance: Any) -> Array | None:
    if covariance is None:
        return None
    matrix, p = floats(covariance, "covariance"), problem.X.shape[1]
    if matrix.shape != (p, p):
        raise InputError(f"covariance must have shape ({p}, {p}); got {matrix.shape}.")
    labels = tuple(column_labels(covariance) or ())
    if labels != problem.feature_names and set(labels) == set(problem.feature_names):
        raise InputError("covariance has the columns of X in another order. Reorder its rows and columns.")
    rounding = 1e-8 * np.abs(matrix).max()
    if np.abs(matrix - matrix.T).max() > rounding or np.linalg.eigvalsh(matrix)[0] < -rounding:
        raise InputError("covariance must be symmetric and positive semidefinite; this matrix is not.")
    return matrix
