"""The checked training data of an estimator, which cross-validation cuts into folds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from sglmg_cvx.inputs.scaling import effective_size
from sglmg_cvx.learn.categories import Dummies


@dataclass(frozen=True)
class Rows:
    """`y` is 0/1 for a classifier. `columns` holds a DataFrame's labels, and is None for an array."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    columns: list[Any] | None = None
    dummies: Dummies | None = None  # if some of these columns stand for the levels of a category

    @property
    def size(self) -> float:
        return effective_size(self.weights)

    @property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 0)

    def table(self, X: np.ndarray | None = None) -> Any:
        """X, or a stand-in of its shape, under the column labels if there are any."""
        X = self.X if X is None else X
        return X if self.columns is None else pd.DataFrame(X, columns=self.columns, copy=False)

    def take(self, index: np.ndarray) -> Rows:
        return replace(
            self, X=self.X[index], y=self.y[index], weights=self.weights[index], offset=self.offset[index]
        )
