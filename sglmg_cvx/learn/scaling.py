"""Weighted column means and standard deviations."""

from __future__ import annotations

import numpy as np

# A column such as a sum of shares differs by rounding alone, which scaling would blow up into a predictor.
ROUNDING = 16 * np.finfo(float).eps


def location_and_scale(X: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance divides by the total weight. A constant column gets its exact value and the scale 1."""
    X, shares = X[weights > 0], weights[weights > 0] / weights.sum()
    center = X[0] + shares @ (X - X[0])
    deviations = X - center
    # Dividing by the largest deviation first keeps the squares from overflowing or vanishing.
    reach = np.abs(deviations).max(axis=0)
    varies = reach > ROUNDING * np.abs(center)
    scale = np.ones(X.shape[1])
    scale[varies] = reach[varies] * np.sqrt(shares @ (deviations[:, varies] / reach[varies]) ** 2)
    return center, scale


def effective_size(weights: np.ndarray) -> float:
    """Kish's number of rows, which does not depend on the weights' unit."""
    return float(1 / ((weights / weights.sum()) ** 2).sum())
