"""Held-out losses along a grid, and the choice among them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError


@dataclass(frozen=True)
class HeldOut:
    """One fold's loss for each candidate, its standard error over the rows (or NaN), and its size."""

    losses: Array
    errors: Array
    weight: float
    n_rows: int

    def followed_by(self, more: HeldOut) -> HeldOut:
        losses, errors = np.append(self.losses, more.losses), np.append(self.errors, more.errors)
        return HeldOut(losses, errors, self.weight, self.n_rows)


@dataclass(frozen=True)
class LossCurve:
    """Held-out losses, folds by candidates, with their weighted mean and its standard error.

    The error is over the folds or, for a single validation set, over its rows.
    """

    losses: Array
    shares: Array
    mean: Array
    standard_error: Array

    @classmethod
    def from_folds(cls, folds: Sequence[HeldOut]) -> LossCurve:
        folds = [fold for fold in folds if fold.weight > 0]
        if not folds:
            raise InputError("cv must hold out some row of positive weight; it held out none.")
        losses = np.array([fold.losses for fold in folds])
        if np.isnan(losses).any():
            raise InputError(
                "scoring must be defined on every fold; it gave NaN, as AUC does on a fold with one class, "
                "or concordance on one with no event. "
                "Use larger folds or another score."
            )
        shares = np.array([fold.weight for fold in folds]) / sum(fold.weight for fold in folds)
        errors = folds[0].errors if len(folds) == 1 else standard_error(losses, shares)
        return cls(losses, shares, shares @ losses, errors)

    def choose(self, rule: str = "min") -> int:
        """Candidates run from the most penalised to the least, and a tie goes to the earlier."""
        if not np.isfinite(self.mean).any():
            raise InputError(
                "every candidate predicts some held-out row outside the link's domain. "
                'Add larger penalties to the grid, or use family="gamma-log".'
            )
        best = int(np.argmin(self.mean))
        if rule == "min":
            return best
        if np.isnan(self.standard_error[best]):
            raise InputError(
                'rule="1se" needs a standard error, which one split with this score does not give. '
                "Use several folds."
            )
        return int(np.argmax(self.mean <= self.mean[best] + self.standard_error[best]))


def standard_error(values: Array, shares: Array) -> Array:
    """Of the weighted mean along the first axis; NaN for a single value."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.sqrt(shares @ (values - shares @ values) ** 2 / (len(values) - 1))
