"""Centred columns as an operator, for an X that is sparse or shared by several responses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.design import Design
from sglmg_cvx.solver import settings


@dataclass(frozen=True, eq=False)
class ImplicitColumns:
    """Stands for the rows `removed[:n_flat]`, followed by `X[:, sources].T - overlap.T @ removed`."""

    removed: Array
    n_flat: int
    design: Design
    sources: Array
    overlap: Array

    __array_ufunc__ = None  # so that `array @ self` comes here

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), self.design.shape[0]

    def __len__(self) -> int:
        return self.n_flat + len(self.sources)

    def __matmul__(self, r: Array) -> Array:
        along = self.removed @ r
        rest = self.design.transposed_times(r)[self.sources] - along @ self.overlap
        return np.concatenate([along[: self.n_flat], rest])

    def __rmatmul__(self, beta: Array) -> Array:
        coef, along = np.zeros(self.design.shape[1]), -(self.overlap @ beta[self.n_flat :])
        coef[self.sources] = beta[self.n_flat :]
        along[: self.n_flat] += beta[: self.n_flat]
        return self.design.times(coef) + along @ self.removed

    def take(self, index: Array, axis: int) -> Columns:
        """Some rows, which begin with all the flat ones. A few are faster as an array."""
        rest = index[self.n_flat :] - self.n_flat
        taken = replace(self, sources=self.sources[rest], overlap=self.overlap[:, rest])
        if len(rest) * self.shape[1] <= settings.FEW_CELLS:
            return taken.dense()
        design, places = self.design.around(taken.sources)
        return replace(taken, design=design, sources=places)

    def dense(self) -> Array:
        result = np.empty(self.shape)
        result[: self.n_flat], rest = self.removed[: self.n_flat], result[self.n_flat :]
        rest[:] = self.design.columns(self.sources).T
        rest -= self.overlap.T @ self.removed
        return result

    def squares(self, weights: Array) -> Array:
        """The weighted sum of squares of each row."""
        weighted, uncentred = self.removed * weights, self.design.squares(weights)[self.sources]
        gram, across = weighted @ self.removed.T, self.design.transposed_times(weighted)[:, self.sources]
        centred = uncentred + ((gram @ self.overlap - 2 * across) * self.overlap).sum(axis=0)
        return np.concatenate(
            [gram.diagonal()[: self.n_flat], np.where(centred > 1e-14 * uncentred, centred, 0.0)]
        )


Columns = Array | ImplicitColumns  # one column of the model in each row
