"""Choosing a well-conditioned basis of the flat columns, which are those that nothing penalises."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy import ndarray as Array
from scipy import sparse
from scipy.linalg import qr
from scipy.linalg.lapack import dpotrf

from sglmg_cvx.model.data import Data
from sglmg_cvx.proof.elimination import first_rows, pivots

# A column this close to the span of the others, relative to its length, may owe the distance to rounding.
ROUNDING_LEVEL = 1e-14
_PLAINLY_INDEPENDENT = 1e-8  # far above what QR or Cholesky leaves of a column that is exactly dependent


class FlatBasis(NamedTuple):
    """Columns that, beside the intercept and what the loss ignores, are independent and span the rest.

    A doubtful column is outside the span of the clear ones only by about a rounding error.
    """

    clear: Array
    doubtful: Array

    @property
    def columns(self) -> Array:
        return np.concatenate([self.clear, self.doubtful])


def flat_basis(data: Data, lam: float) -> FlatBasis:
    flat = data.penalty.flat_columns(lam)
    clear, doubtful = choose_basis(data.design.columns(flat), data.constant_parts)
    return FlatBasis(flat[clear], flat[doubtful])


def choose_basis(columns: Array, parts: Array | None = None) -> FlatBasis:
    """Positions in `columns`. `parts` labels the rows from 0; a constant on each part counts as zero."""
    n, width = columns.shape
    if plainly_independent(columns, parts):
        return FlatBasis(np.arange(width), np.arange(0))

    # 1. Order the columns from the most independent to the least.
    triangle, order = qr(centred(_unit_columns(columns), parts), mode="r", pivoting=True, check_finite=False)
    distances = np.zeros(width)
    distances[: min(n, width)] = np.abs(triangle.diagonal())

    # 2. Where QR cannot tell a small distance from none, exact elimination does.
    kept = np.arange(min(n if parts is None else n - parts.max() - 1, width))
    if not (distances[kept] > _PLAINLY_INDEPENDENT).all():
        kept = pivots(columns[:, order], parts).columns
    clear = distances[kept] > ROUNDING_LEVEL
    return FlatBasis(np.sort(order[kept[clear]]), order[kept[~clear]])


def plainly_independent(columns: Array, parts: Array | None) -> bool:
    """A quick test, by Cholesky's method. False says nothing."""
    if not 0 < columns.shape[1] <= len(columns):
        return columns.shape[1] == 0
    scaled = centred(_unit_columns(columns), parts)
    gram = scaled.T @ scaled - _PLAINLY_INDEPENDENT * np.eye(columns.shape[1])
    return dpotrf(gram)[1] == 0


def _unit_columns(columns: Array) -> Array:
    scaled = columns / np.maximum(np.abs(columns).max(axis=0), np.finfo(float).tiny)
    return scaled / np.maximum(np.linalg.norm(scaled, axis=0), np.finfo(float).tiny)


def centred(columns: Array, parts: Array | None) -> Array:
    """Less their mean on each part. A constant leaves exact zeros."""
    if parts is None:
        return columns
    columns = columns - columns[first_rows(parts)]
    averaging = sparse.csr_array((1 / np.bincount(parts)[parts], (parts, np.arange(len(parts)))))
    return columns - (averaging @ columns)[parts]
