"""An estimator's fits along a grid of alphas."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy import ndarray as Array

from sglmg_cvx.inputs.columns import Names
from sglmg_cvx.solver.solution import Path


@dataclass(frozen=True, eq=False, repr=False)
class CoefficientPath:
    """`intercepts` and `coefs` (a row per alpha) are in the units of X; `solutions` hold the certificates."""

    alphas: Array
    intercepts: Array
    coefs: Array
    solutions: Path

    @property
    def columns(self) -> Names:
        return self.solutions[0].problem.feature_names

    def table(self) -> pd.DataFrame:
        """One row per alpha: the objective, the size of the model and the relative gap."""
        columns = {
            "objective": [solution.objective for solution in self.solutions],
            "nonzero": np.count_nonzero(self.coefs, axis=1),
            "active_groups": [len(solution.active_groups) for solution in self.solutions],
            "relative_gap": [solution.certificate.relative_gap for solution in self.solutions],
        }
        return pd.DataFrame(columns, index=pd.Index(self.alphas, name="alpha"))

    def coefficients(self) -> pd.DataFrame:
        """One row per alpha, one column per column of X."""
        return pd.DataFrame(self.coefs, pd.Index(self.alphas, name="alpha"), list(self.columns))

    def __repr__(self) -> str:
        return f"CoefficientPath: {len(self.alphas)} certified fits\n{self.table()}"
