"""Weak duality: a point bounds the optimum from above, and a residual vector bounds it from below.

Each function takes several lams at once, all zero, all infinite, or all positive and finite, and returns
one `arb` ball for each. `kind` is `FloatBalls` or `ArbBalls`. A step that cannot be decided leaves a NaN.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import arb
from numpy import ndarray as Array

from sglmg_cvx.model.data import Data
from sglmg_cvx.model.records import ReadOnlyArrays
from sglmg_cvx.proof.balls.scalars import to_arb
from sglmg_cvx.proof.elimination import spanning_columns
from sglmg_cvx.proof.norm_bounds import Balls, dual_norm_above, norm_above
from sglmg_cvx.proof.orthogonal import orthogonal_enclosure


@dataclass(frozen=True, eq=False)
class Point(ReadOnlyArrays):
    """An untrusted candidate, in floats, fractions or `arb`. `parts` holds W_j[N_j] for each of `groups`."""

    intercept: Any
    coef: Array
    groups: Array  # increasing group numbers
    parts: Array  # end to end


class Evaluator:
    """The data in one kind of balls. Use it at one precision.

    `ridges` may be set to one row per lam, each positive exactly where `data.ridge` is.
    """

    def __init__(self, data: Data, kind: Any) -> None:
        self.data, self.kind, self.ridges = data, kind, data.ridge[None]
        w = data.sample_weight
        self._w = None if w is None else to_arb(w)
        self.total_weight = arb(len(data.y)) if self._w is None else self._w.sum()

    @cached_property
    def y(self) -> Array:
        return self.data.family.statistic(to_arb(self.data.y))

    def weighted(self, rows: Balls) -> Balls:
        w = self.data.sample_weight
        return rows if w is None else rows * self.kind(w)

    def mean(self, rows: Array) -> Array:
        """sum_i v_i rows_i, for balls."""
        return (rows if self._w is None else rows * self._w).sum(axis=-1) / self.total_weight

    def _dot(self, rows: Balls, vector: Array) -> Array:
        return (rows @ self.kind(vector[:, None])).to_arb()[:, 0]

    def _mean_of(self, function: Callable[[Any, Any], Any], argument: Balls) -> Array:
        if not self.data.family.polynomial:
            return self.mean(function(argument.to_arb(), self.y))
        rows = self.weighted(function(argument, self.kind(self.data.y)))
        return self._total(rows) / self.total_weight

    def saturated(self) -> arb:
        return self.mean(self.data.family.saturated(self.y))

    def _total(self, rows: Balls) -> Array:
        return self._dot(rows, np.ones(rows.shape[1]))

    def eta(self, intercepts: Array, coef: Array, columns: Array) -> Balls:
        """The linear predictor, for coefficients that are zero outside `columns`."""
        data, kind = self.data, self.kind
        stacked = np.hstack([intercepts[:, None], coef]) if data.intercept else coef
        eta = kind(stacked) @ kind(data.with_intercept(columns).T)
        return eta + kind(data.offset) if data.offset.any() else eta

    def smooth(self, eta: Balls, beta: Balls, columns: Array) -> Array:
        """Balls that hold the loss plus the ridge term, for coefficients that are zero outside `columns`."""
        value = self._mean_of(self.data.family.loss, eta)
        if self.data.ridge.any():
            value = value + self._total(beta * beta * self.kind(self.ridges[:, columns])) / 2
        return value

    def upper(self, lams: Array, points: Sequence[Point]) -> Array:
        """Balls whose upper ends are at least P at the points."""
        data, kind, roles = self.data, self.kind, self.data.roles(lams[0])
        intercepts = np.array([point.intercept for point in points])
        coef = np.array([point.coef for point in points])
        nonzero = ~(coef == 0)
        ids = np.unique(np.concatenate([point.groups for point in points]))
        ids = ids[np.isin(ids, roles.ids)]  # the parts of other groups are left to the remainder
        groups = data.groups.take(ids)
        columns = np.flatnonzero(nonzero.any(axis=0) | groups.covered())
        beta = kind(coef[:, columns])

        # 1. The loss and the ridge term.
        value = self.smooth(self.eta(intercepts, coef[:, columns], columns), beta, columns)

        # 2. The norm, from the parts. Free columns cost nothing.
        if len(roles.ids):
            parts = kind(self._aligned_parts(points, ids))
            norm = norm_above(
                beta, parts, groups.renumbered(columns), data.group_weights[ids], roles.price[columns]
            )
            value = value + to_arb(lams) * norm.to_arb()[:, 0]

        # 3. P is infinite at a point that uses a column, or an intercept, that the model does not have.
        allowed = ~nonzero[:, roles.fixed].any(axis=1) & (data.intercept | (intercepts == 0))
        return np.where(allowed, value, np.array(arb("nan"), dtype=object))

    def _aligned_parts(self, points: Sequence[Point], ids: Array) -> Array:
        groups = self.data.groups
        positions, _ = groups.entries(ids)
        slot = np.full(len(groups.members), len(positions))  # one spare column takes what is not wanted
        slot[positions] = np.arange(len(positions))
        dtype = np.result_type(float, *{point.parts.dtype for point in points})
        parts = np.zeros((len(points), len(positions) + 1), dtype=dtype)
        for row, point in zip(parts, points, strict=True):
            row[slot[groups.entries(point.groups)[0]]] = point.parts
        return parts[:, :-1]

    def dual_point(self, lams: Array, coef: Array, residuals: Array) -> tuple[Balls, Balls]:
        """Balls that hold an exactly feasible dual point: a residual r, and a_k for each ridge column.

        With g = X'(v r) - a, feasible means g = 0 on the intercept and the free columns, and
        ||g[N_j]|| <= lam d_j on the rest.
        """
        data, kind, roles = self.data, self.kind, self.data.roles(lams[0])

        # 1. Make r exactly orthogonal to the columns that nothing penalises.
        freedom = data.family.curvature(residuals.astype(float), data.statistic)
        columns = data.flat_columns(lams[0])
        flat = data.with_intercept(columns)
        if len(columns):
            in_use = np.append(np.ones(int(data.intercept), dtype=bool), (coef[:, columns] != 0).any(axis=0))
            flat = flat[:, spanning_columns(flat, in_use)]
        r = orthogonal_enclosure(kind(residuals), flat, data.sample_weight, freedom)

        # 2. A free column with a ridge term takes a_k = X_k'(v r). A penalised one takes ridge_k beta_k.
        ridged = (data.ridge > 0) & ~roles.fixed
        if not (len(roles.ids) or ridged.any()):
            return r, kind(coef[:, :0])
        g = (self.weighted(r) @ kind(data.X)) * kind.around(1 / self.total_weight)
        a = kind(coef[:, :0])
        if ridged.any():
            a = kind(coef) * kind(self.ridges * roles.penalized) + g * kind(roles.free * 1.0)
            g, a = g - a, a[:, ridged]

        # 3. Shrink until every group's constraint holds. The factor is below 1, which also moves r inward.
        if len(roles.ids):
            size, lam = dual_norm_above(g, roles.groups, roles.weights), kind(lams[:, None])
            larger = np.where(size.mid > lam.mid, size.mid, lam.mid)
            factor = kind(kind(lam.mid / kind.just_above(larger).mid).mid)
            factor = factor.only_where((lam - factor * size).is_nonnegative() & factor.is_nonnegative())
            r, a = r * factor, a * factor
        return r, a

    def lower(self, lams: Array, points: Sequence[Point], residuals: Array) -> Array:
        """Balls whose lower ends are at most the optimum. With a finite P, a finite one proves existence."""
        return self.dual_value(lams[0], *self.dual_point(lams, np.array([x.coef for x in points]), residuals))

    def dual_value(self, lam: float, r: Balls, a: Balls) -> Array:
        """-sum_i v_i (conjugate(r_i) + r_i offset_i) - sum_k a_k^2 / (2 ridge_k)."""
        data = self.data
        value = -self._mean_of(data.family.conjugate, r)
        if data.offset.any():
            value = value - self._dot(self.weighted(r), data.offset) / self.total_weight
        ridge = self.ridges[:, (data.ridge > 0) & ~data.roles(lam).fixed]
        if ridge.size:
            inverse = self.kind.just_above(1 / self.kind(ridge).mid)
            inverse = inverse.only_where((inverse * self.kind(ridge) - self.kind(1.0)).is_nonnegative())
            value = value - self._total(a * a * inverse) / 2
        return value
