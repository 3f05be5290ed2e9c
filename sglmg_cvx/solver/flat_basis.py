"""Choosing a well-conditioned basis of the flat columns, which are those that nothing penalises."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array
from scipy.linalg import qr

from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.elimination import first_rows, pivots

# A column this close to the span of the others, relative to its length, may owe the distance to rounding.
ROUNDING_LEVEL = 1e-14
_PLAINLY_INDEPENDENT = 1e-8  # far above what QR leaves of a column that is exactly dependent


class FlatBasis(NamedTuple):
    """Columns that, with the intercept, are independent and span the rest.

    A doubtful column is outside the span of the clear ones only by about a rounding error.
    """

    clear: Array
    doubtful: Array

    @property
    def columns(self) -> Array:
        return np.concatenate([self.clear, self.doubtful])


def flat_basis(data: Data, lam: float) -> FlatBasis:
    flat = data.penalty.flat_columns(lam)
    clear, doubtful = choose_basis(data.design.columns(flat), data.intercept, data.loss.invariant_parts)
    return FlatBasis(flat[clear], flat[doubtful])


def choose_basis(columns: Array, intercept: bool, parts: Array | None = None) -> FlatBasis:
    """Positions in `columns`. With `intercept`, a column of ones is in the basis already.

    With `parts`, a label for each row, a vector that is constant on each part counts as zero.
    """
    (n, width), first = columns.shape, int(intercept)
    if width == 0:
        return FlatBasis(np.arange(0), np.arange(0))

    # 1. Order the columns from the most independent to the least.
    scaled = columns / np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
    scaled /= np.maximum(np.linalg.norm(scaled, axis=0), np.finfo(float).tiny)
    if intercept:
        scaled -= scaled.mean(axis=0)
    if parts is not None:
        scaled -= scaled[first_rows(parts)]
    triangle, order = qr(scaled, mode="r", pivoting=True, check_finite=False)
    distances = np.zeros(width)
    distances[: min(n, width)] = np.abs(triangle.diagonal())

    # 2. Where QR cannot tell a small distance from none, exact elimination does.
    kept = np.arange(min(n - first, width))
    if not (distances[kept] > _PLAINLY_INDEPENDENT).all():
        kept = pivots(np.hstack([np.ones((n, first)), columns[:, order]]), parts).columns[first:] - first
    clear = distances[kept] > ROUNDING_LEVEL
    return FlatBasis(np.sort(order[kept[clear]]), order[kept[~clear]])
