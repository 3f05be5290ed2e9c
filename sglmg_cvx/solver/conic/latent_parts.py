"""The latent vectors W^(j) as CVXPY expressions. All the model's index arithmetic is here."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import cvxpy as cp
import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.groups import Groups


class LatentParts(Sequence[cp.Expression]):
    """W^(1), W^(2), ...: `W[j]` is a vector of length p that is zero off N_j, and for an infinite weight.

    Only the entries inside the supports are variables. They stand end to end in `entries`, as in (7).
    """

    def __init__(self, groups: Groups, weights: Array, sizes: Array | None = None) -> None:
        """With `sizes`, each entry is that multiple of the variable that the solver sees."""
        self._count, self._weights = len(groups), weights
        self.ids = np.flatnonzero(np.isfinite(weights) & (groups.sizes > 0))
        self.groups = groups.take(self.ids)
        self.shape: tuple[int, ...] = (groups.n_columns,)  # of each part; a matrix is filled row by row
        self.entries = cp.Variable(max(len(self.groups.members), 1), name="W")
        if sizes is not None:
            self.entries = cp.multiply(sizes, self.entries)

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, j: Any) -> Any:
        if isinstance(j, slice):
            return [self[i] for i in range(len(self))[j]]
        part = self._sum_of(np.flatnonzero(self.ids == range(len(self))[j]))
        return cp.reshape(part[: math.prod(self.shape)], self.shape, order="C")

    def _sum_of(self, chosen: Array) -> cp.Expression:
        positions, _ = self.groups.entries(chosen)
        ones = (np.ones(len(positions)), (self.groups.members[positions], positions))
        return sparse.csc_array(ones, shape=(self.groups.n_columns, self.entries.size)) @ self.entries

    def total(self) -> cp.Expression:
        """sum_j W^(j)."""
        return self._sum_of(np.arange(len(self.ids)))

    def weighted_lengths(self) -> cp.Expression:
        """sum_j d_j ||W^(j)||_2. Groups of one size share a batch of cones, which compiles far faster."""
        terms, weights = [cp.Constant(0.0)], self._weights[self.ids]
        for size in np.unique(self.groups.sizes[weights > 0]):
            batch = np.flatnonzero((self.groups.sizes == size) & (weights > 0))
            one_group_per_row = self.entries[self.groups.starts[batch, None] + np.arange(size)]
            terms.append(weights[batch] @ cp.norm(one_group_per_row, 2, axis=1))
        return cp.sum(terms)

    def lengths(self) -> Array:
        """||W^(j)|| for every group, after a solve."""
        squares = np.square(self.entries.value[: len(self.groups.members)])
        return np.sqrt(np.bincount(self.ids[self.groups.owners], squares, len(self)))
