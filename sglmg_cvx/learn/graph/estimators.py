"""scikit-learn estimators at one alpha."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from sglmg_cvx.errors import each_warning_once
from sglmg_cvx.inputs.arguments import number
from sglmg_cvx.learn.base import FamilyRegressor, LogisticClassifier
from sglmg_cvx.learn.graph.base import GraphModel
from sglmg_cvx.learn.graph.coefficient_path import CoefficientPath
from sglmg_cvx.learn.graph.grid import alpha_grid
from sglmg_cvx.solver.solve import solve


@dataclass(eq=False, repr=False, kw_only=True)
class OneAlpha(GraphModel):
    alpha: float = 0.01

    def _has_no_penalty(self) -> bool:
        return isinstance(self.alpha, Real) and self.alpha == 0

    @each_warning_once()
    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None) -> Self:
        """Raises `CertificationError` unless a relative gap of `tol` is proved."""
        rows = self._training_rows(X, y, sample_weight, offset)
        alpha = number(self.alpha, "alpha")
        prepared = self._prepare(rows, ridge=alpha * (1 - self.l1_ratio))
        self._keep(prepared, solve(prepared.problem, alpha * self.l1_ratio, self.tol, self.method))
        return self

    @each_warning_once()
    def path(
        self,
        X: Any,
        y: Any,
        alphas: Any = 50,
        *,
        min_ratio: float | None = None,
        sample_weight: Any = None,
        offset: Any = None,
    ) -> CoefficientPath:
        """Certified fits at the given `alphas`, or at that many on a grid. The estimator is left as it is."""
        model = self._unfitted(alpha=1.0)
        prepared = model._prepare_path(model._training_rows(X, y, sample_weight, offset))
        return model._path(prepared, alpha_grid(prepared.problem, alphas, min_ratio, self.l1_ratio))


@dataclass(eq=False, repr=False, kw_only=True)
class GraphRegressor(FamilyRegressor, OneAlpha):
    """Minimise mean loss + alpha (l1_ratio ||beta||_{G,d} + (1 - l1_ratio) ||beta||^2 / 2), with a proof.

    With no graph and no groups this is the lasso, the elastic net or, at `l1_ratio=0`, ridge.

    Parameters
    ----------
    graph : as in `Problem`, or "estimate" for `estimate_graph(X, **graph_params)` on the training rows.
    family : "gaussian", "poisson", "gamma", "gamma-log", "exponential" or `Weibull(shape)`.
    alpha : the penalty's strength. At `l1_ratio=1` it is the `lam` of `solve`.
    groups, group_weights, unpenalized : as in `Problem`.
    standardize : penalise columns of unit variance. Coefficients come back in the original units.
    adaptive : divide d_j by the root mean square of a pilot fit on group j, to the `adaptive_power`. The
        pilot is a ridge fit (True), an estimator to fit on the training rows, or given coefficients.
    tol, method : as in `solve`.

    Attributes
    ----------
    coef_, intercept_ : in the units of X.
    solution_, certificate_ : about the problem that was solved, so about standardised columns if asked for.
    active_groups_ : the names of the groups with W_j != 0.
    graph_ : the graph, as given or as estimated.
    """

    family: Any = "gaussian"


class GraphClassifier(LogisticClassifier, OneAlpha):
    """Logistic regression for any two labels, with the penalty, settings and results of `GraphRegressor`."""
