"""Some groups of a `Coordinates`, with their columns and the free ones gathered together."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.losses.contract import Hessian
from sglmg_cvx.solver import settings
from sglmg_cvx.solver.newton.column_terms import ColumnTerms
from sglmg_cvx.solver.newton.columns import Columns
from sglmg_cvx.solver.newton.coordinates import Coordinates

_DENSE_PRODUCT = 400_000  # below this many multiplications, a dense product beats building a sparse matrix


@dataclass(eq=False)
class WorkingSet:
    chosen: Array  # the groups, by their numbers in the coordinates
    index: Array  # the columns, likewise
    groups: Groups
    weights: Array
    columns: Columns
    n_flat: int
    n_free: int
    ridge: Array | None  # None where there is none, and likewise for `terms`
    terms: ColumnTerms | None
    _gram: tuple[Hessian, Array] | None = None

    @classmethod
    def of(cls, coordinates: Coordinates, chosen: Array) -> WorkingSet:
        groups, columns = coordinates.groups.take(chosen), coordinates.columns
        used = groups.covered()
        used[: coordinates.n_free] = True
        index = used.nonzero()[0]
        if len(index) < len(used) or not isinstance(columns, np.ndarray):
            groups, columns = groups.renumbered(index), columns.take(index, 0)
        ridge = None if coordinates.ridge is None else coordinates.ridge[index]
        terms = coordinates.terms and coordinates.terms.take(index)
        weights = coordinates.weights[chosen]
        work = cls(
            chosen, index, groups, weights, columns, coordinates.n_flat, coordinates.n_free, ridge, terms
        )

        # A constant Hessian is formed once for all columns, as soon as a good share of them is in use.
        width, n = coordinates.columns.shape
        worthwhile = width <= min(n, 4 * len(index), settings.MOST_GRAM_COLUMNS)
        if coordinates.hessian and worthwhile and isinstance(coordinates.columns, np.ndarray):
            work._gram = coordinates.hessian, coordinates.gram().take(index, 0).take(index, 1)
        return work

    def keeping(self, mask: Array, hessian: Hessian) -> WorkingSet:
        """The same groups on some of the columns, among them all the flat ones."""
        kept = mask.nonzero()[0]
        gram = None
        if isinstance(self.columns, np.ndarray) and len(mask) <= min(self.columns.shape[1], 2 * len(kept)):
            gram = hessian, self.gram(hessian).take(kept, 0).take(kept, 1)
        return replace(
            self,
            index=self.index[kept],
            groups=self.groups.keeping(mask).renumbered(kept),
            columns=self.columns.take(kept, 0),
            n_free=int(np.count_nonzero(mask[: self.n_free])),
            ridge=None if self.ridge is None else self.ridge[kept],
            terms=None,
            _gram=gram,
        )

    def unused(self, z: Array) -> Array:
        """A mask of the penalised columns that are in no active group."""
        mask = ~(z > 0)
        mask[: self.n_free] = False
        return mask

    @cached_property
    def dense_columns(self) -> Array:
        return self.columns if isinstance(self.columns, np.ndarray) else self.columns.dense()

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

    def gram(self, hessian: Hessian) -> Array:
        """X'HX, without the ridge term."""
        if self._gram is None or self._gram[0] is not hessian:
            self._gram = hessian, hessian.gram(self.dense_columns)
        return self._gram[1]

    def squares(self, hessian: Hessian) -> Array:
        """The diagonal of X'HX; for a loss that couples rows, a guess at it."""
        if isinstance(self.columns, np.ndarray):
            return np.einsum("ki,ki,i->k", self.columns, self.columns, hessian.diagonal)
        return self.columns.squares(hessian.diagonal)

    def curvature_times(self, hessian: Hessian, step: Array) -> Array:
        """X'HX step, with the ridge term."""
        product = self.columns @ hessian.times(step @ self.columns)
        return product if self.ridge is None else product + self.ridge * step
