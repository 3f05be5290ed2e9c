"""The support vector machine with an l1 penalty or, given a graph, the graph norm."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.learn.classifier import Classifier
from sglmg_cvx.learn.hinge.solver import fit_hinge
from sglmg_cvx.solver.problem import Problem
from sglmg_cvx.solver.threads import quiet_and_serial

MOST_WORK = 4e9  # each of Clarabel's steps factorises a dense matrix


class HingeClassifier(Classifier):
    """Minimises `mean(max(0, 1 - s eta)) + lam ||beta||_{G,d}` for labels s = -1, +1, with a proof.

    With no `graph` or `groups` the norm is l1. Nothing is standardised. The minimiser need not be unique.
    With n rows and p columns, `n p min(n, p)` may be at most 4e9, as at 1,500 x 1,500 or 200 x 100,000.

    Parameters
    ----------
    lam : float
        The weight of the norm. It must be positive.
    graph, groups, group_weights : optional
        As in `Problem`, but the weights must be positive.
    tol : float
        The largest relative gap to accept.

    Attributes
    ----------
    coef_ : numpy.ndarray
    intercept_, objective_ : float
    active_features_, active_groups_ : numpy.ndarray
        Positions of the nonzero coefficients and parts.
    certificate_ : Certificate

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> model = sg.HingeClassifier(lam=1.0).fit([[1.0], [5.0]], ["low", "high"])
    >>> print(f"{model.coef_[0]:.3f}", model.predict([[2.9], [3.1]]))
    -0.500 ['low' 'high']
    """

    def __init__(
        self,
        lam: float = 0.01,
        graph: Any = None,
        *,
        groups: Any = None,
        group_weights: Any = "paper",
        tol: float = 1e-8,
    ) -> None:
        self.lam, self.graph, self.groups = lam, graph, groups
        self.group_weights, self.tol = group_weights, tol

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        lam, tol = number(self.lam, "lam", positive=True), number(self.tol, "tol", positive=True)
        rows = self._training_rows(X, y, sample_weight)
        n, p = rows.X.shape
        if n * p * min(n, p) > MOST_WORK:
            raise InputError(
                f"X must have n p min(n, p) of at most {MOST_WORK:.0e} for the hinge loss; got "
                f"{n:,} x {p:,}. GraphClassifier fits the logistic loss at this size."
            )
        problem = Problem(
            rows.table(),
            rows.y,
            self.graph,
            groups=self.groups,
            group_weights=self.group_weights,
            sample_weight=rows.weights,
        )
        for j in np.flatnonzero(problem.group_weights == 0)[:1]:
            raise InputError(
                f"group_weights must be positive for the hinge loss; group {problem.group_names[j]!r} has 0. "
                "Give it a small weight."
            )
        with quiet_and_serial():
            fit = fit_hinge(problem.data, lam, tol)
        fit.require(tol)
        self.coef_, self.intercept_ = fit.point.coef, fit.point.intercept
        self.active_features_, self.active_groups_ = np.flatnonzero(self.coef_), fit.point.groups
        self.objective_, self.certificate_ = fit.certificate.upper, fit.certificate
        return self
