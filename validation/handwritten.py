"""Problem (6) as one would write it in CVXPY on a first day, at default settings: the yardstick for speed."""

from __future__ import annotations

import cvxpy as cp
import numpy as np
from scipy import sparse

import sglmg_cvx as sg


def handwritten_fit(problem: sg.Problem, lam: float) -> tuple[float, np.ndarray]:
    """The intercept and the latent coefficients. It has an intercept, and no other keyword."""
    X, y, groups = problem.X, problem.y, problem.groups
    count = len(groups.members)
    summing = sparse.csc_array(
        (np.ones(count), (groups.members, np.arange(count))), shape=(X.shape[1], count)
    )
    intercept, beta, w = cp.Variable(), cp.Variable(X.shape[1]), cp.Variable(count)

    eta = intercept + X @ beta
    if str(problem.family) == "gaussian":
        loss = cp.sum_squares(y - eta) / 2
    else:
        loss = cp.sum({"binomial": cp.logistic, "poisson": cp.exp}[str(problem.family)](eta)) - y @ eta
    spans = zip(problem.group_weights, groups.starts, groups.starts[1:], strict=False)
    penalty = cp.sum([d * cp.norm(w[start:end]) for d, start, end in spans if end > start])
    cp.Problem(cp.Minimize(loss / len(y) + lam * penalty), [beta == summing @ w]).solve(solver=cp.CLARABEL)
    return float(intercept.value), w.value
