"""Making a residual exactly orthogonal to given columns, for several residuals at once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.arithmetic import B


@dataclass(frozen=True, eq=False)
class Basis:
    """B = `columns` T, with one untrusted square matrix T for each residual. `weights` is w, or None."""

    columns: Array
    weights: Array | None
    whitening: Array

    def overlap(self, vectors: B) -> B:
        """B'(w x), for each vector x along the last axis of a three-dimensional array."""
        count, each, n = vectors.shape
        weighted = vectors if self.weights is None else vectors * self.weights
        return (weighted.reshape(count * each, n) @ self.columns).reshape(count, each, -1) @ self.whitening


def correction(basis: Basis, r: B, directions: B) -> B:
    """Balls that hold the c with B'w (r - M c) = 0; NaN if undecided.

    For each row of r, `directions` has the columns of M as rows. A result also proves that B'wM is
    invertible. So the columns are independent, and r - M c is orthogonal to them too.
    """
    size = basis.columns.shape[1]

    # 1. With D = I - B'wM, prove that each row of |D| adds up to at most 1/2.
    row_sums = (basis.overlap(directions).transposed() - np.eye(size)).magnitude().total()
    contracts = (-row_sums + 0.5).is_nonnegative().all(axis=1, keepdims=True)

    # 2. With b = B'wr, the equation is c = b + D c. So max |c| <= 2 max |b|, which bounds D c.
    b = basis.overlap(r[:, None, :])[:, 0, :]
    sizes = b.magnitude()
    largest = sizes[:, 0]
    for k in range(1, size):
        largest = largest.maximum(sizes[:, k])
    return b.widened(row_sums * largest[:, None] * 2.0).only_where(contracts)


def orthogonal_enclosure(basis: Basis, r: B, directions: Array) -> B:
    """Balls about r, already orthogonal up to rounding, that hold an exactly orthogonal r - M c."""
    c = correction(basis, r, r.of(directions))
    return r.widened((c.magnitude()[:, None, :] @ np.abs(directions))[:, 0, :])
