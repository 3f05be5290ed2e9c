"""Weighted column means and standard deviations, of dense or sparse tables."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

# A column such as a sum of shares differs by rounding alone, which scaling would blow up into a predictor.
ROUNDING = 16 * np.finfo(float).eps


def location_and_spread(X: Any, weights: Array) -> tuple[Array, Array]:
    """The variance divides by the total weight. A constant column gets its exact value and the spread 0."""
    X, shares = X if weights.all() else X[weights > 0], weights[weights > 0] / weights.sum()
    low, high = (np.ravel(end.toarray() if sparse.issparse(end) else end) for end in (X.min(0), X.max(0)))
    varies = high - low > ROUNDING * np.abs(low)
    # Dividing by the range first keeps the squares from overflowing or vanishing.
    width = np.where(varies, high - low, 1.0)
    if sparse.issparse(X):
        center, cells, p = shares @ X, sparse.coo_array(X), X.shape[1]
        squares = shares[cells.row] * ((cells.data - center[cells.col]) / width[cells.col]) ** 2
        share_of_zeros = (1 - np.bincount(cells.col, shares[cells.row], p)).clip(0) * (low <= 0) * (high >= 0)
        variance = np.bincount(cells.col, squares, p) + share_of_zeros * (center / width) ** 2
    else:
        center = low + shares @ (X - low)
        variance = shares @ ((X - center) / width) ** 2
    return np.where(varies, center, low), varies * width * np.sqrt(variance)


def location_and_scale(X: Any, weights: Array) -> tuple[Array, Array]:
    """What to subtract and to divide by. A constant column gets the scale 1."""
    center, spread = location_and_spread(X, weights)
    return center, np.where(spread > 0, spread, 1.0)


def effective_size(weights: Array) -> float:
    """Kish's number of rows, which does not depend on the weights' unit."""
    return float(1 / ((weights / weights.sum()) ** 2).sum())
