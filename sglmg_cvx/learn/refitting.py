"""A user's data as it was passed, for tools that refit a whole estimator on some of its rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import _safe_indexing, check_consistent_length
from sklearn.utils.validation import has_fit_parameter

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.rows import check_rows, checked_weights
from sglmg_cvx.learn.categories import with_declared_levels
from sglmg_cvx.learn.inputs import as_input_error


@dataclass(frozen=True)
class UserRows:
    """`extras` are the other arguments of `fit` that were given, each with a value for each row."""

    X: Any
    y: Any
    extras: dict[str, Array]

    @classmethod
    def checked(cls, X: Any, y: Any, **extras: Any) -> UserRows:
        check_rows(X, y=y, **extras)
        with as_input_error("X or y"):
            check_consistent_length(X, y)
        given = {name: values for name, values in extras.items() if values is not None}
        given = {name: np.full(len(y), x) if np.isscalar(x) else np.asarray(x) for name, x in given.items()}
        for name, values in given.items():
            with as_input_error(name):
                check_consistent_length(y, values)
        if "sample_weight" in given:
            given["sample_weight"] = checked_weights(given["sample_weight"], len(y))
        # Levels come from all rows, so that every subset has the same dummies.
        return cls(sparse.csr_array(X) if sparse.issparse(X) else with_declared_levels(X), y, given)

    def __len__(self) -> int:
        return len(self.y)

    def require_accepted(self, estimator: Any, *also: str) -> None:
        for name in (*also, *self.extras):
            if not hasattr(estimator, "fit") or not has_fit_parameter(estimator, name):
                raise InputError(f"estimator must take {name} in its fit method; got {estimator!r}.")

    def take(self, index: Array, counts: Array | None = None) -> UserRows:
        """Those rows, with their weights multiplied by `counts`."""
        extras = {name: values[index] for name, values in self.extras.items()}
        if counts is not None:
            extras["sample_weight"] = counts * extras.get("sample_weight", 1.0)
        return UserRows(_safe_indexing(self.X, index), _safe_indexing(self.y, index), extras)

    def fit(self, estimator: Any) -> Any:
        """A fitted copy of the estimator."""
        return clone(estimator).fit(self.X, self.y, **self.extras)
