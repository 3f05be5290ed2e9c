"""The checked training data of an estimator, which cross-validation cuts into folds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Rows:
    """`y` is 0/1 for a classifier. `columns` holds a DataFrame's labels, and is None for an array."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    columns: list[Any] | None = None

    def take(self, index: np.ndarray) -> Rows:
        return replace(
            self, X=self.X[index], y=self.y[index], weights=self.weights[index], offset=self.offset[index]
        )
