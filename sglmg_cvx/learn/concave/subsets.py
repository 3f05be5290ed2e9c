"""The l_0 penalty, by a search that covers every subset."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.inputs.scaling import location_and_scale
from sglmg_cvx.learn.certificates import doubled
from sglmg_cvx.learn.concave.subset_search import best_subset
from sglmg_cvx.learn.regressor import Regressor
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.solve import solve

# Time and memory can double with each feature.
MAX_FEATURES = 25


class BestSubsetRegressor(Regressor):
    """The global minimiser of `MSE + lam * (number of nonzero coefficients)`, for at most 25 features.

    Subsets are compared in float64, so the choice among them is not proved.

    Parameters
    ----------
    lam : float
    tol : float
        As in `solve`.

    Attributes
    ----------
    coef_, intercept_, objective_ : ndarray, float, float
    active_features_ : ndarray
        The positions of the chosen columns.
    subset_certificate_ : Certificate
        It proves the least-squares fit on those columns.

    Examples
    --------
    >>> import numpy as np
    >>> import sglmg_cvx as sg
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((100, 4))
    >>> y = 2 * X[:, 0] + rng.standard_normal(100)
    >>> sg.BestSubsetRegressor(lam=0.1).fit(X, y).active_features_
    array([0])
    """

    def __init__(self, lam: float = 0.05, *, tol: float = 1e-12) -> None:
        self.lam, self.tol = lam, tol

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        rows = self._training_rows(X, y, sample_weight)
        lam = number(self.lam, "lam", positive=True)
        p = rows.X.shape[1]
        if p > MAX_FEATURES:
            raise InputError(
                f"X must have at most {MAX_FEATURES} columns for a search of all subsets; got {p}. "
                "LGammaRegressor with a small gamma gives a local solution at any size."
            )
        table = np.column_stack([rows.X, rows.y])
        table = table - location_and_scale(table, rows.weights)[0]
        table *= np.sqrt(rows.weights / rows.weights.sum())[:, None]
        subset = best_subset(table[:, :-1], table[:, -1], lam)

        # A group weight of zero frees a column, and an infinite one leaves it out.
        weights = np.where(np.isin(np.arange(p), subset), 0.0, np.inf)
        problem = Problem(rows.X, rows.y, group_weights=weights, sample_weight=rows.weights)
        solution = solve(problem, 1.0, tol=self.tol, method="newton")
        self.coef_, self.intercept_ = np.array(solution.coef), solution.intercept
        self.active_features_ = subset
        self.objective_ = 2 * solution.objective + lam * len(subset)
        self.subset_certificate_ = doubled(solution.certificate)
        return self
