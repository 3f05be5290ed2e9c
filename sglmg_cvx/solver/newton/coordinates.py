"""The problem in the coordinates that Newton works in."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data
from sglmg_cvx.model.groups import Groups
from sglmg_cvx.proof.bounds import Point
from sglmg_cvx.solver.flat_basis import ROUNDING_LEVEL, flat_basis


@dataclass(frozen=True, eq=False)
class Iterate:
    """A coefficient for each column of `Coordinates`, and t_j = ||W_j|| / (lam d_j) for each group."""

    beta: Array
    t: Array


class Coordinates:
    """First an orthonormal basis of the intercept and the flat columns; then the others, orthogonal to it.

    That change of variables alters no penalised coefficient, and takes shifts and collinearity out of the
    Newton systems. Of identical groups, only the cheapest is kept.
    """

    def __init__(self, data: Data, lam: float) -> None:
        self.data, roles = data, data.roles(lam)
        self.flat = flat_basis(data, lam).clear
        ridged = np.flatnonzero(roles.free & (data.ridge > 0))
        self.rest = np.concatenate([ridged, np.flatnonzero(roles.penalized)])
        self.n_flat = data.intercept + len(self.flat)
        self.n_free = self.n_flat + len(ridged)
        self.ridge = np.concatenate([np.zeros(self.n_flat), data.ridge[self.rest]])
        self._build_columns()
        # A Gaussian y is taken less its fit on the flat columns, whose rounding would swamp Newton's steps.
        self.origin, self.y, self.offset = np.zeros(self.n_flat), data.statistic, data.offset
        if data.loss.quadratic:
            flat, shifted = self.columns[: self.n_flat], data.y - data.offset
            self.origin = flat @ (data.v * shifted)
            self.y, self.offset = shifted - self.origin @ flat, np.zeros(len(shifted))

        self._representative = roles.groups.representatives(roles.weights)
        self._kept = np.flatnonzero(self._representative == np.arange(len(roles.ids)))
        self._all_ids, self.ids, self.weights = roles.ids, roles.ids[self._kept], roles.weights[self._kept]
        kept = roles.groups.take(self._kept).renumbered(self.rest)
        self.groups = Groups(kept.members + self.n_flat, kept.starts, len(self.columns))
        self.saturated = float(data.v @ data.family.saturated(data.statistic))
        self._costless = np.flatnonzero(data.group_weights == 0 if lam else np.isfinite(data.group_weights))

    def with_ridge_of(self, data: Data) -> Coordinates:
        """For data from `Data.with_ridge`."""
        twin = copy.copy(self)
        twin.data, twin.ridge = data, np.concatenate([np.zeros(self.n_flat), data.ridge[self.rest]])
        return twin

    def _build_columns(self) -> None:
        data, first = self.data, int(self.data.intercept)
        self.columns = np.ones((self.n_flat + len(self.rest), len(data.y)))  # one column per row
        self.sources = np.concatenate([self.flat, self.rest])
        body = self.columns[first:]
        body[:] = (
            data.X.T if np.array_equal(self.sources, np.arange(data.X.shape[1])) else data.X.T[self.sources]
        )
        self._shift = np.zeros(len(body))
        if data.intercept:
            origin = body[:, 0].copy()  # taken off first, so that a constant column becomes exactly zero
            body -= origin[:, None]
            mean = body @ data.v
            body -= mean[:, None]
            self._shift = origin + mean
        flat, rest = body[: len(self.flat)], body[len(self.flat) :]
        self._whitening, self._overlap = np.zeros((0, 0)), np.zeros((0, len(rest)))
        if len(flat):
            self._whitening = np.linalg.inv(np.linalg.qr((flat * np.sqrt(data.v)).T, mode="r"))
            flat[:] = self._whitening.T @ flat
            self._overlap = (flat * data.v) @ rest.T
            rest -= self._overlap.T @ flat
            # What rounding leaves of a copy of a flat column would give lambda_max a meaningless size.
            left = np.einsum("ki,ki,i->k", rest, rest, data.v)
            rest[left < ROUNDING_LEVEL**2 * np.square(self._overlap).sum(axis=0)] = 0.0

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

    def iterate_at(self, lam: float, intercept: float, coef: Array, lengths: Array) -> Iterate:
        """From the user's coordinates and ||W_j|| for each group. What no part covers goes to some group."""
        flat = self.columns[: self.n_flat] @ (self.data.v * (intercept + self.data.X @ coef))
        beta = np.concatenate([flat, coef[self.rest]])
        merged = np.bincount(self._representative, lengths[self._all_ids], len(self._all_ids))[self._kept]
        uncovered = np.where(self.groups.covered(merged > 0), 0.0, beta)
        return Iterate(beta, np.hypot(merged, self.groups.norms(uncovered)) / (lam * self.weights))

    def point(self, intercept: float, values: Array, t: Array) -> Point:
        """The candidate for what `to_user` gave, with W_jk = beta_k t_j / z_k."""
        data, active = self.data, t.nonzero()[0]
        coef = np.zeros(data.X.shape[1])
        coef[self.sources] = values + 0.0  # no negative zeros
        ids, shares = self.ids[active], t[active]
        if len(self._costless):
            ids, shares = np.append(ids, self._costless), np.append(shares, np.zeros(len(self._costless)))
            order = np.argsort(ids)
            ids, shares = ids[order], shares[order]
        groups = data.groups.take(ids)
        members, shares = groups.members, shares[groups.owners]
        if self.n_free > data.intercept:
            shares = self._shares_with_free_columns(ids, groups, shares)
        totals = np.bincount(members, shares, len(coef))[members]
        parts = np.where(shares > 0, coef[members] * (shares / totals), 0.0)
        used = np.bincount(groups.owners, parts != 0, len(ids)) > 0
        return Point(float(intercept), coef, ids[used], parts[used[groups.owners]])

    def _shares_with_free_columns(self, ids: Array, groups: Groups, shares: Array) -> Array:
        """A free column goes whole into its first costless group; an unpenalised one, into none."""
        costless = np.isin(ids, self._costless)
        shares = np.where(groups.covered(costless)[groups.members], 0.0, shares)
        entries = np.flatnonzero(costless[groups.owners])
        shares[entries[np.unique(groups.members[entries], return_index=True)[1]]] = 1.0
        return np.where(self.data.unpenalized[groups.members], 0.0, shares)
