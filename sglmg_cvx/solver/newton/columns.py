"""Centred columns as an operator, for an X that is sparse or shared by several responses."""

from __future__ import annotations

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.design import Design
from sglmg_cvx.solver import settings


class ImplicitColumns:
    """Stands for the array whose rows are `flat`, and then `X[:, sources].T - overlap.T @ flat`."""

    __array_ufunc__ = None  # so that `array @ self` comes here

    def __init__(self, flat: Array, design: Design, sources: Array, overlap: Array) -> None:
        self.flat, self.design, self.sources, self.overlap = flat, design, sources, overlap
        self.shape = (len(flat) + len(sources), design.shape[0])

    def __len__(self) -> int:
        return self.shape[0]

    def __matmul__(self, r: Array) -> Array:
        on_flat = self.flat @ r
        return np.concatenate(
            [on_flat, self.design.transposed_times(r)[self.sources] - on_flat @ self.overlap]
        )

    def __rmatmul__(self, beta: Array) -> Array:
        on_flat, rest = beta[: len(self.flat)], beta[len(self.flat) :]
        coef = np.zeros(self.design.shape[1])
        coef[self.sources] = rest
        return self.design.times(coef) + (on_flat - self.overlap @ rest) @ self.flat

    def take(self, index: Array, axis: int) -> Columns:
        """Some rows, which begin with all the flat ones. A few are faster as an array."""
        rest = index[len(self.flat) :] - len(self.flat)
        taken = ImplicitColumns(self.flat, *self.design.around(self.sources[rest]), self.overlap[:, rest])
        return taken.dense() if len(rest) * self.shape[1] <= settings.FEW_CELLS else taken

    def dense(self) -> Array:
        result = np.empty(self.shape)
        result[: len(self.flat)], rest = self.flat, result[len(self.flat) :]
        rest[:] = self.design.columns(self.sources).T
        rest -= self.overlap.T @ self.flat
        return result

    def squares(self, weights: Array) -> Array:
        """The weighted sum of squares of each row."""
        weighted, uncentred = self.flat * weights, self.design.squares(weights)[self.sources]
        gram, across = weighted @ self.flat.T, self.design.transposed_times(weighted)[:, self.sources]
        centred = uncentred + ((gram @ self.overlap - 2 * across) * self.overlap).sum(axis=0)
        return np.concatenate([gram.diagonal(), np.where(centred > 1e-14 * uncentred, centred, 0.0)])


Columns = Array | ImplicitColumns  # one column of the model in each row
