"""The problem in the coordinates that Newton works in."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy import ndarray as Array
from scipy import sparse

from sglmg_cvx.model.data import Data, Point
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.model.losses.contract import Hessian
from sglmg_cvx.proof.balls.scalars import midpoints, to_arb
from sglmg_cvx.solver.flat_basis import ROUNDING_LEVEL, flat_basis
from sglmg_cvx.solver.newton.column_terms import ColumnTerms
from sglmg_cvx.solver.newton.columns import Columns, ImplicitColumns
from sglmg_cvx.solver.parts import share_out


@dataclass(frozen=True, eq=False)
class Iterate:
    """A coefficient for each column of `Coordinates`, and t_j = ||W_j|| / (lam d_j) for each group."""

    beta: Array
    t: Array


class Coordinates:
    """First an orthonormal basis of the intercept and the flat columns; then the rest, orthogonal to it.

    That change of variables alters no penalised coefficient, and takes shifts and collinearity out of the
    Newton systems. The rest begins with the free columns that have a term of their own. Of identical groups,
    only the cheapest is kept.
    """

    def __init__(self, data: Data, lam: float) -> None:
        self.data, penalty, roles = data, data.penalty, data.roles(lam)

        # 1. The columns.
        self.flat, held = flat_basis(data, lam).clear, roles.free.copy()
        held[penalty.flat_columns(lam)] = False
        self.rest = np.concatenate([np.flatnonzero(held), np.flatnonzero(roles.penalized)])
        self.sources = np.concatenate([self.flat, self.rest])
        self.n_flat = data.intercept + len(self.flat)
        self.n_free = self.n_flat + int(np.count_nonzero(held))
        self.basis, self.columns = self._orthogonalised()
        self.ridge = self._per_column(penalty.ridge, 0.0) if penalty.ridge.any() else None
        self.terms = None
        if roles.l1_weights.any() or penalty.bounded.any():
            limits = self._per_column(penalty.lower, -np.inf), self._per_column(penalty.upper, np.inf)
            self.terms = ColumnTerms(self._per_column(roles.l1_weights, 0.0), *limits)

        # 2. The loss. A quadratic one is taken about its fit on the basis, whose rounding would swamp steps.
        self.loss, self.offset, self.origin = data.loss, data.offset, np.zeros(self.n_flat)
        self.hessian: Hessian | None = None  # if it is constant
        if data.loss.quadratic:
            self.origin = self.basis @ (data.v * data.loss.residual(data.offset))
            self.loss = data.loss.recentred(data.offset).recentred(self.origin @ self.basis)
            self.offset = np.zeros(len(data.offset))
            self.hessian = self.loss.hessian(self.offset)
            self.gram = cache(partial(self.hessian.gram, self.columns))  # type: ignore[arg-type]

        # 3. The groups.
        self._representative = roles.groups.representatives(roles.weights)
        self._kept = np.flatnonzero(self._representative == np.arange(len(roles.ids)))
        self._all_ids, self.ids, self.weights = roles.ids, roles.ids[self._kept], roles.weights[self._kept]
        kept = roles.groups.take(self._kept).renumbered(self.rest)
        self.groups = Groups(kept.members + self.n_flat, kept.starts, len(self.columns))
        self._costless = np.flatnonzero(penalty.weights == 0 if lam else np.isfinite(penalty.weights))

    def with_ridge_of(self, data: Data) -> Coordinates:
        """For data from `Data.with_ridge`."""
        twin = copy.copy(self)
        twin.data, twin.ridge = data, self._per_column(data.penalty.ridge, 0.0)
        return twin

    def _per_column(self, values: Array, on_flat: float) -> Array:
        return np.concatenate([np.full(self.n_flat, on_flat), values[self.rest]])

    def _orthogonalised(self) -> tuple[Array, Columns]:
        """The basis, and all the columns. They are held in memory only if X is dense."""
        design, v, first = self.data.design, self.data.v, int(self.data.intercept)
        dense = design.stored == design.shape[0] * design.shape[1]
        gathered = self.sources if dense else self.flat
        columns = np.ones((first + len(gathered), len(v)))
        for block in np.array_split(np.arange(len(gathered)), 1 + columns.size // 2**21):
            columns[first + block] = design.columns(gathered[block]).T  # in blocks, to spare a copy of X
        self._shift = self._centre(columns[first:])

        basis, flat, rest = columns[: self.n_flat], columns[first : self.n_flat], columns[self.n_flat :]
        self._whitening, self._overlap = np.zeros((0, 0)), np.zeros((0, len(self.rest)))
        if len(flat):
            self._whitening = np.linalg.inv(np.linalg.qr((flat * np.sqrt(v)).T, mode="r"))
            flat[:] = self._whitening.T @ flat
        if not dense:
            removed = basis
            if self.data.loss.invariant_parts is not None:  # the loss ignores at least a constant
                removed = np.vstack([basis, np.full(len(v), v.sum() ** -0.5)])
            overlap = design.transposed_times(removed * v)[:, self.rest]
            self._shift = np.append(self._shift, overlap[:first].sum(axis=0))
            self._overlap = overlap[first : self.n_flat]
            return basis, ImplicitColumns(removed, self.n_flat, design, self.rest, overlap)
        if len(flat):
            self._overlap = (flat * v) @ rest.T
            rest -= self._overlap.T @ flat
            # What rounding leaves of a copy of a flat column would give lambda_max a meaningless size.
            left = np.einsum("ki,ki,i->k", rest, rest, v)
            rest[left < ROUNDING_LEVEL**2 * np.square(self._overlap).sum(axis=0)] = 0.0
        return basis, columns

    def _centre(self, columns: Array) -> Array:
        """Take off, in place, the means that the intercept absorbs, which it returns, or the loss ignores.

        The first entry comes off first, so that a constant column becomes exactly zero.
        """
        v, parts, shift = self.data.v, self.data.loss.invariant_parts, np.zeros(len(columns))
        if parts is not None:
            _, firsts, parts = np.unique(parts, return_index=True, return_inverse=True)
            averaging = sparse.csr_array((v / np.bincount(parts, v)[parts], (np.arange(len(v)), parts)))
            columns -= columns[:, firsts[parts]]
            columns -= (columns @ averaging)[:, parts]
        elif self.data.intercept:
            origin = columns[:, 0].copy()
            columns -= origin[:, None]
            mean = columns @ v
            columns -= mean[:, None]
            shift = origin + mean
        return shift

    def to_user(self, beta: Array, chosen: Any = slice(None)) -> tuple[Any, Array]:
        """The intercept, and the coefficients of `flat` and of `rest[chosen]`. It works on `arb` too."""
        first, count = int(self.data.intercept), len(self.flat)
        flat, rest = beta[first : self.n_flat], beta[self.n_flat :]
        if count:
            flat = self._whitening @ (flat - self._overlap[:, chosen] @ rest)
        level = beta[0] - self._shift[:count] @ flat - self._shift[count:][chosen] @ rest if first else 0.0
        return level, np.concatenate([flat, rest])

    def gradient_from_user(self, total: Any, g: Array, chosen: Any = slice(None)) -> Array:
        """The transpose of `to_user`."""
        count = len(self.flat)
        flat, rest = g[:count] - self._shift[:count] * total, g[count:] - self._shift[count:][chosen] * total
        if count:
            flat = flat @ self._whitening
            rest = rest - flat @ self._overlap[:, chosen]
        return np.concatenate([[total] if self.data.intercept else [], flat, rest])

    def iterate_at(self, lam: float, intercept: Any, coef: Array, lengths: Array) -> Iterate:
        """From the user's coordinates and ||W_j|| for each group. What no part covers goes to some group."""
        data, coef = self.data, np.clip(coef, self.data.penalty.lower, self.data.penalty.upper)
        beta = np.concatenate(
            [self.basis @ (data.v * (intercept + data.design.times(coef))), coef[self.rest]]
        )
        merged = np.bincount(self._representative, lengths[self._all_ids], len(self._all_ids))[self._kept]
        uncovered = np.where(self.groups.covered(merged > 0), 0.0, beta)
        return Iterate(beta, np.hypot(merged, self.groups.norms(uncovered)) / (lam * self.weights))

    def point(self, intercept: Any, values: Array, t: Array) -> Point:
        """The candidate for what `to_user` gave, in floats or in exact `arb` numbers."""
        penalty, active = self.data.penalty, (t > 0).nonzero()[0]
        coef = np.zeros(penalty.groups.n_columns, dtype=values.dtype)
        coef[self.sources] = values + 0.0  # no negative zeros
        self._balance_responses(coef)
        ids, shares = self.ids[active], t[active]
        if len(self._costless):
            ids, shares = np.append(ids, self._costless), np.append(shares, np.zeros(len(self._costless)))
            order = np.argsort(ids)
            ids, shares = ids[order], shares[order]
        groups = penalty.groups.take(ids)
        shares = shares[groups.owners]
        if self.n_free > self.data.intercept or len(self._costless):
            shares = self._shares_with_free_columns(ids, groups, shares)
        parts = share_out(groups, coef, shares) + 0.0
        if values.dtype == object:
            coef, parts = midpoints(to_arb(coef)), midpoints(to_arb(parts))
        used = np.bincount(groups.owners, parts != 0, len(ids)) > 0
        return Point(intercept, coef, ids[used], parts[used[groups.owners]])

    def _balance_responses(self, coef: Array) -> None:
        """If the loss ignores a constant added to every response, a flat column's coefficients sum to 0."""
        loss = self.data.loss
        if loss.responses > 1 and loss.invariant_parts is not None:
            rows, flat = coef.reshape(-1, loss.responses), np.unique(self.flat // loss.responses)
            rows[flat] -= rows[flat].sum(axis=1, keepdims=True) / loss.responses

    def _shares_with_free_columns(self, ids: Array, groups: Groups, shares: Array) -> Array:
        """A free column goes whole into its first costless group; an unpenalised one, into none."""
        costless = np.isin(ids, self._costless)
        shares = np.where(groups.covered(costless)[groups.members], 0.0, shares)
        entries = np.flatnonzero(costless[groups.owners])
        shares[entries[np.unique(groups.members[entries], return_index=True)[1]]] = 1.0
        return np.where(self.data.penalty.unpenalized[groups.members], 0.0, shares)
