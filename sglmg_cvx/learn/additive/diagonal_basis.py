"""The change of basis that turns the additive penalty into a group lasso with a ridge.

In the basis of `splines`, the penalty `l1 sqrt(||f_j||_n^2 + l2 I^2(f_j)) + l3 I^2(f_j)` is

    l1 ||theta_j|| + sum_k l3 roughness_k shrinkage_k^2 theta_k^2,     where c_k = shrinkage_k theta_k

and `shrinkage_k = 1 / sqrt(1 + l2 roughness_k)`. The slides' loss is twice `Problem`'s, so their whole
objective is twice that of `Problem` at `lam = l1 / 2`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from sglmg_cvx.learn.additive.basis import AdditiveBasis
from sglmg_cvx.learn.rows import Rows
from sglmg_cvx.solver.problem import Problem


class SplineDesign:
    """The training rows in their spline basis, which is built once and serves every penalty."""

    def __init__(self, rows: Rows, family: Any, n_knots: int | None) -> None:
        self.rows, self.family = rows, family
        self.basis = AdditiveBasis.of(rows.X, rows.weights, n_knots)
        self.values = self.basis(rows.X)

    def shrinkage(self, l2: float) -> np.ndarray:
        return 1 / np.sqrt(1 + l2 * self.basis.roughness)

    def problem(self, l2: float, l3: float) -> Problem:
        """Group j is feature j."""
        shrinkage = self.shrinkage(l2)
        return Problem(
            self.values * shrinkage,
            self.rows.y,
            family=self.family,
            groups=self.basis.blocks,
            group_weights="unit",
            ridge=l3 * self.basis.roughness * shrinkage**2,
            sample_weight=self.rows.weights,
            offset=self.rows.offset,
        )
