"""An estimator's fits along a grid of alphas."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray as Array

from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.reports import TableReport
from sglmg_cvx.solver.solution import Path


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientPath(TableReport):
    """An estimator's certified fits along a grid of alphas.

    `table()` has one row per alpha: the objective, the size of the model and the relative gap.

    Attributes
    ----------
    alphas : ndarray
    intercepts, coefs : ndarray
        For each alpha, what `intercept_` and `coef_` would be, in the units of X.
    solutions : Path
        They hold the certificates.

    Examples
    --------
    >>> import sglmg_cvx as sg
    >>> path = sg.GraphRegressor().path([[-1], [1]], [-1, 1], alphas=[1, 0.25])
    >>> path.coefs.round(6).tolist()
    [[0.0], [0.75]]
    """

    alphas: Array
    intercepts: Array
    coefs: Array
    solutions: Path

    @classmethod
    def joined(cls, paths: Sequence[CoefficientPath]) -> CoefficientPath:
        """One path after the other."""
        return cls(
            np.concatenate([path.alphas for path in paths]),
            np.concatenate([path.intercepts for path in paths]),
            np.concatenate([path.coefs for path in paths]),
            Path(tuple(solution for path in paths for solution in path.solutions)),
        )

    @property
    def columns(self) -> Names:
        """The name of each coefficient."""
        return self.solutions[0].problem.feature_names

    @property
    def relative_gaps(self) -> Array:
        """The proved relative gap at each alpha."""
        return np.array([solution.certificate.relative_gap for solution in self.solutions])

    def linear_predictors(self, X: Any, chosen: Any = slice(None)) -> Array:
        """`intercept + X coef` at each alpha, or at the `chosen` positions of the grid."""
        coefs = self.coefs[chosen]
        products = (X @ coefs.reshape(-1, coefs.shape[-1]).T).reshape(X.shape[0], *coefs.shape[:-1])
        return np.moveaxis(products + self.intercepts[chosen], 0, 1)

    def coefficients(self) -> pd.DataFrame:
        """One row per alpha, and a column per coefficient, under its class or response if it has one."""
        columns, problem = pd.Index(self.columns, tupleize_cols=False), self.solutions[0].problem
        if problem.responses > 1:
            outer = range(problem.responses) if problem.classes is None else problem.classes
            columns = pd.MultiIndex.from_product([outer, columns])
        return pd.DataFrame(
            self.coefs.reshape(len(self.alphas), -1), pd.Index(self.alphas, name="alpha"), columns
        )

    def _index(self) -> tuple[str, Array]:
        return "alpha", self.alphas

    def _columns(self) -> dict[str, Any]:
        return {
            "objective": [solution.objective for solution in self.solutions],
            "nonzero": [np.count_nonzero(coef) for coef in self.coefs],
            "active_groups": [len(solution.active_groups) for solution in self.solutions],
            "relative_gap": self.relative_gaps,
        }

    def _lines(self) -> list[str]:
        return [f"CoefficientPath: {len(self.alphas)} certified fits", *str(self.table()).splitlines()]
