"""Some groups of a `Coordinates`, with their columns and the free ones gathered together."""

from __future__ import annotations

from functools import cached_property

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.solver.newton.coordinates import Coordinates

_DENSE_PRODUCT = 400_000  # below this many multiplications, a dense product beats building a sparse matrix


class WorkingSet:
    def __init__(self, coordinates: Coordinates, chosen: Array) -> None:
        self.chosen, self.n_flat, self.n_free = chosen, coordinates.n_flat, coordinates.n_free
        groups = coordinates.groups.take(chosen)
        used = groups.covered()
        used[: coordinates.n_free] = True
        self.index = used.nonzero()[0]
        self.groups = groups.renumbered(self.index)
        self.weights = coordinates.weights[chosen]
        self.columns = (
            coordinates.columns if len(self.index) == len(used) else coordinates.columns.take(self.index, 0)
        )
        self.ridge = coordinates.ridge[self.index]
        self.has_ridge = bool(self.ridge.any())
        self._constant_curvature = coordinates.data.loss.quadratic
        self._gram: Array | None = None

    @cached_property
    def dense_incidence(self) -> Array:
        incidence = np.zeros((len(self.groups), len(self.index)))
        incidence[self.groups.owners, self.groups.members] = 1.0
        return incidence

    def weighted_sums(self, scales: Array, rows: Array) -> Array:
        """E diag(scales) rows."""
        if len(self.groups) * rows.size < _DENSE_PRODUCT:
            return (self.dense_incidence * scales) @ rows
        return self.groups.matrix(scales[self.groups.members]) @ rows

    def gram(self, weights: Array) -> Array:
        """X' diag(weights) X + diag(ridge)."""
        if self._gram is None or not self._constant_curvature:
            scaled = self.columns * np.sqrt(weights)
            self._gram = scaled @ scaled.T
        return self._gram + np.diag(self.ridge) if self.has_ridge else self._gram
