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
        """Raises `CertificationError` unless a relative gap of `tol` is proved."""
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
        """Certified fits at the given `alphas`, or at that many on a grid. The estimator is left as it is."""
        model = self._unfitted(alpha=1.0)
        prepared = model._prepare_path(model._training_rows(X, y, sample_weight, offset, strata))
        return model._path(prepared, alpha_grid(prepared.problem, alphas, min_ratio, self.l1_ratio))
