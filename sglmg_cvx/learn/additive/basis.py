"""The spline basis of a whole table: one block of columns for each feature."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import isqrt

import numpy as np

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import MOST_CELLS, MOST_COLUMNS, whole_number
from sglmg_cvx.learn.additive.splines import DEGREE, ColumnBasis, column_basis
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.pickling import Stored

MOST_KNOTS = 1000


@dataclass(frozen=True, eq=False, repr=False)
class AdditiveBasis(Stored):
    """Calling it on a table gives the blocks of all features side by side."""

    columns: tuple[ColumnBasis, ...]

    @classmethod
    def of(
        cls, X: np.ndarray, sample_weight: np.ndarray | None = None, n_knots: int | None = None
    ) -> AdditiveBasis:
        """Place `n_knots` interior knots, by default about sqrt(n), at each column's quantiles.

        n counts distinct rows, so that a weight of two means the same as a repeated row.
        """
        weights = np.ones(len(X)) if sample_weight is None else sample_weight
        X, weights = X[weights > 0], weights[weights > 0]
        if n_knots is None:
            n_knots = min(isqrt(len({row.tobytes() for row in X + 0.0})), MOST_KNOTS)
        n_knots = whole_number(n_knots, "n_knots", least=0, most=MOST_KNOTS)
        _check_size(X, len(weights if sample_weight is None else sample_weight), n_knots)
        # A level exactly on a jump of the distribution would go either way with the weights' rounding.
        levels = np.arange(1, n_knots + 1) / (n_knots + 1) - 1e-12
        quantiles = np.quantile(X, levels, axis=0, weights=weights, method="inverted_cdf")
        weights = weights / weights.sum()
        return cls(tuple(column_basis(x, weights, q) for x, q in zip(X.T, quantiles.T, strict=True)))

    @cached_property
    def blocks(self) -> Groups:
        """For each feature, the positions of its columns."""
        starts = np.cumsum([0] + [column.roughness.size for column in self.columns])
        return Groups(np.arange(starts[-1]), starts, int(starts[-1]))

    @cached_property
    def roughness(self) -> np.ndarray:
        """`I^2` of every basis function."""
        return np.concatenate([column.roughness for column in self.columns])

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([column(x) for column, x in zip(self.columns, X.T, strict=True)])

    def __repr__(self) -> str:
        return f"AdditiveBasis({len(self.columns)} features, {self.roughness.size} functions)"


def _check_size(X: np.ndarray, n: int, n_knots: int) -> None:
    steps = np.count_nonzero(np.diff(np.sort(X, axis=0), axis=0), axis=0)
    functions = int(steps.clip(1, n_knots + DEGREE).sum())
    if n * functions > MOST_CELLS or functions > MOST_COLUMNS:
        raise InputError(
            f"The spline design is too large: n_knots={n_knots} gives up to {n:,} x {functions:,}, and the "
            f"size limit is {MOST_CELLS:,} cells and {MOST_COLUMNS:,} columns. "
            "Lower n_knots, or screen the features first."
        )
