"""Fitting at one alpha, or along a path."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

from sglmg_cvx.errors import each_warning_once
from sglmg_cvx.inputs.arguments import number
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
    def fit(self, X: Any, y: Any, sample_weight: Any = None, offset: Any = None, strata: Any = None) -> Self:
        """Fit the model, and prove a relative gap of `tol` or raise `CertificationError`.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame
        y : array-like
        sample_weight : array-like, optional
            Only the weights' ratios matter.
        offset : array-like, optional
            Added to the linear predictor. Predictions then need one too.
        strata : array-like, optional
            For a survival model, a label for each row. Each stratum has its own baseline hazard.

        Returns
        -------
        self
        """
        rows = self._training_rows(X, y, sample_weight, offset, strata)
        alpha = number(self.alpha, "alpha")
        prepared = self._prepare(rows, ridge=alpha * (1 - self.l1_ratio))
        self._keep(rows, prepared, solve(prepared.problem, alpha * self.l1_ratio, self.tol, self.method))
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
        strata: Any = None,
    ) -> CoefficientPath:
        """Certified fits along a grid. The estimator is left as it is.

        Parameters
        ----------
        X, y, sample_weight, offset, strata
            As in `fit`.
        alphas : int or array-like
            The values, or how many from the null model down to `min_ratio` of its alpha.
        min_ratio : float, optional
            By default 0.001 with more rows than columns, and otherwise 0.01.

        Returns
        -------
        CoefficientPath
        """
        model = self._unfitted(alpha=1.0)  # its own alpha has no part in a path
        prepared = model._prepare_path(model._training_rows(X, y, sample_weight, offset, strata))
        return model._path(prepared, alpha_grid(prepared.problem, alphas, min_ratio, self.l1_ratio))
