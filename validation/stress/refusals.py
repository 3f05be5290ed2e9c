"""Whether a refusal is right, by linear algebra that shares no code with the package."""

from __future__ import annotations

import numpy as np
from scipy.optimize import linprog

import sglmg_cvx as sg


def _unit(columns: np.ndarray) -> np.ndarray:
    columns = columns[:, columns.any(axis=0)]
    return columns / np.abs(columns).max(axis=0, initial=0)


def _free_columns(problem: sg.Problem, lam_is_zero: bool) -> np.ndarray:
    free = problem.unpenalized.copy()
    for group, d in zip(problem.groups, problem.group_weights, strict=True):
        free[group] |= d == 0 or (lam_is_zero and d < np.inf)
    return free


def _flat_columns(problem: sg.Problem, lam_is_zero: bool) -> np.ndarray:
    X = problem.X[problem.rows][:, _free_columns(problem, lam_is_zero) & (problem.ridge == 0)]
    return _unit(np.column_stack([np.full(len(X), float(problem.intercept)), X]))


def has_no_minimiser(problem: sg.Problem, lam_is_zero: bool) -> bool:
    y, name = problem.y[problem.rows], problem.family.name
    if name in ("binomial", "poisson"):  # no mean strictly inside its range matches y on the flat columns
        signs = 2 * y - 1 if name == "binomial" else -1.0 * (y == 0)
        bounds = [(1, None) if s > 0 else (None, -1) if s < 0 else (None, None) for s in signs]
        columns = _flat_columns(problem, lam_is_zero)
        return linprog(0 * y, A_eq=columns.T, b_eq=np.zeros(columns.shape[1]), bounds=bounds).status == 2
    if name in ("gaussian", "gamma-log") or problem.intercept:
        return False
    X, offset = _unit(problem.X[problem.rows][:, _free_columns(problem, True)]), problem.offset[problem.rows]
    # Some average of the rows has eta >= 0 whatever the coefficients.
    equations, targets = np.vstack([X.T, np.ones(len(y))]), np.append(np.zeros(X.shape[1]), 1)
    result = linprog(-offset / (np.abs(offset).max() or 1), A_eq=equations, b_eq=targets)
    return result.status == 0 and result.fun <= 0


def is_collinear(problem: sg.Problem, lam_is_zero: bool) -> bool:
    columns = _flat_columns(problem, lam_is_zero)
    return np.linalg.matrix_rank(columns) < min(columns.shape)
