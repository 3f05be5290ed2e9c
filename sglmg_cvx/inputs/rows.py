"""What comes with one value for each row of X: y, weights, offsets and strata."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.errors import InputError
from sglmg_cvx.inputs.arguments import check_size_of, vector
from sglmg_cvx.inputs.tables import require_complete


def check_rows(X: Any, **per_row: Any) -> None:
    """The first check of a fit: X is within the size limit, the rows pair up, and no value is missing."""
    check_size_of(X)
    require_same_order(X, **per_row)
    require_complete({"X": X, **per_row})


def require_same_order(X: Any, **per_row: Any) -> None:
    """Rows pair up by position, so the same pandas labels in another order mean that they are mispaired."""
    for name, values in per_row.items():
        relabelled = hasattr(X, "iloc") and hasattr(values, "iloc") and not values.index.equals(X.index)
        if relabelled and set(values.index) == set(X.index):
            raise InputError(
                f"{name} must list its rows in the order of X; it has the same index in another order. Pass "
                f"{name}.loc[X.index] to pair the rows by label, or {name}.to_numpy() to pair them by "
                "position."
            )


def checked_weights(sample_weight: Any, n: int) -> Array:
    """None stands for equal weights."""
    if sample_weight is None:
        return np.ones(n)
    weights = vector(sample_weight, "sample_weight", n, nonnegative=True)
    if not weights.any():
        raise InputError("sample_weight must be positive on some row; all weights are zero.")
    return weights


def checked_offset(offset: Any, n: int) -> Array:
    """None stands for zeros, and one number for itself on every row."""
    if offset is None:
        return np.zeros(n)
    return vector(np.full(n, offset) if np.isscalar(offset) else offset, "offset", n)
