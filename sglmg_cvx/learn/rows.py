"""The checked training data of an estimator, which cross-validation cuts into folds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.inputs.scaling import effective_size
from sglmg_cvx.learn.categories import Dummies

_PER_ROW = ("X", "y", "weights", "offset", "strata")


@dataclass(frozen=True)
class Rows:
    X: Any  # dense, or a csr_array
    y: Array
    weights: Array
    offset: Array
    strata: Array | None = None
    columns: list[Any] | None = None  # a table's labels
    dummies: Dummies | None = None  # if some of these columns stand for the levels of a category

    @property
    def size(self) -> float:
        return effective_size(self.weights)

    @property
    def is_weighted(self) -> bool:
        return bool(np.ptp(self.weights) > 0)

    @property
    def counted(self) -> Rows:
        """The rows of positive weight."""
        return self if self.weights.all() else self.take(np.flatnonzero(self.weights))

    def table(self, X: Any = None) -> Any:
        """X, or a stand-in of its shape, under the column labels if there are any."""
        X = self.X if X is None else X
        return X if self.columns is None else pd.DataFrame(X, columns=self.columns, copy=False)

    def take(self, index: Array) -> Rows:
        return replace(self, **{name: values[index] for name, values in self._per_row().items()})

    def followed_by(self, more: Rows) -> Rows:
        stack = {"X": sparse.vstack} if sparse.issparse(self.X) else {}
        pairs = {name: [values, getattr(more, name)] for name, values in self._per_row().items()}
        return replace(self, **{name: stack.get(name, np.concatenate)(pair) for name, pair in pairs.items()})

    def _per_row(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PER_ROW if getattr(self, name) is not None}
