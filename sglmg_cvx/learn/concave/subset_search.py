"""Branch and bound over all subsets of columns for `||y - X b||^2 + cost * (number of nonzero b)`."""

from __future__ import annotations

import numpy as np

# A column within this fraction of its length of the span of those already chosen adds nothing to them.
DEPENDENT = 1e-11


def best_subset(X: np.ndarray, y: np.ndarray, cost: float) -> np.ndarray:
    """The positions of the best subset of columns.

    The columns are decided in turn, for all open branches at once. A branch holds the triangular
    factor of the undecided columns and y, after projecting off the columns it has taken.
    """
    p = X.shape[1]
    lengths = np.linalg.norm(X, axis=0)
    table = np.column_stack([X / np.where(lengths > 0, lengths, 1.0), y])
    factors = np.array([np.linalg.qr(np.vstack([table, np.zeros((p + 1, p + 1))]), mode="r")])
    subsets = np.zeros(1, dtype=np.int64)
    best, best_value = 0, float(y @ y)
    for column in range(p):
        independent = np.abs(factors[:, 0, 0]) > DEPENDENT
        left_out = np.linalg.qr(factors[:, :, 1:], mode="r")
        factors = np.concatenate([left_out, factors[independent, 1:, 1:]])
        subsets = np.concatenate([subsets, subsets[independent] | 1 << column])
        charges = float(cost) * np.bitwise_count(subsets)
        values = np.sum(factors[:, :, -1] ** 2, axis=1) + charges
        # Only a branch that has just taken a column is a new subset.
        if independent.any():
            leader = len(left_out) + np.argmin(values[len(left_out) :])
            if values[leader] < best_value:
                best, best_value = subsets[leader], values[leader]
        # To improve, a branch pays for another column, and fits no better than with all that remain.
        promising = factors[:, -1, -1] ** 2 + charges + cost < best_value
        factors, subsets = factors[promising], subsets[promising]
    return np.flatnonzero(best >> np.arange(p) & 1)
